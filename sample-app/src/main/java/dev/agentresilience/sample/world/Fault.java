package dev.agentresilience.sample.world;

/** What a service does to a request in place of answering it. */
public enum Fault {
  /** Answers 503 and does nothing. */
  DOWN,
  /** Answers 429 with {@code Retry-After: 1} and does nothing. */
  THROTTLE,
  /** Does the work, then closes the connection without an answer. */
  LOSE_REPLY,
  /** A provider of models says that the credit is used up. */
  NO_CREDIT,
  /** A model's final answer is not valid JSON. */
  BAD_ANSWER
}
