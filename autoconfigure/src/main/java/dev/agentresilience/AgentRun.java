package dev.agentresilience;

import dev.agentresilience.context.CurrentContext;
import java.util.concurrent.Callable;
import org.jspecify.annotations.Nullable;

/** One job of an agent. Its calls share budgets, and identical effects in it happen once. */
public interface AgentRun extends AutoCloseable {

  /**
   * The {@code ChatClient} advisor parameter that names a call's run: its id, or the run itself. A
   * stream needs it when it is subscribed to on another thread than the one with the open run.
   * There, an id opens a run that is not durable.
   */
  String ID = "agent.resilience.run.id";

  /**
   * The {@code ChatClient} advisor parameter that names a conversation of a durable run, which is
   * otherwise known by its question.
   */
  String STEP = "agent.resilience.run.step";

  /**
   * The run that this thread works in, such as a task's. Closing it does nothing.
   *
   * @throws IllegalStateException outside one
   */
  static AgentRun current() {
    CurrentContext.Binding binding = CurrentContext.get();
    if (binding != null && binding.agentRun() instanceof AgentRun run) {
      return run;
    }
    throw new IllegalStateException(
        "No run is open on this thread. Open one with AgentResilience.openRun, or carry one here with AgentRun.wrap.");
  }

  String id();

  /** Its tenant, or null if it has none. */
  default @Nullable String scope() {
    return null;
  }

  /**
   * Does the work once in a durable run, and gives later attempts its value: a time, an id, the
   * result of a query. A name that is used again in one attempt is another step. A failure is not
   * recorded. In a run that is not durable it only does the work.
   *
   * @throws IllegalArgumentException if the value would not come back equal
   */
  default <T extends @Nullable Object> T step(String name, Class<T> type, Callable<T> work)
      throws Exception {
    return work.call();
  }

  /**
   * Undoes this durable run's effects, newest first, each by its tool's {@link AgentTool#undo}. It
   * stops at the first undo that fails, and goes on from there when it is called again.
   *
   * @throws OutcomeUnknownException if an effect or an undo may or may not have happened
   * @throws IllegalStateException if the run is not durable, and so has recorded no effects
   */
  default void undo() {
    throw new IllegalStateException(
        "Only a durable run can be undone. Use a task or AgentResilience.openDurableRun, with agent.resilience.enabled=true.");
  }

  /**
   * Carries this run, the scope and Micrometer's thread-locals to the thread that runs the work.
   */
  <T extends @Nullable Object> Callable<T> wrap(Callable<T> work);

  /** Unbinds the run from the thread that opened it. Work already wrapped still belongs to it. */
  @Override
  void close();
}
