package dev.agentresilience.call;

import dev.agentresilience.ApprovalRequiredException;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Tries a tool's fallbacks in order. When all fail, the tool's own failure stands. */
final class Fallbacks implements AttemptOwner {
  private final Call call;
  private final AttemptFailure first;
  private int tried;

  Fallbacks(Call call, AttemptFailure first) {
    this.call = call;
    this.first = first;
  }

  Step next() {
    List<AttemptTarget> fallbacks = call.operation.fallbacks;
    if (tried == fallbacks.size()
        || call.isStopped()
        || call.hasEmitted()
        || call.invocation.isUsedUp()) {
      return call.giveUp(first);
    }
    return call.admitted(new Attempt(call, this, fallbacks.get(tried++), call.attempts()));
  }

  @Override
  public Step admitted(Attempt attempt) {
    return call.admitted(attempt);
  }

  @Override
  public Step succeeded(@Nullable Object value) {
    return call.deliver(value, CallOutcome.FALLBACK);
  }

  @Override
  public Step failed(AttemptFailure failure) {
    if (failure.failure() instanceof ApprovalRequiredException asked
        && (call.operation.effect == null || failure.verdict().notApplied())) {
      // The chain has reached a person, whose decision the caller must be able to wait for.
      Causes.suppress(asked, first.asThrowable());
      return call.giveUp(AttemptFailure.asking(asked));
    }
    Causes.suppress(first.thrown(), failure.asThrowable());
    failure.discard(call.engine().rules);
    if (call.operation.effect != null && !failure.verdict().notApplied()) {
      call.effect().doubt();
      return call.effect().settle(this::next);
    }
    return next();
  }

  @Override
  public boolean isStopped() {
    return call.isStopped();
  }

  @Override
  public boolean holdsThread() {
    return call.holdsThread();
  }
}
