package dev.agentresilience.run;

import dev.agentresilience.time.Timekeeper;
import java.time.Instant;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.List;
import org.jspecify.annotations.Nullable;
import org.springframework.util.StringUtils;

/**
 * The latest steps of one run, for an operator. It holds no argument and no exception's message.
 */
public final class Timeline {
  private static final int MAX_SPANS = 200;
  private static final int MAX_TEXT = 200;

  /**
   * One step that has ended.
   *
   * @param call the same for the steps of one call: when it began, in nanoseconds into the run
   * @param kind {@code call}, {@code attempt}, {@code wait}, {@code fallback} or {@code reconcile}
   * @param note how it ended, or what was waited for
   */
  public record Span(
      long call, String tool, String kind, String note, double startMillis, double millis) {}

  /** A timeline at one moment. */
  public record View(
      String id, @Nullable String scope, Instant startedAt, List<Span> spans, long omitted) {}

  private final RecentRuns recent;
  private final String id;
  private final @Nullable String scope;
  private final Instant startedAt;
  private final long startNanos;
  private final Deque<Span> spans = new ArrayDeque<>();
  private long omitted;
  private int place;

  Timeline(RecentRuns recent, String id, @Nullable String scope, Timekeeper time) {
    this.recent = recent;
    this.id = shortened(id);
    this.scope = scope == null ? null : shortened(scope);
    startedAt = time.now();
    startNanos = time.nanos();
  }

  private static String shortened(String text) {
    return StringUtils.truncate(text, MAX_TEXT);
  }

  /** The times are readings of the timekeeper. */
  public synchronized void add(
      long callBegan, String tool, String kind, String note, long from, long to) {
    place = recent.keep(this, place);
    if (spans.size() == MAX_SPANS) {
      spans.removeFirst();
      omitted++;
    }
    spans.add(
        new Span(
            callBegan - startNanos,
            tool,
            kind,
            note,
            (from - startNanos) / 1e6,
            (to - from) / 1e6));
  }

  synchronized View view() {
    return new View(id, scope, startedAt, List.copyOf(spans), omitted);
  }
}
