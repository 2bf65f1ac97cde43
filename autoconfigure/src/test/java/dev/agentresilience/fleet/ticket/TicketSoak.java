package dev.agentresilience.fleet.ticket;

import static java.util.function.Function.identity;
import static java.util.stream.Collectors.counting;
import static java.util.stream.Collectors.groupingBy;

import dev.agentresilience.AgentTasks;
import dev.agentresilience.Approval;
import dev.agentresilience.Approvals;
import dev.agentresilience.TaskRun;
import dev.agentresilience.TaskState;
import dev.agentresilience.fleet.SoakStores;
import dev.agentresilience.fleet.TaskApplication;
import dev.agentresilience.testing.DatabaseServer;
import dev.agentresilience.testing.RedisServer;
import java.io.IOException;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.BooleanSupplier;
import java.util.stream.IntStream;
import org.springframework.context.ConfigurableApplicationContext;

/** Kills the JVMs that hold tickets' conversations. This JVM submits, approves and counts. */
public final class TicketSoak implements AutoCloseable {
  private static final int THREADS = 4;
  private static final int LATEST_KILL_MILLIS = 30;

  /** A ticket's requests and tool calls. */
  private static final int CONTACTS = 2 * Ticket.PLAN.size() + 1;

  /**
   * What became of one store's tickets.
   *
   * @param takenOver attempts whose worker was killed
   * @param repeatedRequests those whose answer a kill kept from being recorded
   * @param mostRepeatedByOneKill at most the threads of a worker
   * @param failureLines what the model was told in place of a result, and how often
   */
  public record Result(
      String store,
      int done,
      int takenOver,
      int effects,
      int approvals,
      int requests,
      int repeatedRequests,
      long mostRepeatedByOneKill,
      Map<String, Long> failureLines,
      List<String> breaches) {}

  private final RedisServer redis = RedisServer.start();
  private final DatabaseServer database;
  private final TicketLedger ledger = new TicketLedger();
  private final Map<String, ConfigurableApplicationContext> clients = new LinkedHashMap<>();
  private final List<String> stores;
  private final Random random;
  private final TicketWorkers workers;

  /** Of the JVMs, up to three are at work and the others replace those that are killed. */
  public TicketSoak(SoakStores chosen, int jvms, long seed) throws IOException {
    stores = chosen.types();
    database = chosen.startDatabase();
    random = new Random(seed);
    workers =
        new TicketWorkers(
            ledger,
            stores,
            properties(
                "tasks.ticket.retry.max-attempts=20",
                "tasks.ticket.retry.initial-delay=50ms",
                "domains.shop.timeout.attempt=5s"),
            jvms);
    for (String store : stores) {
      String[] properties =
          properties("scheduler.enabled=false", "store.timeout=30s").toArray(String[]::new);
      clients.put(store, TaskApplication.start(store, properties));
    }
  }

  /** A live worker that is overtaken repeats a request, so a lease leaves room for a stall. */
  private List<String> properties(String... settings) {
    List<String> properties =
        SoakStores.properties(
            redis,
            database,
            List.of(
                "store.timeout=5s",
                "scheduler.poll-interval=200ms",
                "scheduler.workers=" + THREADS,
                "scheduler.lease=6s",
                "defaults.idempotency.lease=5s",
                "defaults.idempotency.settle=200ms"),
            settings);
    properties.add("spring.application.name=tickets");
    properties.addAll(ledger.properties());
    return properties;
  }

  /** Takes some seconds, and saves more where many JVMs start. Its ticket is not counted. */
  public void archiveClasses() throws IOException {
    stores.forEach(store -> tasks(store).submit("ticket", "first", "first"));
    workers.archiveClassesAfter(approvingUntil(() -> hasEnded("first")));
  }

