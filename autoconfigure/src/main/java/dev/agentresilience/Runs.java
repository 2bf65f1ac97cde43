package dev.agentresilience;

import java.util.Optional;

/** The bean that shows what durable runs have done. A tenant sees only its own. */
public interface Runs {

  /**
   * The history of a task's run, or of one from {@link AgentResilience#openDurableRun}. It is empty
   * until the run has recorded something, and after its retention.
   *
   * @throws IllegalStateException if the caller has no tenant, and several have a run of that id
   */
  Optional<RunHistory> find(String id);
}
