package dev.agentresilience.test;

import dev.agentresilience.test.harness.FaultKind;
import java.util.stream.Stream;

/** The faults that a sweep tries at each call. */
enum SweepFault {
  THROTTLE(FaultKind.THROTTLE, "throttle", "a throttle"),
  OUTAGE(FaultKind.OUTAGE, "outage", "an outage"),
  LOST_REPLY(FaultKind.LOST_REPLY, "loseReply", "a lost reply"),
  TIMEOUT(FaultKind.TIMEOUT, "timeOut", "a timeout"),
  CRASH_BEFORE(FaultKind.CRASH_BEFORE, "crashBefore", "a crash before the body"),
  CRASH_AFTER(FaultKind.CRASH_AFTER, "crashAfter", "a crash between the body and its record"),
  CRASH_AFTER_RECORD(FaultKind.CRASH_AFTER_RECORD, "crashAfterRecord", "a crash after the record");

  final FaultKind kind;
  final String method;
  final String description;

  SweepFault(FaultKind kind, String method, String description) {
    this.kind = kind;
    this.method = method;
    this.description = description;
  }

  static SweepFault named(String method) {
    return Stream.of(values())
        .filter(fault -> fault.method.equals(method))
        .findFirst()
        .orElseThrow(
            () ->
                new IllegalArgumentException(
                    "'%s' is no fault. Use one of %s"
                        .formatted(
                            method, Stream.of(values()).map(fault -> fault.method).toList())));
  }

  boolean isCrash() {
    return this == CRASH_BEFORE || this == CRASH_AFTER || this == CRASH_AFTER_RECORD;
  }
}
