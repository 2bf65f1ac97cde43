package dev.agentresilience.effect.arguments;

/** How a call's arguments compare with an earlier call's, which a deploy may have reshaped. */
public enum Similarity {
  /** Equal in all that both have. Fields were only added, only removed, or renamed. */
  SAME,
  /** Equal in all that both have, but each has a field that the other lacks. */
  OVERLAPPING,
  /** They differ only where a deploy or a cache may be the cause. */
  UNCLEAR,
  DIFFERENT;

  Similarity worse(Similarity other) {
    return compareTo(other) >= 0 ? this : other;
  }
}
