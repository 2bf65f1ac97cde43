package dev.agentresilience.fleet;

import static java.util.concurrent.CompletableFuture.completedFuture;
import static org.awaitility.Awaitility.await;

import dev.agentresilience.RejectionReason;
import dev.agentresilience.fleet.Ledger.Drop;
import dev.agentresilience.fleet.Ledger.Trap;
import dev.agentresilience.fleet.Tally.Row;
import java.io.IOException;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Deque;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Random;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.Executor;
import java.util.concurrent.Semaphore;
import java.util.concurrent.ThreadLocalRandom;
import java.util.concurrent.TimeUnit;
import java.util.function.IntConsumer;
import java.util.function.Supplier;

/**
 * Runs operations on two workers under a seeded schedule of faults. A fault strikes when its
 * operation is at the chosen point in every variant of its style, and hits the others in flight
 * wherever they are.
 */
public final class Soak {
  private static final String[] SETTINGS = {
    "store.timeout=1s",
    "defaults.idempotency.lease=1s",
    "defaults.idempotency.settle=2s",
    "defaults.timeout.attempt=5s",
    "defaults.timeout.total=30s"
  };

  /** Longer than the lease and the store's timeout, and shorter than an attempt may take. */
  private static final Executor AFTER_A_FREEZE =
      CompletableFuture.delayedExecutor(2, TimeUnit.SECONDS);

  private static final int OPERATIONS_AT_ONCE = 4;

  private final Fleet fleet;
  private final Ledger ledger;
  private final List<Fault> schedule;
  private final Random random;
  private final Tally tally;
  private final Semaphore room;
  private final Set<Pursuit> unfinished = ConcurrentHashMap.newKeySet();
  private final Map<String, Set<String>> told = new ConcurrentHashMap<>();
  private final Deque<CompletableFuture<Worker>> spares = new ArrayDeque<>();
  private final List<Worker> serving = new ArrayList<>();
  private int sparesToStart;
  private CompletableFuture<Void> thawed = completedFuture(null);

  public Soak(Fleet fleet, long seed, int operations, int kills) {
    this.fleet = fleet;
    ledger = fleet.ledger();
    tally = new Tally(fleet.variants());
    room = new Semaphore(OPERATIONS_AT_ONCE * fleet.variantsFor(0).size());
    schedule = Fault.schedule(seed, operations, kills);
    random = new Random(seed);
    sparesToStart = kills + 2;
  }

  /** Tells the listener the number of each operation that it has started. */
  public Tally run(IntConsumer progress) throws IOException {
    startSpare();
    startSpare();
    enlistSpare();
    enlistSpare();
    awaitSpare();
    for (int index = 0; index < schedule.size(); index++) {
      begin(index, schedule.get(index));
      progress.accept(index + 1);
    }
    thawed.join();
    List.copyOf(unfinished).forEach(pursuit -> pursuit.lastAnswer().join());
    judge();
    serving.forEach(Worker::kill);
    return tally;
  }

  private static String name(int operation) {
    return "order-" + operation;
  }

  private void begin(int operation, Fault fault) throws IOException {
    switch (fault.kind()) {
      case NONE -> pursueAll(operation);
      case DROPPED_REPLY -> pursueWith(operation, Drop.REPLY);
      case DROPPED_REQUEST -> pursueWith(operation, Drop.REQUEST);
      case KILL, KILL_IN_OUTAGE, WORKER_FREEZE, STORE_FREEZE -> strike(operation, fault);
    }
  }

  private void pursueWith(int operation, Drop drop) {
    for (Variant variant : fleet.variantsFor(operation)) {
      ledger.dropNext(variant.key(name(operation)), drop);
    }
    pursueAll(operation);
  }

  private List<Pursuit> pursueAll(int operation) {
    // A fixed order would expose some variants to the next fault for longer than others.
    List<Variant> order = new ArrayList<>(fleet.variantsFor(operation));
    Collections.shuffle(order, random);
    List<Pursuit> pursuits = new ArrayList<>();
    for (Variant variant : order) {
      room.acquireUninterruptibly();
      Pursuit pursuit = pursue(variant, operation, this::anyWorker);
      pursuit.firstAnswer().whenComplete((answer, hung) -> room.release());
      pursuits.add(pursuit);
    }
    return pursuits;
  }

  private Pursuit pursue(Variant variant, int operation, Supplier<Worker> workers) {
    Pursuit pursuit = new Pursuit(variant, name(operation), workers, this::heard);
    unfinished.add(pursuit);
    pursuit.lastAnswer().thenRun(() -> unfinished.remove(pursuit));
    pursuit.call();
    return pursuit;
  }

