package dev.agentresilience;

/** What repeating a tool's call would do. */
public enum Effect {
  /** Safe to repeat. */
  NONE,
  /** Has an effect, and the other side de-duplicates by {@link ToolCall#idempotencyKey()}. */
  KEYED,
  /** Has an effect, and nothing de-duplicates it. */
  ONCE
}
