package dev.agentresilience.fleet;

import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Random;

/** What befalls one operation of a soak, in every variant. A point applies where it is aimed. */
record Fault(Kind kind, Point point) {

  enum Kind {
    NONE,
    DROPPED_REPLY,
    DROPPED_REQUEST,
    KILL,
    /** The stores freeze, the body goes on to its end, and the worker dies before they thaw. */
    KILL_IN_OUTAGE,
    WORKER_FREEZE,
    STORE_FREEZE
  }

  /** One entry an operation. Every kind occurs at least once, and the points take turns. */
  static List<Fault> schedule(long seed, int operations, int kills) {
    List<Fault> faults = new ArrayList<>();
    int killsInOutage = Math.max(1, kills / 20);
    add(faults, Kind.KILL, kills - killsInOutage);
    add(faults, Kind.KILL_IN_OUTAGE, killsInOutage);
    add(faults, Kind.WORKER_FREEZE, Math.max(1, kills / 10));
    add(faults, Kind.STORE_FREEZE, Math.max(1, kills / 10));
    add(faults, Kind.DROPPED_REPLY, Math.max(1, operations / 50));
    add(faults, Kind.DROPPED_REQUEST, Math.max(1, operations / 100));
    if (kills < 1 || faults.size() > operations) {
      throw new IllegalArgumentException("A soak needs a kill, and more operations than faults");
    }
    add(faults, Kind.NONE, operations - faults.size());
    Collections.shuffle(faults, new Random(seed));
    return faults;
  }

  private static void add(List<Fault> faults, Kind kind, int count) {
    Point[] points = Point.values();
    for (int index = 0; index < count; index++) {
      faults.add(new Fault(kind, points[index % points.length]));
    }
  }
}
