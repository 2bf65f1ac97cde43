package dev.agentresilience.test.harness;

/** What a fault does to an attempt. */
public enum FaultKind {
  FAILURE,
  THROTTLE,
  OUTAGE,
  LOST_REPLY,
  TIMEOUT,
  CRASH_BEFORE,
  CRASH_AFTER,
  CRASH_AFTER_RECORD
}
