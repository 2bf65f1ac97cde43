package dev.agentresilience.testing;

import java.util.concurrent.Callable;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.Future;
import java.util.concurrent.FutureTask;
import java.util.concurrent.TimeUnit;

/** Runs one scenario through each way in which a tool can return. */
public enum CallStyle {
  BLOCKING,
  FUTURE,
  MONO,
  FLUX;

  /** Calls the tool without a fallback, and throws what it failed with. */
  public Object call(Tools tools, Callable<Object> body) throws Exception {
    return switch (this) {
      case BLOCKING -> tools.blocking(body);
      case FUTURE -> outcomeOf(tools.future(body));
      case MONO -> outcomeOf(tools.mono(body).toFuture());
      case FLUX -> outcomeOf(tools.flux(body).singleOrEmpty().toFuture());
    };
  }

  public Object callWithFallbacks(
      Tools tools, Callable<Object> body, Tools.StandIn first, Tools.StandIn second)
      throws Exception {
    return switch (this) {
      case BLOCKING -> tools.blockingOrElse(body, first, second);
      case FUTURE -> outcomeOf(tools.futureOrElse(body, first, second));
      case MONO -> outcomeOf(tools.monoOrElse(body, first, second).toFuture());
      case FLUX -> outcomeOf(tools.fluxOrElse(body, first, second).singleOrEmpty().toFuture());
    };
  }

  public static <T> T outcomeOf(Future<T> future) throws Exception {
    try {
      return future.get(60, TimeUnit.SECONDS);
    } catch (ExecutionException failed) {
      if (failed.getCause() instanceof Error error) {
        throw error;
      }
      throw (Exception) failed.getCause();
    }
  }

  /** Starts work on a thread of its own. */
  public static <T> Future<T> inBackground(Callable<T> work) {
    FutureTask<T> task = new FutureTask<>(work);
    Thread thread = new Thread(task, "test-caller");
    thread.setDaemon(true);
    thread.start();
    return task;
  }
}