  private void heard(Pursuit pursuit, Answer answer) {
    Variant variant = pursuit.variant();
    tally.add(Row.CALLS, variant);
    switch (answer.kind()) {
      case RESULT ->
          told.computeIfAbsent(pursuit.key(), key -> ConcurrentHashMap.newKeySet())
              .add(answer.text());
      case REJECTED, FAILED -> {
        if (answer.text().startsWith(RejectionReason.STORE_UNAVAILABLE.name())) {
          tally.add(Row.CALLS_REJECTED_FOR_THE_STORE, variant);
        } else {
          tally.addOtherEnding(variant, answer);
        }
      }
      case SILENCE -> tally.add(Row.CALLS_CUT_BY_A_KILL, variant);
      case UNKNOWN -> {}
    }
  }

  private void strike(int operation, Fault fault) throws IOException {
    thawed.join();
    Worker victim = worker(random);
    List<Trap> traps = new ArrayList<>();
    List<Pursuit> aimed = new ArrayList<>();
    List<CompletableFuture<?>> inPlace = new ArrayList<>();
    for (Variant variant : fleet.variantsFor(operation)) {
      Trap trap = ledger.trap(variant.key(name(operation)), fault.point());
      Pursuit pursuit =
          pursue(variant, operation, () -> trap.reached().isDone() ? anyWorker() : victim);
      inPlace.add(
          CompletableFuture.anyOf(
              trap.reached().thenRun(() -> tally.add(Row.HELD_FOR_A_FAULT, variant)),
              pursuit.lastAnswer()));
      traps.add(trap);
      aimed.add(pursuit);
    }
    inPlace.forEach(CompletableFuture::join);
    switch (fault.kind()) {
      case KILL -> replace(victim);
      case KILL_IN_OUTAGE -> killInOutage(victim, traps, aimed);
      case WORKER_FREEZE -> freeze(victim);
      case STORE_FREEZE -> {
        fleet.freezeStores();
        thawed = CompletableFuture.runAsync(fleet::thawStores, AFTER_A_FREEZE);
      }
      default -> throw new IllegalArgumentException(fault.toString());
    }
    traps.forEach(Trap::release);
    tally.addDelivered(fault.kind());
    awaitSpare();
  }

  /** Waiting early, rather than at the next kill, lets that one meet calls in flight. */
  private void awaitSpare() {
    if (!spares.isEmpty()) {
      spares.peek().join();
    }
  }

  private void killInOutage(Worker victim, List<Trap> traps, List<Pursuit> aimed) {
    fleet.freezeStores();
    traps.forEach(Trap::release);
    // The recipe has no timeout of its own, and would answer only after the thaw.
    aimed.stream()
        .filter(pursuit -> !pursuit.variant().equals(Variant.RECIPE))
        .forEach(pursuit -> pursuit.firstAnswer().join());
    replace(victim);
    fleet.thawStores();
  }

  private void freeze(Worker victim) throws IOException {
    withdraw(victim);
    victim.freeze();
    unfinished.forEach(pursuit -> pursuit.giveUpOn(victim));
    thawed =
        CompletableFuture.runAsync(
            () -> {
              victim.thaw();
              enlist(victim);
            },
            AFTER_A_FREEZE);
  }

  private void replace(Worker victim) {
    withdraw(victim);
    victim.kill();
    enlistSpare();
  }

  private void enlistSpare() {
    enlist(spares.remove().join());
    startSpare();
  }

  private void startSpare() {
    if (sparesToStart-- > 0) {
      spares.add(fleet.start(SETTINGS));
    }
  }

  private synchronized void enlist(Worker worker) {
    serving.add(worker);
  }

  private synchronized void withdraw(Worker worker) {
    serving.remove(worker);
  }

  private synchronized Worker worker(Random choice) {
    return serving.get(choice.nextInt(serving.size()));
  }

  private Worker anyWorker() {
    return worker(ThreadLocalRandom.current());
  }

  /** Calls everything once more, since a duplicate may be waiting for just that. */
  private void judge() {
    Map<String, CompletableFuture<Answer>> last = new HashMap<>();
    for (int index = 0; index < schedule.size(); index++) {
      pursueAll(index).forEach(pursuit -> last.put(pursuit.key(), pursuit.lastAnswer()));
    }
    last.values().forEach(CompletableFuture::join);
    Set<String> listed =
        await()
            .ignoreExceptions()
            .atMost(Duration.ofMinutes(1))
            .until(anyWorker()::unknownKeys, Objects::nonNull);
    for (int index = 0; index < schedule.size(); index++) {
      for (Variant variant : fleet.variantsFor(index)) {
        String key = variant.key(name(index));
        tally.judge(
            variant,
            key,
            ledger.receipts(key),
            told.getOrDefault(key, Set.of()),
            listed.contains(key),
            last.get(key).join());
        if (ledger.hasDropped(key, Drop.REPLY)) {
          tally.add(Row.DROPPED_REPLIES, variant);
        }
        if (ledger.hasDropped(key, Drop.REQUEST)) {
          tally.add(Row.DROPPED_REQUESTS, variant);
        }
      }
    }
  }
}
