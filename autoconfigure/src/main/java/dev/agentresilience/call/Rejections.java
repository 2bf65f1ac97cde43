package dev.agentresilience.call;

import dev.agentresilience.CallRejectedException;
import dev.agentresilience.RejectionReason;
import dev.agentresilience.run.TaskAttempt;
import dev.agentresilience.store.DomainNames;
import dev.agentresilience.store.StoreUnavailableException;
import dev.agentresilience.store.StoreUnavailableException.Trouble;
import java.time.Duration;
import org.jspecify.annotations.Nullable;

/** The rejections that a call makes itself. Their messages name the tool and the cause. */
public final class Rejections {
  private Rejections() {}

  public static CallRejectedException of(Call call, RejectionReason reason, String why) {
    return new CallRejectedException(reason, message(call, why));
  }

  public static CallRejectedException because(
      Call call, RejectionReason reason, String why, @Nullable Throwable cause) {
    return new CallRejectedException(reason, message(call, why), null, cause);
  }

  static CallRejectedException breakerOpen(Call call) {
    long nanos = call.domain().breaker().nanosUntilProbe();
    String why = "the breaker of domain " + call.domain().name() + " is open";
    return new CallRejectedException(
        RejectionReason.BREAKER_OPEN,
        message(call, why),
        nanos == 0 ? null : Duration.ofNanos(nanos),
        null);
  }

  static CallRejectedException bulkheadFull(Call call, String what) {
    return call.hasTooLittleTime()
        ? deadline(call)
        : of(
            call,
            RejectionReason.BULKHEAD_FULL,
            what + " of domain " + call.domain().name() + " is full");
  }

  static CallRejectedException paused(Call call) {
    TaskAttempt task = call.taskAttempt();
    if (task != null) {
      task.metPause(DomainNames.canonical(call.domain().name()));
    }
    return of(
        call, RejectionReason.PAUSED, "an operator has paused domain " + call.domain().name());
  }

  public static CallRejectedException inTransaction(Call call) {
    return of(
        call,
        RejectionReason.IN_TRANSACTION,
        "it would join its caller's transaction, which could roll back after the effect is recorded. Give it @Transactional with propagation REQUIRES_NEW, or NOT_SUPPORTED if it writes nothing to that database.");
  }

  public static CallRejectedException deadline(Call call) {
    return of(call, RejectionReason.DEADLINE, "too little time is left before its deadline");
  }

  /** A wait was cancelled: by the caller, or else by the shutdown. */
  public static CallRejectedException stopped(Call call, boolean byCaller) {
    Throwable fault = call.contextFault();
    if (fault != null) {
      return because(
          call, RejectionReason.INTERRUPTED, "its caller's thread-locals cannot be set", fault);
    }
    return byCaller
        ? of(call, RejectionReason.INTERRUPTED, "its caller was interrupted")
        : of(call, RejectionReason.SHUTTING_DOWN, "the application is shutting down");
  }

  public static CallRejectedException storeUnavailable(Call call, @Nullable Throwable cause) {
    Trouble trouble = StoreUnavailableException.troubleOf(cause);
    String state =
        switch (trouble) {
          case UNREACHABLE -> "cannot be reached";
          case OVERLOADED -> "has more calls than it can take in time";
          case FULL -> "is full";
          case NOT_DURABLE -> "could lose them";
          case KEY_MISSING ->
              "holds one under a key that agent.resilience.store.encryption-keys lacks";
        };
    return because(
        call,
        trouble == Trouble.OVERLOADED
            ? RejectionReason.BULKHEAD_FULL
            : RejectionReason.STORE_UNAVAILABLE,
        "the store of its records " + state,
        cause);
  }

  private static String message(Call call, String why) {
    return "Tool " + call.spec().name() + " did not run: " + why;
  }
}
