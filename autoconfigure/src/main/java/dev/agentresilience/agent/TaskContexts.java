package dev.agentresilience.agent;

import dev.agentresilience.AgentRun;
import dev.agentresilience.call.context.CallerContexts;
import dev.agentresilience.call.context.CodeInterceptor;
import dev.agentresilience.call.context.OpenRun;
import dev.agentresilience.call.context.PropagatedContext;
import dev.agentresilience.context.CurrentContext;
import dev.agentresilience.engine.Engine;
import dev.agentresilience.failure.Causes;
import dev.agentresilience.failure.Disposition;
import dev.agentresilience.journal.Journal;
import dev.agentresilience.run.Run;
import dev.agentresilience.run.TaskAttempt;
import org.jspecify.annotations.Nullable;

/** Gives each attempt of a task its tenant and its run. */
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
   * Invokes a task's body for one attempt, in the run of its id.
   *
   * @param effectsListed whether every earlier attempt has listed the effects that it used
   */
  public void run(
      String id, @Nullable String tenant, boolean effectsListed, TaskAttempt attempt, TaskBody body)
      throws Exception {
    CurrentContext.Binding replaced =
        new PropagatedContext(contexts, null, null, tenant, null).bind();
    try (AutoCloseable ignored = contexts.tenants().open(tenant);
        OpenRun open =
            OpenRun.open(
                contexts,
                contexts.runs().openForTask(id, contexts.tenant(), attempt, effectsListed))) {
      invokeAndCheckConversations(open.run(), body);
    } catch (Exception thrown) {
      askAfreshAfter(thrown, attempt);
      throw thrown;
    } finally {
      CurrentContext.bind(replaced);
    }
  }

  public CodeInterceptor interceptor() {
    return contexts.interceptor();
  }

  /** Undoes a task run's effects, as one of its attempts. */
  public void undo(String id, @Nullable String tenant, TaskAttempt attempt) throws Exception {
    run(id, tenant, true, attempt, () -> AgentRun.current().undo());
  }

  /**
   * A task that has failed by its own code may have refused an answer. If the store is down now,
   * the next attempt gets the same answer and comes here again.
   */
  private static void askAfreshAfter(Exception thrown, TaskAttempt attempt) {
    Journal journal = attempt.journal();
    boolean isOwn =
        Disposition.of(thrown) == Disposition.TOOLS_OWN
            && Causes.of(thrown).noneMatch(journal::isFailureOfCall);
    journal.loopsDiscarded().exceptionally(outage -> null).join();
    if (journal.isUsed() && !attempt.isStopped() && isOwn) {
      journal.askAfresh().exceptionally(outage -> null).join();
    }
  }

  /** Throws what left a conversation's work undone, even if the body has caught that. */
  private static void invokeAndCheckConversations(Run run, TaskBody body) throws Exception {
    try {
      body.run();
    } catch (Exception | Error thrown) {
      RuntimeException instead = UnfinishedConversation.failureInsteadOf(run, thrown);
      if (instead == null) {
        throw thrown;
      }
      Causes.suppress(instead, thrown);
      throw instead;
    }
    RuntimeException unfinished = UnfinishedConversation.failureInsteadOf(run, null);
    if (unfinished != null) {
      throw unfinished;
    }
  }
}
