package dev.agentresilience.agent;

import dev.agentresilience.AgentToolException;

/** Stands for a tool's failure in an earlier attempt. Its message is what the model was told. */
final class ReplayedFailureException extends AgentToolException {

  private static final long serialVersionUID = 1L;

  ReplayedFailureException(String line) {
    super(line, null);
  }
}
