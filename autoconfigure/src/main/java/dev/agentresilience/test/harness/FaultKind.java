package dev.agentresilience.test.harness;

/** What a fault does to an attempt. */
public enum FaultKind {
  FAILURE("fail", "a failure"),
  THROTTLE("throttle", "a throttle"),
  OUTAGE("outage", "an outage"),
  LOST_REPLY("loseReply", "a lost reply"),
  TIMEOUT("timeOut", "a timeout"),
  CRASH_BEFORE("crashBefore", "a crash before the body"),
  CRASH_AFTER("crashAfter", "a crash between the body and its record"),
  CRASH_AFTER_RECORD("crashAfterRecord", "a crash after the record");

  /** The name of the method by which a test asks for it. */
  public final String method;

  public final String description;

  FaultKind(String method, String description) {
    this.method = method;
    this.description = description;
  }

  public boolean isCrash() {
    return this == CRASH_BEFORE || this == CRASH_AFTER || this == CRASH_AFTER_RECORD;
  }
}
