package dev.agentresilience.store;

import static dev.agentresilience.store.StoreFailures.await;

import dev.agentresilience.store.RecordStore.Cursor;
import java.util.ArrayDeque;
import java.util.Comparator;
import java.util.Deque;
import java.util.Iterator;
import java.util.List;
import java.util.NoSuchElementException;
import java.util.function.Function;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Reads a list from its end, for a person who wants the newest first. Stores list only forwards, so
 * it searches the positions for the stretch before each end, in a number of round trips that grows
 * with the logarithm of the list's length. It blocks.
 */
public final class BackwardScan<T extends Versioned, V> implements Iterator<BackwardScan.Entry<V>> {
  /** The order of every list. */
  public static final Comparator<Cursor> ORDER =
      Comparator.comparingLong(Cursor::dueAt).thenComparing(Cursor::id);

  /** Lies after every record. */
  public static final Cursor END = new Cursor(999_999_999_999_999L, "");

  private static final Cursor START = new Cursor(0, "");
  private static final int LEAST_IN_STRETCH = 100;

  /**
   * One record of the list.
   *
   * @param value null for one that the reader has left out
   */
  public record Entry<V>(Cursor position, @Nullable V value) {}

  private final RecordList<T> list;
  private final int pageSize;
  private final Function<Stored<T>, Entry<V>> reader;
  private final Deque<Stored<T>> page = new ArrayDeque<>();
  private Cursor end;

  /** The positions that are yet to be read, after one that is not. */
  private List<Cursor> stretch = List.of();

  /** Gives the records before the end, last first. */
  public BackwardScan(
      RecordList<T> list, Cursor end, int pageSize, Function<Stored<T>, Entry<V>> reader) {
    this.list = list;
    this.end = end;
    this.pageSize = pageSize;
    this.reader = reader;
  }

  @Override
  public boolean hasNext() {
    while (page.isEmpty()) {
      if (stretch.size() <= 1 && !stretch.contains(START)) {
        stretch = lastStretch();
      } else if (stretch.size() == 1) {
        return false;
      } else {
        readLastPage();
      }
    }
    return true;
  }

  @Override
  public Entry<V> next() {
    if (!hasNext()) {
      throw new NoSuchElementException();
    }
    return reader.apply(page.removeLast());
  }

  private void readLastPage() {
    int before = Math.max(0, stretch.size() - 1 - pageSize);
    await(list.after(stretch.get(before)).page(stretch.size() - 1 - before)).stream()
        .filter(stored -> ORDER.compare(stored.position(), end) < 0)
        .forEach(page::add);
    end = stretch.get(before + 1);
    stretch = stretch.subList(0, before + 1);
  }

  private List<Cursor> lastStretch() {
    Cursor from = START;
    long tooLate = end.dueAt();
    long step = 0;
    List<Cursor> found = positionsAfter(from, Pages.MOST);
    while (found.size() == Pages.MOST) {
      from = found.get(Pages.MOST - 1 - LEAST_IN_STRETCH);
      step = Math.max(2 * step, found.get(Pages.MOST - 1).dueAt() - found.get(0).dueAt());
      while (true) {
        Cursor jump = new Cursor(from.dueAt() + Math.min(step, (tooLate - from.dueAt()) / 2), "");
        if (jump.dueAt() <= from.dueAt()) {
          break;
        }
        if (positionsAfter(jump, LEAST_IN_STRETCH).size() == LEAST_IN_STRETCH) {
          from = jump;
          break;
        }
        tooLate = jump.dueAt();
      }
      found = positionsAfter(from, Pages.MOST);
    }
    return Stream.concat(Stream.of(from), found.stream()).toList();
  }

  private List<Cursor> positionsAfter(Cursor from, int limit) {
    return await(list.after(from).positions(limit)).stream()
        .filter(position -> ORDER.compare(position, end) < 0)
        .toList();
  }
}
