package dev.agentresilience.test.harness;

import static java.util.Objects.requireNonNull;

import dev.agentresilience.Reconciliation;
import dev.agentresilience.call.Attempt;
import dev.agentresilience.call.Call;
import dev.agentresilience.call.spec.Invocation;
import dev.agentresilience.time.Timekeeper;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.ConnectException;
import java.net.SocketException;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/** Invokes a body as a fault would have it go, so that all that follows is the library's own. */
final class FaultInjector {
  /** The watchdog comes by within a millisecond of a deadline. */
  private static final long PAST_DEADLINE = TimeUnit.MILLISECONDS.toNanos(2);

  private final FaultPlan plan;
  private final Lifetime lifetime;
  private final Timekeeper time;

  FaultInjector(FaultPlan plan, Lifetime lifetime, Timekeeper time) {
    this.plan = plan;
    this.lifetime = lifetime;
    this.time = time;
  }

  @Nullable Object invoke(Attempt attempt, Invocation code) throws Throwable {
    FaultPlan.Taken fault = attempt.target().isBody() ? plan.take(attempt.call()) : null;
    if (fault == null) {
      return run(attempt, code, null);
    }
    return switch (fault.kind()) {
      case FAILURE -> throw requireNonNull(fault.failure());
      case THROTTLE -> throw new ThrottleReader.ThrottledException();
      case OUTAGE -> throw injected(new ConnectException("Connection refused"));
      case CRASH_BEFORE -> throw lifetime.crash();
      case TIMEOUT -> hang(attempt);
      case LOST_REPLY, CRASH_AFTER, CRASH_AFTER_RECORD -> run(attempt, code, fault.kind());
    };
  }

  private @Nullable Object run(Attempt attempt, Invocation code, @Nullable FaultKind fault)
      throws Throwable {
    int process = lifetime.process();
    Call call = attempt.call();
    return BodyResults.afterSuccess(
        attempt.target().style(),
        code.run(),
        fault == FaultKind.LOST_REPLY || fault == FaultKind.CRASH_AFTER,
        value -> {
          if (attempt.target().isBody() && attempt.isSuccess(value)) {
            plan.succeeded(call);
          } else if (value instanceof Reconciliation<?> found
              && found.status() == Reconciliation.Status.UNKNOWN) {
            plan.reconcileDoesNotKnow(call);
          }
          if (lifetime.process() != process) {
            call.discard(value);
            throw new ProcessCrashedError();
          } else if (fault == FaultKind.CRASH_AFTER_RECORD) {
            lifetime.crashAtNextRecord();
          } else if (fault == FaultKind.CRASH_AFTER) {
            call.discard(value);
            throw lifetime.crash();
          } else if (fault == FaultKind.LOST_REPLY) {
            call.discard(value);
            throw injected(new SocketException("Connection reset"));
          }
        });
  }

  /** It heeds no interrupt, since the clock could not tell when the thread has noticed one. */
  private @Nullable Object hang(Attempt attempt) {
    long left = Timekeeper.nanosOf(attempt.asToolCall().remaining());
    CompletableFuture<?> result = new CompletableFuture<>();
    time.sleep(left + PAST_DEADLINE).whenComplete((woken, crashed) -> result.cancel(false));
    return BodyResults.of(attempt.target().style(), result);
  }

  private static RuntimeException injected(IOException failure) {
    return new UncheckedIOException(failure.getMessage() + " (injected by the test)", failure);
  }
}
