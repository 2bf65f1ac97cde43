package dev.agentresilience.store;

import dev.agentresilience.store.RecordStore.Cursor;
import dev.agentresilience.store.RecordStore.RecordKey;
import dev.agentresilience.store.RecordStore.StoredRecord;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * The little that a poll needs from each record of a list. A record can be large, so it is read
 * once for as long as it keeps its position.
 */
public final class Summaries<T> {
  /** Gives null for a record that it cannot read. */
  public interface Summariser<T> {
    @Nullable T apply(StoredRecord stored);
  }

  private final RecordStore store;
  private final String kind;
  private final Summariser<T> summarise;
  private final Map<Cursor, Optional<T>> known = new HashMap<>();

  public Summaries(RecordStore store, String kind, Summariser<T> summarise) {
    this.store = store;
    this.kind = kind;
    this.summarise = summarise;
  }

  /** Leaves out those that have moved since they were listed, and forgets all others. It blocks. */
  public synchronized List<T> at(List<Cursor> positions) {
    known.keySet().retainAll(new HashSet<>(positions));
    List<T> found = new ArrayList<>();
    for (Cursor position : positions) {
      known.computeIfAbsent(position, this::read).ifPresent(found::add);
    }
    return found;
  }

  private Optional<T> read(Cursor position) {
    StoredRecord stored =
        StoreFailures.await(store.get(new RecordKey(kind, position.id()))).current();
    return stored == null || stored.dueAt() != position.dueAt()
        ? Optional.empty()
        : Optional.ofNullable(summarise.apply(stored));
  }
}
