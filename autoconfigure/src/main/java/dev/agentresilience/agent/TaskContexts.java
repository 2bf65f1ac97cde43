package dev.agentresilience.agent;

import dev.agentresilience.call.context.CallerContexts;
import dev.agentresilience.call.context.OpenRun;
import dev.agentresilience.call.context.PropagatedContext;
import dev.agentresilience.context.CurrentContext;
import dev.agentresilience.engine.Engine;
import dev.agentresilience.failure.Causes;
import dev.agentresilience.run.Run;
import dev.agentresilience.run.TaskAttempt;
import org.jspecify.annotations.Nullable;

/** Takes a tenant from the thread that submits a task to the one that runs it. */
public final class TaskContexts {
  private final CallerContexts contexts;

  /** The application's code. */
  public interface TaskBody {
    void run() throws Exception;
  }

  public TaskContexts(Engine engine) {
    contexts = engine.contexts();
  }

  /**
   * Runs one attempt of a task in the run of its id.
   *
   * @param effectsListed whether every earlier attempt has listed the effects that it used
   */
  public void run(
      String id, @Nullable String scope, boolean effectsListed, TaskAttempt attempt, TaskBody body)
      throws Exception {
    CurrentContext.Binding replaced =
        new PropagatedContext(contexts, null, null, scope, null).bind();
    try (AutoCloseable ignored = contexts.tenants().open(scope);
        OpenRun open =
            OpenRun.open(
                contexts,
                contexts.runs().openForTask(id, contexts.tenant(), attempt, effectsListed))) {
      runToItsEnd(open.run(), body);
    } finally {
      CurrentContext.bind(replaced);
    }
  }

  /** Throws what left a conversation's work undone, even if the body has caught that. */
  private static void runToItsEnd(Run run, TaskBody body) throws Exception {
    try {
      body.run();
    } catch (Exception | Error thrown) {
      RuntimeException overruling = UnfinishedConversation.overruling(run, thrown);
      if (overruling == null) {
        throw thrown;
      }
      Causes.suppress(overruling, thrown);
      throw overruling;
    }
    RuntimeException unfinished = UnfinishedConversation.overruling(run, null);
    if (unfinished != null) {
      throw unfinished;
    }
  }
}
