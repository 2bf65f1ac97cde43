package dev.agentresilience.quota;

import dev.agentresilience.CallRejectedException;
import dev.agentresilience.RejectionReason;
import dev.agentresilience.quota.ledger.Limit;
import dev.agentresilience.quota.ledger.Micros;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** What keeps the front of a queue waiting, and until when at least. */
record WaitReason(RejectionReason reason, Supplier<String> name, long until) {

  static WaitReason cooldown(long until) {
    return new WaitReason(
        RejectionReason.COOLDOWN, () -> "the pause that the server asked for", until);
  }

  static WaitReason headers(long until) {
    return new WaitReason(RejectionReason.QUOTA, () -> "the limit in the server's headers", until);
  }

  /** A null limit stands for the learnt pace. */
  static WaitReason of(@Nullable Limit limit, long until) {
    return new WaitReason(
        RejectionReason.QUOTA,
        () -> limit == null ? "the pace learnt from throttles" : limit.describe(),
        until);
  }

  CallRejectedException rejection(String domain, long now) {
    long wait = Math.max(0, until - now);
    String message =
        "Domain '"
            + domain
            + "' would wait "
            + (wait + 999) / 1_000
            + " ms or more for "
            + name.get()
            + ", which is longer than rate-limit.max-wait or the call's deadline allows";
    return new CallRejectedException(reason, message, Micros.toDuration(wait), null);
  }
}
