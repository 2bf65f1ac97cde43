package dev.agentresilience.approval;

import dev.agentresilience.store.Content;
import dev.agentresilience.store.RecordKind;
import dev.agentresilience.store.RecordStore;
import dev.agentresilience.store.Records;
import dev.agentresilience.store.StoreReply;
import dev.agentresilience.store.Stored;
import dev.agentresilience.store.Versioned;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * The latest requests of one key or of one task run. A request is stored under all its arguments,
 * so nothing else could find it. An entry is written before its request, which may never come.
 */
final class RecentRequests extends Records<RecentRequests.Entries> {
  private static final RecordKind<Entries> KIND = RecordKind.of("requests", Entries.class, 1);

  /** The hash is {@link ModelInput#comparedHash}. */
  record Entry(String binding, @Nullable String comparedHash) {}

  record Entries(int v, List<Entry> newestFirst) implements Versioned {
    @Override
    public boolean hasRequiredFields() {
      return newestFirst != null;
    }
  }

  private final int most;

  RecentRequests(RecordStore store, int most) {
    super(store, KIND, ApprovalRecords.MOST_LOST_RACES);
    this.most = most;
  }

  /** It throws for a record that cannot be read. */
  static List<Entry> entriesOf(Stored<Entries> stored) {
    return stored.exists() ? stored.requireValue().newestFirst() : List.of();
  }

  /** Writes the entry as the newest, if the record is still as it was seen. */
  CompletableFuture<StoreReply<Entries>> addTo(
      Stored<Entries> seen, Entry entry, Duration validFor) {
    return replace(seen, with(seen, entry, validFor));
  }

  CompletableFuture<?> add(String id, Entry entry, Duration validFor) {
    return update(id, seen -> with(seen, entry, validFor));
  }

  /** It is kept as long as a request that waits, is decided and then holds. */
  private Content<Entries> with(Stored<Entries> seen, Entry entry, Duration validFor) {
    Stream<Entry> others =
        entriesOf(seen).stream().filter(other -> !other.binding().equals(entry.binding()));
    return Content.of(new Entries(1, Stream.concat(Stream.of(entry), others).limit(most).toList()))
        .expiringIn(validFor.multipliedBy(2).plus(ApprovalRecords.KEPT));
  }
}
