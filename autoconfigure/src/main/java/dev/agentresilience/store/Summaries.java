package dev.agentresilience.store;

import static dev.agentresilience.store.StoreFailures.await;

import dev.agentresilience.store.RecordStore.Cursor;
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
public final class Summaries<T extends Versioned, S> {
  /** Gives null for a record that it cannot read. */
  public interface Summariser<T extends Versioned, S> {
    @Nullable S apply(Stored<T> stored);
  }

  private final Records<T> records;
  private final Summariser<T, S> summarise;
  private final Map<Cursor, Optional<S>> known = new HashMap<>();

  public Summaries(Records<T> records, Summariser<T, S> summarise) {
    this.records = records;
    this.summarise = summarise;
  }

  /** Leaves out those that have moved since they were listed, and forgets all others. It blocks. */
  public synchronized List<S> at(List<Cursor> positions) {
    known.keySet().retainAll(new HashSet<>(positions));
    List<S> found = new ArrayList<>();
    for (Cursor position : positions) {
      known.computeIfAbsent(position, this::read).ifPresent(found::add);
    }
    return found;
  }

  private Optional<S> read(Cursor position) {
    Stored<T> stored = await(records.get(position.id()));
    return !stored.exists() || stored.dueAt() != position.dueAt()
        ? Optional.empty()
        : Optional.ofNullable(summarise.apply(stored));
  }
}
