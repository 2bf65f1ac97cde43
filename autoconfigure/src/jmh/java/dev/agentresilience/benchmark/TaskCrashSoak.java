package dev.agentresilience.benchmark;

import dev.agentresilience.fleet.SoakStores;
import dev.agentresilience.fleet.TaskFleet;
import dev.agentresilience.fleet.TaskSoak;
import java.io.IOException;
import java.util.List;
import java.util.concurrent.TimeUnit;

/**
 * Tasks under kills. Arguments: runs on each store, kills, seed, {@linkplain SoakStores stores}.
 */
public final class TaskCrashSoak {

  private TaskCrashSoak() {}

  public static void main(String[] args) throws IOException {
    int runs = args.length > 0 ? Integer.parseInt(args[0]) : 2_000;
    int kills = args.length > 1 ? Integer.parseInt(args[1]) : 20;
    long seed = args.length > 2 ? Long.parseLong(args[2]) : 1;
    SoakStores stores = SoakStores.of(args, 3);
    long began = System.nanoTime();
    List<TaskSoak.Result> results;
    try (TaskFleet fleet = new TaskFleet(stores, seed)) {
      results = new TaskSoak(fleet, runs, seed).run(kills);
    }
    System.out.printf(
        "%d runs on %s, %d kills, seed %d, %d s%n",
        runs, stores, kills, seed, TimeUnit.NANOSECONDS.toSeconds(System.nanoTime() - began));
    results.forEach(System.out::println);
    System.exit(results.stream().allMatch(result -> result.breaches().isEmpty()) ? 0 : 1);
  }
}
