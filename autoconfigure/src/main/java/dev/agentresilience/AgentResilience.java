package dev.agentresilience;

import java.util.concurrent.Callable;
import org.jspecify.annotations.Nullable;

/** The bean that opens runs, and guards work that has no annotation. */
public interface AgentResilience {

  /**
   * Opens a run, which is one job of an agent, and binds it to this thread until it is closed.
   * Opening an id again shares its effects and starts new budgets.
   */
  AgentRun openRun(String id);

  /**
   * Opens a run whose conversations and steps are recorded, as a task's are. Opening the id again
   * within {@code run.retention} replays them, so it names one job or request and not a whole chat.
   */
  AgentRun openDurableRun(String id);

  /**
   * Runs work that is safe to repeat in a configured domain.
   *
   * @throws IllegalArgumentException if there is no such domain
   */
  <T extends @Nullable Object> T call(String domain, Callable<T> work) throws Exception;
}
