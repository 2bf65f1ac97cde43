package dev.agentresilience.test.harness;

import org.jspecify.annotations.Nullable;
import org.springframework.util.Assert;

/** One fault on one tool, model, step or task, and how much of it is left. */
public final class ArmedFault {
  private final GuardedCall.Kind target;
  private final String name;
  private final int earlierCalls;
  private @Nullable FaultKind kind;
  private @Nullable Throwable failure;
  private int firstCall = 1;
  private int times = 1;
  private int used;
  private int lastCall;

  ArmedFault(GuardedCall.Kind target, String name, int earlierCalls) {
    this.target = target;
    this.name = name;
    this.earlierCalls = earlierCalls;
  }

  /** Says what it does. Only {@link FaultKind#FAILURE} has a failure. */
  public synchronized void arm(FaultKind what, @Nullable Throwable thrown) {
    Assert.state(kind == null, "One fault does one thing. Call on(name) again for the next.");
    Assert.state(target.canHave(what), () -> "A " + target + " cannot have the fault " + what);
    kind = what;
    failure = thrown;
  }

  public synchronized void beginAt(int call) {
    Assert.isTrue(call >= 1, "Calls count from 1");
    firstCall = call;
  }

  public synchronized void repeat(int count) {
    Assert.isTrue(count >= 1, "A fault happens at least once");
    times = count;
  }

  /** What it does to an attempt of this call, if anything. An outage lasts for the whole call. */
  synchronized @Nullable FaultKind take(GuardedCall call) {
    if (kind == null
        || call.kind() != target
        || !call.name().equals(name)
        || call.occurrence() - earlierCalls < firstCall) {
      return null;
    }
    if (kind == FaultKind.OUTAGE && call.occurrence() == lastCall) {
      return kind;
    }
    if (used == times) {
      return null;
    }
    used++;
    lastCall = call.occurrence();
    return kind;
  }

  synchronized @Nullable Throwable failure() {
    return failure;
  }

  synchronized boolean hasFired() {
    return used > 0;
  }
}
