package dev.agentresilience.fleet;

import dev.agentresilience.testing.SocketServer;
import java.io.IOException;
import java.net.Socket;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.SplittableRandom;
import java.util.concurrent.CompletableFuture;

/** The far side of the tasks: it counts what really arrives, and sees who is inside which body. */
public final class TaskLedger implements AutoCloseable {
  private static final double FAILING = 0.3;

  /** Between an effect and its reply, so that kills fall there too. */
  private static final long REPLY_MILLIS = 10;

  private record Subject(String store, String name) {}

  private final SocketServer server;
  private final long seed;
  private final Map<Subject, Integer> effects = new HashMap<>();
  private final Map<Subject, Integer> entries = new HashMap<>();
  private final Map<Subject, Long> inside = new HashMap<>();
  private final Map<String, Integer> counts = new HashMap<>();
  private final Set<Long> killed = new HashSet<>();
  private final List<String> overlaps = new ArrayList<>();
  private int entriesUntilHold;
  private CompletableFuture<Long> held;

  public TaskLedger(long seed) throws IOException {
    this.seed = seed;
    server = new SocketServer(this::serve);
  }

  private void serve(Socket socket) throws IOException, InterruptedException {
    try (Dialogue worker = new Dialogue(socket)) {
      String[] words = worker.hear().split(" ", -1);
      long pid = Long.parseLong(words[3]);
      String reply = answer(words[0], new Subject(words[1], words[2]), pid);
      if (words[0].equals("enter") && holds(pid)) {
        // Ends with the connection.
        worker.hear();
      }
      if (words[0].equals("apply")) {
        Thread.sleep(REPLY_MILLIS);
      }
      worker.say(reply);
    }
  }

  private synchronized String answer(String verb, Subject subject, long pid) {
    counts.merge(verb + " " + subject.store(), 1, Integer::sum);
    return Integer.toString(
        switch (verb) {
          case "apply" -> effects.merge(subject, 1, Integer::sum);
          case "find" -> effects.getOrDefault(subject, 0);
          case "enter" -> enter(subject, pid);
          case "leave" -> inside.remove(subject, pid) ? 1 : 0;
          default -> 0;
        });
  }

  /** After how many effects the attempt is to fail, or -1. */
  private int enter(Subject run, long pid) {
    Long other = inside.put(run, pid);
    if (other != null && !killed.contains(other)) {
      overlaps.add(run + " in " + other + " and " + pid);
    }
    int attempt = entries.merge(run, 1, Integer::sum);
    SplittableRandom random = new SplittableRandom(Objects.hash(seed, run.name(), attempt));
    if (random.nextDouble() >= FAILING) {
      return -1;
    }
    counts.merge("fail " + run.store(), 1, Integer::sum);
    return random.nextInt(4);
  }

  /**
   * Keeps the body that is the nth from now to begin inside until its process, named here, dies.
   */
  synchronized CompletableFuture<Long> holdEntry(int nth) {
    entriesUntilHold = nth;
    held = new CompletableFuture<>();
    return held;
  }

  private synchronized boolean holds(long pid) {
    return !killed.contains(pid) && --entriesUntilHold == 0 && held.complete(pid);
  }

  public int port() {
    return server.port();
  }

  /** Only once the process has ended: until then it counts as a live worker. */
  synchronized void died(long pid) {
    killed.add(pid);
  }

  public synchronized int count(String verb, String store) {
    return counts.getOrDefault(verb + " " + store, 0);
  }

  public synchronized int applied(String store, String effect) {
    return effects.getOrDefault(new Subject(store, effect), 0);
  }

  synchronized List<String> overlaps() {
    return List.copyOf(overlaps);
  }

  @Override
  public void close() throws IOException {
    server.close();
  }
}
