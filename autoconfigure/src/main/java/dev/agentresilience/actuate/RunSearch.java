package dev.agentresilience.actuate;

import dev.agentresilience.journal.StoredRuns;
import dev.agentresilience.store.BackwardScan;
import dev.agentresilience.store.BackwardScan.Entry;
import dev.agentresilience.store.RecordStore.Cursor;
import dev.agentresilience.task.TaskSearch;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.Iterator;
import java.util.List;
import java.util.PriorityQueue;
import java.util.function.Function;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.springframework.boot.actuate.endpoint.OperationResponseBody;

/**
 * One page of durable runs, merged from the lists that hold them. A list is ordered by due time,
 * which lies ahead for a run that is under way. So those come first, and then the latest to end.
 */
final class RunSearch {
  private static final int PAGE = 25;

  /** Bounds a request whose filter leaves out most runs. The next one goes on from there. */
  static final int MOST_READ = 1_000;

  private static final Pattern POSITION = Pattern.compile("(-?\\d{1,15})\\.([\\w-]{1,128})");

  /**
   * It is no API, and changes with the page.
   *
   * @param next where the search goes on, or null at its end
   */
  record Page(List<RunRow> runs, @Nullable String next) implements OperationResponseBody {}

  /** The next entry of one list, and the rest of that. */
  private record Head(Entry<RunRow> entry, Runnable advance) {}

  private final PriorityQueue<Head> heads =
      new PriorityQueue<>(
          Comparator.comparing((Head head) -> head.entry().position(), BackwardScan.ORDER)
              .reversed());

  private RunSearch() {}

  static Page page(TaskSearch tasks, StoredRuns journals, RunFilter filter, @Nullable String from) {
    if (filter.id() != null) {
      return withId(tasks, journals, filter, filter.id());
    }
    Cursor end = from == null ? BackwardScan.END : positionOf(from);
    RunSearch search = new RunSearch();
    tasks
        .scans(filter.taskStates(), filter.task(), filter.scope(), end, PAGE)
        .forEach(scan -> search.add(scan, RunRow::of));
    if (filter.takesRunsOfNoTask()) {
      search.add(journals.scanOpened(end, PAGE), RunRow::of);
    }
    return search.read(filter);
  }

  /** With a tenant it asks for that one's run, which may be one of many more than a page holds. */
  private static Page withId(TaskSearch tasks, StoredRuns journals, RunFilter filter, String id) {
    String scope = filter.scope();
    Stream<RunRow> found =
        scope == null
            ? Stream.concat(
                tasks.withId(id, PAGE).stream().map(RunRow::of),
                journals.openedWithId(id, PAGE).stream().map(RunRow::of))
            : Stream.concat(
                tasks.find(scope, id).stream().map(RunRow::of),
                journals.opened(scope, id).stream().map(RunRow::of));
    return new Page(found.filter(filter::matches).limit(PAGE).toList(), null);
  }

  private static Cursor positionOf(String from) {
    Matcher parts = POSITION.matcher(from);
    if (!parts.matches()) {
      throw new IllegalArgumentException("Give as from the next of the page before");
    }
    return new Cursor(Long.parseLong(parts.group(1)), parts.group(2));
  }

  private <V> void add(Iterator<Entry<V>> scan, Function<V, RunRow> toRow) {
    if (scan.hasNext()) {
      Entry<V> next = scan.next();
      V run = next.value();
      heads.add(
          new Head(
              new Entry<>(next.position(), run == null ? null : toRow.apply(run)),
              () -> add(scan, toRow)));
    }
  }

  private Page read(RunFilter filter) {
    List<RunRow> runs = new ArrayList<>();
    Cursor last = BackwardScan.END;
    for (int read = 0; read < MOST_READ && runs.size() < PAGE && !heads.isEmpty(); read++) {
      Head head = heads.remove();
      RunRow run = head.entry().value();
      if (run != null && filter.matches(run)) {
        runs.add(run);
      }
      last = head.entry().position();
      head.advance().run();
    }
    return new Page(runs, heads.isEmpty() ? null : last.dueAt() + "." + last.id());
  }
}
