package dev.agentresilience.actuate;

import java.time.Instant;
import java.util.function.BiFunction;
import org.jspecify.annotations.Nullable;

/**
 * A page goes on after the id and the time of the last entry of the page before.
 *
 * @param afterScope that entry's tenant, where it is a task run
 */
record Paging(
    @Nullable String scope,
    @Nullable String afterId,
    @Nullable String afterScope,
    @Nullable Instant afterSince,
    int limit) {
  private static final Instant LATEST = Instant.parse("9999-12-31T00:00:00Z");
  static final Paging FIRST = new Paging(null, null, null, null, 100);

  Paging {
    if ((afterId == null) != (afterSince == null)) {
      throw new IllegalArgumentException("Give both afterId and afterSince, or neither");
    }
    if (afterSince != null && (afterSince.isBefore(Instant.EPOCH) || afterSince.isAfter(LATEST))) {
      throw new IllegalArgumentException("Give as afterSince the time of an entry");
    }
  }

  <T> @Nullable T after(BiFunction<String, Instant, T> entry) {
    return afterId == null || afterSince == null ? null : entry.apply(afterId, afterSince);
  }
}
