package dev.agentresilience.test;

import dev.agentresilience.test.harness.ArmedFault;
import dev.agentresilience.test.harness.FaultKind;
import java.util.Objects;

/**
 * One fault at the body of a tool or model. By default it hits the next attempt, once. Every method
 * returns this.
 *
 * <p>After a crash nothing that the process does reaches the store, and no guarded body of it runs.
 * Its threads unwind with an {@link Error}, and a new process starts with only the store.
 */
public final class Fault {
  private final ArmedFault fault;

  Fault(ArmedFault fault) {
    this.fault = fault;
  }

  /** Throws this in place of running the body. */
  public Fault fail(Throwable failure) {
    fault.arm(FaultKind.FAILURE, Objects.requireNonNull(failure));
    return this;
  }

  /** Refuses the attempt with status 429 and a wait of one second. */
  public Fault throttle() {
    return arm(FaultKind.THROTTLE);
  }

  /** Refuses the connection for all attempts of one call. */
  public Fault outage() {
    return arm(FaultKind.OUTAGE);
  }

  /** Runs the body, and resets the connection in place of its result. */
  public Fault loseReply() {
    return arm(FaultKind.LOST_REPLY);
  }

  /** Hangs until the attempt's timeout, in place of running the body. */
  public Fault timeOut() {
    return arm(FaultKind.TIMEOUT);
  }

  /** Crashes the process just before the body, when an effect has been claimed. */
  public Fault crashBefore() {
    return arm(FaultKind.CRASH_BEFORE);
  }

  /** Crashes the process when the body has returned, before its result is recorded. */
  public Fault crashAfter() {
    return arm(FaultKind.CRASH_AFTER);
  }

  /** Crashes the process as soon as the body's result is recorded. */
  public Fault crashAfterRecord() {
    return arm(FaultKind.CRASH_AFTER_RECORD);
  }

  /** Hits this many attempts in a row; an outage hits this many calls. */
  public Fault times(int times) {
    fault.repeat(times);
    return this;
  }

  /** Begins with this call from now, counted from 1. A call that is replayed does not count. */
  public Fault onCall(int call) {
    fault.beginAt(call);
    return this;
  }

  Fault arm(FaultKind kind) {
    fault.arm(kind, null);
    return this;
  }
}
