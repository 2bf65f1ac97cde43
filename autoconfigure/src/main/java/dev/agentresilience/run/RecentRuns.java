package dev.agentresilience.run;

import dev.agentresilience.time.Timekeeper;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.atomic.AtomicReferenceArray;
import org.jspecify.annotations.Nullable;

/**
 * The timelines of the last runs that made a call. They are kept only where the console can show
 * them.
 */
public final class RecentRuns {
  private static final int KEPT = 20;

  private final AtomicReferenceArray<@Nullable Timeline> ring = new AtomicReferenceArray<>(KEPT);
  private final AtomicLong added = new AtomicLong();
  private final Timekeeper time;
  private volatile boolean recording;

  public RecentRuns(Timekeeper time) {
    this.time = time;
  }

  public void forget() {
    for (int slot = 0; slot < KEPT; slot++) {
      ring.set(slot, null);
    }
  }

  public void startRecording() {
    recording = true;
  }

  public @Nullable Timeline open(String id, @Nullable String tenant) {
    return recording ? new Timeline(this, id, tenant, time) : null;
  }

  /**
   * Lists a timeline unless it still is, so that a long run comes back after short ones have pushed
   * it out.
   *
   * @param place what this returned for it before, or 0
   */
  int keep(Timeline timeline, int place) {
    if (timeline.equals(ring.get(place))) {
      return place;
    }
    int next = Math.floorMod(added.getAndIncrement(), KEPT);
    ring.set(next, timeline);
    return next;
  }

  public List<Timeline.View> newestFirst() {
    long next = added.get();
    List<Timeline.View> views = new ArrayList<>();
    for (int age = 1; age <= KEPT; age++) {
      Timeline timeline = ring.get(Math.floorMod(next - age, KEPT));
      if (timeline != null) {
        views.add(timeline.view());
      }
    }
    return views;
  }
}
