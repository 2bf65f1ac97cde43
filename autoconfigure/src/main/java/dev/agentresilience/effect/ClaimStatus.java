package dev.agentresilience.effect;

/** What a call found when it read or claimed the record of its effect. */
public enum ClaimStatus {
  /** This call owns the record. */
  OWNED,
  /** Another call that is alive owns it. */
  BUSY,
  /** Nobody owns it, and the outcome is unknown. */
  UNKNOWN,
  APPLIED,
  /** There is no record, the effect was undone, or an operator has said that nothing happened. */
  FREE,
  /** The key was used with other arguments. */
  CONFLICT,
  /** The record is of a newer version, or damaged. */
  UNREADABLE
}