  /** Each kill comes with a batch of tickets, so there must be no fewer tickets than kills. */
  public List<Result> run(int tickets, int kills) throws IOException {
    List<String> ids = IntStream.range(0, tickets).mapToObj(n -> "t-" + n).toList();
    for (int kill = 0; kill < kills; kill++) {
      workers.fillUp();
      List<String> batch = ids.subList(tickets * kill / kills, tickets * (kill + 1) / kills);
      CompletableFuture<Boolean> killed = killWithin(batch.size() * stores.size() * CONTACTS);
      batch.forEach(id -> stores.forEach(store -> tasks(store).submit("ticket", id, id)));
      workers.until(approvingUntil(killed::isDone));
      if (!killed.join()) {
        throw new IllegalStateException("A worker had ended before its kill:\n" + workers.log());
      }
    }
    for (String id : ids) {
      workers.until(approvingUntil(() -> hasEnded(id)));
    }
    return stores.stream().map(store -> resultOf(store, ids)).toList();
  }

  /**
   * Kills the process that makes one of the next contacts: before it has the reply, or a moment
   * later, while it records that. Its other tickets are hit wherever they are.
   */
  private CompletableFuture<Boolean> killWithin(int contacts) {
    AtomicInteger left = new AtomicInteger(1 + random.nextInt(contacts));
    int delay = random.nextBoolean() ? 0 : 1 + random.nextInt(LATEST_KILL_MILLIS);
    CompletableFuture<Boolean> killed = new CompletableFuture<>();
    ledger.beforeEachReply(
        pid -> {
          if (workers.killed().contains(pid) || left.decrementAndGet() != 0) {
            return;
          }
          killed.completeAsync(
              () -> workers.kill(pid),
              CompletableFuture.delayedExecutor(delay, TimeUnit.MILLISECONDS));
          if (delay == 0) {
            killed.join();
          }
        });
    return killed;
  }

  private Callable<Boolean> approvingUntil(BooleanSupplier condition) {
    return () -> {
      approveAll();
      return condition.getAsBoolean();
    };
  }

  private void approveAll() {
    for (String store : stores) {
      Approvals approvals = clients.get(store).getBean(Approvals.class);
      for (Approval approval : approvals.pending()) {
        ledger
            .ticket(store, approval.runId())
            .approve((String) approval.arguments().get("wording"));
        approvals.approve(approval.id(), "soak");
      }
    }
  }

  private AgentTasks tasks(String store) {
    return clients.get(store).getBean(AgentTasks.class);
  }

  private boolean hasEnded(String id) {
    return stores.stream()
        .map(store -> tasks(store).find(id).orElseThrow().state())
        .allMatch(state -> state == TaskState.DONE || state == TaskState.DEAD);
  }

  private Result resultOf(String store, List<String> ids) {
    List<TaskRun> runs = ids.stream().map(id -> tasks(store).find(id).orElseThrow()).toList();
    List<Ticket> tickets = ids.stream().map(id -> ledger.ticket(store, id)).toList();
    List<String> breaches = new ArrayList<>();
    runs.stream()
        .filter(run -> run.state() != TaskState.DONE)
        .forEach(run -> breaches.add(run.id() + " is a dead letter: " + run.lastError()));
    tickets.forEach(ticket -> breaches.addAll(ticket.breaches(workers.killed())));
    List<Long> lost = tickets.stream().flatMap(ticket -> ticket.lostRequests().stream()).toList();
    long most =
        lost.stream().collect(groupingBy(identity(), counting())).values().stream()
            .reduce(0L, Math::max);
    if (most > THREADS) {
      breaches.add("One kill cost " + most + " requests, more than can be in flight");
    }
    return new Result(
        store,
        (int) runs.stream().filter(run -> run.state() == TaskState.DONE).count(),
        (int)
            runs.stream()
                .flatMap(run -> run.failures().stream())
                .filter(failure -> failure.error().contains("worker died"))
                .count(),
        tickets.stream().mapToInt(Ticket::effects).sum(),
        tickets.stream().mapToInt(Ticket::approvals).sum(),
        tickets.stream().mapToInt(Ticket::requests).sum(),
        lost.size(),
        most,
        tickets.stream()
            .flatMap(ticket -> ticket.failureLines().stream())
            .collect(groupingBy(identity(), counting())),
        breaches);
  }

  @Override
  public void close() throws IOException {
    workers.close();
    clients.values().forEach(ConfigurableApplicationContext::close);
    ledger.close();
    database.close();
    redis.close();
  }
}
