package dev.agentresilience;

import java.time.Duration;
import java.time.Instant;

/**
 * One thing that a durable run has recorded.
 *
 * @param name of the model, the tool or the step
 * @param attempts how often it was tried: its retries, and each time that it was done afresh
 */
public record RunStep(
    Kind kind,
    String name,
    Outcome outcome,
    Instant startedAt,
    Duration duration,
    int attempts,
    long inputTokens,
    long outputTokens) {

  /** What a step is. Later versions may add values. */
  public enum Kind {
    /** A model's answer. */
    ANSWER,
    /** A model's call of a tool. */
    TOOL,
    /** A value from {@link AgentRun#step}. */
    STEP,
    /** A call with an effect, by a model or by the application's code. */
    EFFECT,
    /** A call that has no effect but needs approval. */
    APPROVED_CALL,
    /** The call that undoes an effect. */
    UNDO
  }

  /** Where a step stands. Later versions may add values. */
  public enum Outcome {
    /** It is under way, or a crash has cut it short. */
    STARTED,
    SUCCEEDED,
    /** For an effect, this means that it was not applied. */
    FAILED,
    /** The effect may have happened. */
    UNKNOWN,
    NEEDS_APPROVAL,
    /** It will not be replayed, because its conversation is asked afresh. */
    DISCARDED,
    UNDONE,
    /** The effect still stands after an undo of its run, because its tool has no undo. */
    NO_UNDO
  }
}
