package dev.agentresilience.benchmark.quota;

import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStreamReader;
import java.io.PrintStream;
import java.nio.charset.StandardCharsets;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import org.springframework.boot.logging.LogLevel;
import org.springframework.boot.logging.LoggingSystem;
import org.springframework.web.client.HttpClientErrorException;

/** A child JVM whose workers call without pause, and the parent's handle on it. */
public final class WorkerProcess implements AutoCloseable {

  private static final int WORKERS_PER_CELL = 8;
  private static final String READY = "worker: ready";

  private final Process process;
  private final PrintStream orders;
  private final BufferedReader answers;

  public WorkerProcess(int index, int serverPort, int redisPort) throws IOException {
    process =
        new ProcessBuilder(
                Path.of(System.getProperty("java.home"), "bin", "java").toString(),
                // Four optimising compilers would take the cores from the measurement.
                "-XX:TieredStopAtLevel=1",
                "-XX:+UseSerialGC",
                "-Xms256m",
                "-Xmx256m",
                "-Dhttp.maxConnections=100",
                "-cp",
                System.getProperty("java.class.path"),
                WorkerProcess.class.getName(),
                Integer.toString(index),
                Integer.toString(serverPort),
                Integer.toString(redisPort))
            .redirectErrorStream(true)
            .start();
    orders = new PrintStream(process.getOutputStream(), true, StandardCharsets.UTF_8);
    answers = process.inputReader(StandardCharsets.UTF_8);
  }

  /** Makes a new client, which knows nothing of earlier rounds. */
  public void connect(Contender contender, String keyPrefix) {
    orders.println(contender + " " + keyPrefix);
  }

  public void work(Instant start, int seconds) {
    orders.println(start + " " + seconds);
  }

  /** Waits until the last order is carried out. */
  public void awaitReady() throws IOException {
    for (String line = answers.readLine(); !READY.equals(line); line = answers.readLine()) {
      if (line == null) {
        throw new IOException("A worker process ended early");
      }
      System.err.println(line);
    }
  }

  @Override
  public void close() {
    process.destroyForcibly().onExit().join();
  }

  public static void main(String[] args) throws Exception {
    LoggingSystem.get(WorkerProcess.class.getClassLoader()).setLogLevel(null, LogLevel.ERROR);
    int index = Integer.parseInt(args[0]);
    int serverPort = Integer.parseInt(args[1]);
    BufferedReader input =
        new BufferedReader(new InputStreamReader(System.in, StandardCharsets.UTF_8));
    for (String order = input.readLine(); order != null; order = input.readLine()) {
      String[] who = order.split(" ", -1);
      try (Client client = Contender.valueOf(who[0]).connect(Integer.parseInt(args[2]), who[1])) {
        System.out.println(READY);
        String[] when = input.readLine().split(" ", -1);
        runWorkers(client, Instant.parse(when[0]), Integer.parseInt(when[1]), serverPort, index);
      }
      System.out.println(READY);
    }
  }

  private static void runWorkers(Client client, Instant start, int seconds, int port, int index)
      throws Exception {
    List<Callable<Void>> workers = new ArrayList<>();
    for (Cell cell : Cell.ALL) {
      Instant from = start.plusMillis(cell.startOffsetMillis());
      Callable<Void> worker =
          () -> {
            Thread.sleep(Math.max(0, Duration.between(Instant.now(), from).toMillis() + 1));
            while (Instant.now().isBefore(from.plusSeconds(seconds))) {
              callOnce(client, cell, Request.next(cell, port, index));
            }
            return null;
          };
      if (index < cell.situation().processes) {
        workers.addAll(Collections.nCopies(WORKERS_PER_CELL, worker));
      }
    }
    ExecutorService threads = Executors.newFixedThreadPool(workers.size());
    try {
      for (Future<Void> worker : threads.invokeAll(workers)) {
        worker.get();
      }
    } finally {
      threads.shutdown();
    }
  }

  private static void callOnce(Client client, Cell cell, Request request) throws Exception {
    try {
      client.call(cell, request);
    } catch (HttpClientErrorException outOfRetries) {
      // The server has counted each 429, and the worker goes on to its next call.
    }
  }
}
