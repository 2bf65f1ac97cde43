package dev.agentresilience.effect;

/** Where a call stands with the record of its effect. */
public enum ClaimStatus {
  /** This call owns the record. */
  OWNED,
  /** Another call that is alive owns it. */
  BUSY,
  /** Nobody owns it, and the outcome is unknown. */
  UNKNOWN,
  APPLIED,
  /** There is no record, or an operator has said that nothing happened. */
  FREE,
  /** The key was used with other arguments. */
  CONFLICT,
  /** The record is of a newer version, or damaged. */
  UNREADABLE
}
