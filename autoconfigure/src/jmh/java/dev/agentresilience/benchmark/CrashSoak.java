package dev.agentresilience.benchmark;

import dev.agentresilience.fleet.Fleet;
import dev.agentresilience.fleet.Soak;
import dev.agentresilience.fleet.SoakStores;
import dev.agentresilience.fleet.Tally;
import java.io.IOException;
import java.util.concurrent.TimeUnit;

/**
 * Counts duplicated, lost and unknown effects under kills, freezes and dropped replies, beside the
 * check-run-store recipe. Arguments: operations, kills, seed, {@linkplain SoakStores stores}.
 */
public final class CrashSoak {

  private CrashSoak() {}

  public static void main(String[] args) throws IOException {
    int operations = args.length > 0 ? Integer.parseInt(args[0]) : 10_000;
    int kills = args.length > 1 ? Integer.parseInt(args[1]) : 200;
    long seed = args.length > 2 ? Long.parseLong(args[2]) : 1;
    SoakStores stores = SoakStores.of(args, 3);
    System.out.printf(
        "%d operations on %s, a third in each style, %d kills, seed %d%n",
        operations, stores, kills, seed);
    long began = System.nanoTime();
    Tally tally;
    try (Fleet fleet = new Fleet(stores)) {
      tally =
          new Soak(fleet, seed, operations, kills)
              .run(
                  started -> {
                    if (started % 500 == 0) {
                      System.out.printf("%d started after %d s%n", started, secondsSince(began));
                    }
                  });
    }
    System.out.printf("%s%nTook %d s%n", tally, secondsSince(began));
    tally.breaches().forEach(System.out::println);
    System.exit(tally.breaches().isEmpty() ? 0 : 1);
  }

  private static long secondsSince(long nanos) {
    return TimeUnit.NANOSECONDS.toSeconds(System.nanoTime() - nanos);
  }
}
