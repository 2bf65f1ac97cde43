package dev.agentresilience.benchmark;

import dev.agentresilience.benchmark.quota.Cell;
import dev.agentresilience.benchmark.quota.Contender;
import dev.agentresilience.benchmark.quota.LimitedServer;
import dev.agentresilience.benchmark.quota.LimitedServer.Advice;
import dev.agentresilience.benchmark.quota.LimitedServer.Tally;
import dev.agentresilience.benchmark.quota.WorkerProcess;
import dev.agentresilience.testing.RedisServer;
import java.io.IOException;
import java.time.Instant;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.UUID;
import java.util.stream.Stream;

/** Four JVMs call a limited server for a minute, through each contender in turn. */
public final class QuotaBenchmark {

  private static final int PROCESSES = 4;
  private static final int WARM_UP_SECONDS = 5;

  private QuotaBenchmark() {}

  /** Optional arguments: what a 429 says (seconds, millis or none), the seconds, the contenders. */
  public static void main(String[] args) throws IOException {
    Advice advice =
        args.length > 0 ? Advice.valueOf(args[0].toUpperCase(Locale.ROOT)) : Advice.SECONDS;
    int seconds = args.length > 1 ? Integer.parseInt(args[1]) : 60;
    List<Contender> named =
        Stream.of(args)
            .skip(2)
            .map(name -> Contender.valueOf(name.toUpperCase(Locale.ROOT)))
            .toList();
    run(advice, seconds, named.isEmpty() ? List.of(Contender.values()) : named);
  }

  private static void run(Advice advice, int seconds, List<Contender> contenders)
      throws IOException {
    Map<Contender, Map<Cell, Tally>> results = new LinkedHashMap<>();
    List<WorkerProcess> workers = new ArrayList<>();
    try (RedisServer redis = RedisServer.start();
        LimitedServer server = new LimitedServer(advice)) {
      for (int index = 0; index < PROCESSES; index++) {
        workers.add(new WorkerProcess(index, server.port(), redis.port()));
      }
      for (Contender contender : contenders) {
        // Loads classes and opens connections. Nothing that it learns of the quota is kept.
        round(contender, WARM_UP_SECONDS, server, workers);
        results.put(contender, round(contender, seconds, server, workers));
      }
    } finally {
      workers.forEach(WorkerProcess::close);
    }
    print(advice, seconds, results);
  }

  private static Map<Cell, Tally> round(
      Contender contender, int seconds, LimitedServer server, List<WorkerProcess> workers)
      throws IOException {
    String keyPrefix = UUID.randomUUID().toString();
    workers.forEach(worker -> worker.connect(contender, keyPrefix));
    awaitAll(workers);
    Instant start = Instant.now().plusSeconds(1);
    Map<Cell, Tally> tallies = new HashMap<>();
    Cell.ALL.forEach(cell -> tallies.put(cell, server.count(cell, start, seconds)));
    workers.forEach(worker -> worker.work(start, seconds));
    awaitAll(workers);
    return tallies;
  }

  private static void awaitAll(List<WorkerProcess> workers) throws IOException {
    for (WorkerProcess worker : workers) {
      worker.awaitReady();
    }
  }

  private static void print(Advice advice, int seconds, Map<Contender, Map<Cell, Tally>> results) {
    System.out.printf(
        "%nQuotas over %d s (wait named in a 429: %s): 429s / quota used / smallest JVM's share, in percent%n%n",
        seconds, words(advice));
    StringBuilder table =
        new StringBuilder(String.format("| %-33s | %-14s |", "situation", "server"));
    results
        .keySet()
        .forEach(contender -> table.append(String.format(" %-20s |", contender.title())));
    table.append("\n").append("|---".repeat(2 + results.size())).append("|");
    for (Cell cell : Cell.ALL) {
      table.append(String.format("\n| %-33s | %-14s |", cell.title(), words(cell.server())));
      for (Map<Cell, Tally> tallies : results.values()) {
        Tally tally = tallies.get(cell);
        table.append(
            String.format(
                Locale.ROOT,
                " %5.2f / %5.1f / %4.1f |",
                tally.throttledPercent(),
                tally.usedPercent(),
                tally.smallestSharePercent()));
      }
    }
    System.out.println(table);
  }

  private static String words(Enum<?> constant) {
    return constant.name().toLowerCase(Locale.ROOT).replace('_', ' ');
  }
}
