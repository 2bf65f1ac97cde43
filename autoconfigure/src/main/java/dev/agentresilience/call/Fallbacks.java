package dev.agentresilience.call;

import dev.agentresilience.ApprovalRequiredException;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Tries a tool's fallbacks in order. When all fail, the tool's own failure stands. */
final class Fallbacks implements AttemptOwner {
  private final Call call;
  private final Setback first;
  private int tried;

  Fallbacks(Call call, Setback first) {
    this.call = call;
    this.first = first;
  }

  Step next() {
    List<Code> fallbacks = call.tool.fallbacks;
    if (tried == fallbacks.size()
        || call.isStopped()
        || call.hasEmitted()
        || call.work.isUsedUp()) {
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
    return call.deliver(value, Outcome.FALLBACK);
  }

  @Override
  public Step failed(Setback setback) {
    if (setback.failure() instanceof ApprovalRequiredException asked
        && (call.tool.effect == null || setback.verdict().notApplied())) {
      // The chain has reached a person, whose decision the caller must be able to wait for.
      Causes.suppress(asked, first.asThrowable());
      return call.giveUp(Setback.asking(asked));
    }
    Causes.suppress(first.thrown(), setback.asThrowable());
    setback.discard(call.engine().rules);
    if (call.tool.effect != null && !setback.verdict().notApplied()) {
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
