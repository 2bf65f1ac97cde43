package dev.agentresilience.store;

import dev.agentresilience.store.RecordStore.Cursor;
import dev.agentresilience.store.RecordStore.Query;
import dev.agentresilience.store.RecordStore.StoredRecord;
import java.util.List;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** What the lists of outcomes, approvals and tasks have in common. */
public final class Pages {
  /** The most records on one page. */
  public static final int MOST = 1_000;

  private Pages() {}

  /** Refuses a user's limit that no page can have. */
  public static void checkLimit(int limit) {
    if (limit < 1 || limit > MOST) {
      throw new IllegalArgumentException("The limit must be from 1 to 1,000, not " + limit);
    }
  }

  /** The group under which a tenant's records are listed, or null without a tenant. */
  public static @Nullable String groupOf(@Nullable String scope) {
    return scope == null ? null : Digests.id(scope);
  }

  /** Reads a list from its first page on, as far as the stream is consumed. It blocks. */
  public static Stream<StoredRecord> scan(RecordStore store, Query first) {
    return Stream.iterate(
            StoreFailures.await(store.list(first)),
            page -> !page.isEmpty(),
            page ->
                page.size() < first.limit()
                    ? List.of()
                    : StoreFailures.await(store.list(next(first, page.get(page.size() - 1)))))
        .flatMap(List::stream);
  }

  private static Query next(Query query, StoredRecord last) {
    return new Query(
        query.kind(),
        query.state(),
        query.group(),
        query.dueOnly(),
        Cursor.after(last),
        query.limit());
  }
}
