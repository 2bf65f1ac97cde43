package dev.agentresilience.effect;

import static org.assertj.core.api.Assertions.assertThat;

import dev.agentresilience.Outcomes;
import dev.agentresilience.store.RecordStore;
import dev.agentresilience.store.Visibility;
import dev.agentresilience.store.backend.MemoryRecordStore;
import dev.agentresilience.testing.ManualTime;
import dev.agentresilience.time.Timekeeper;
import dev.agentresilience.value.ValueCodec;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.List;
import java.util.Random;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Future;
import java.util.concurrent.TimeUnit;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.statistics.Statistics;
import org.springframework.core.ResolvableType;
import org.springframework.util.unit.DataSize;

/**
 * Random interleavings of callers, crashes, freezes and store faults on one {@code ONCE} effect.
 * The model is the other side's ledger: a list of the times that the effect happened.
 */
class ClaimPropertyTest {
  private static final long ATTEMPT = TimeUnit.SECONDS.toNanos(4);
  private static final Duration SETTLE = Duration.ofSeconds(2);
  private static final EffectKey KEY = new EffectKey(null, "charge", null, "o-1");
  private static final ResultCodec CODEC = new ResultCodec(new ValueCodec(List.of()));
  private static final EffectSpec TOOL = toolWith(Duration.ofSeconds(3), SETTLE);

  /** A {@code ONCE} tool that has a reconcile method. */
  static EffectSpec toolWith(Duration lease, Duration settle) {
    return new EffectSpec(
        "charge",
        ResolvableType.forClass(String.class),
        false,
        true,
        new EffectSettings(
            Duration.ofDays(7), lease, settle, Duration.ofDays(1), DataSize.ofBytes(1_000), null));
  }

  @Property(tries = 600, seed = "20261225")
  void anEffectHappensAtMostOnceAndIsNeverOverlooked(@ForAll long seed) {
    World world = new World(new Random(seed));
    for (int step = 0; step < 400; step++) {
      world.step();
      world.checkSafety();
    }
    world.checkThatItEndsAppliedOnce();

    Statistics.label("ran again after doubt")
        .collect(world.believedNotApplied)
        .coverage(seen -> seen.check(true).percentage(share -> share > 5));
    Statistics.label("found by a look-up")
        .collect(world.foundApplied)
        .coverage(seen -> seen.check(true).percentage(share -> share > 5));
  }

  private static final class World {
    final Random random;
    final ManualTime time = new ManualTime();
    final RecordStore real = new MemoryRecordStore(time);
    final UnreliableStore store = new UnreliableStore(real);
    final Outcomes outcomes =
        new Effects(real, CODEC, time, null, Duration.ZERO)
            .outcomes(Duration.ofDays(7), Visibility.ALL);
    final List<Caller> callers = new ArrayList<>();
    final List<String> ledger = new ArrayList<>();
    boolean calm;
    boolean believedNotApplied;
    boolean foundApplied;
    int sent;

    World(Random random) {
      this.random = random;
    }

    void step() {
      int choice = random.nextInt(100);
      if (callers.isEmpty() || (choice < 6 && callers.size() < 4)) {
        callers.add(new Caller(this));
        return;
      }
      Caller caller = callers.get(random.nextInt(callers.size()));
      if (choice < 50) {
        store.step(random);
      } else if (choice < 85) {
        caller.step();
      } else if (choice < 97) {
        time.advance(Duration.ofMillis(random.nextInt(1_500)));
      } else if (choice < 99) {
        caller.frozenUntil = time.nanos() + TimeUnit.SECONDS.toNanos(random.nextInt(15));
      } else {
        caller.frozenUntil = Long.MAX_VALUE;
      }
      callers.removeIf(gone -> gone.done || gone.frozenUntil == Long.MAX_VALUE);
    }

    EffectRecord record() {
      RecordStore.StoredRecord stored =
          real.get(new RecordStore.RecordKey("effect", KEY.id())).join().current();
      return stored == null ? null : EffectRecord.KIND.read(stored.json());
    }

    void checkSafety() {
      assertThat(ledger).hasSizeLessThan(2);
      EffectRecord record = record();
      if (record != null && record.state == EffectRecord.State.APPLIED) {
        assertThat(ledger).containsExactly((String) CODEC.read(record.result, TOOL.resultType()));
      }
      assertThat(ledger.isEmpty() || record != null)
          .as("an effect that happened has a record")
          .isTrue();
    }

    void checkThatItEndsAppliedOnce() {
      calm = true;
      callers.forEach(caller -> caller.frozenUntil = Long.MAX_VALUE);
      store.drain();
      time.advance(Duration.ofMinutes(1));
      store.drain();
      time.advance(Duration.ofMinutes(1));
      EffectRecord record = record();
      assertThat(outcomes.unknown()).hasSize(record == null || record.isResolved() ? 0 : 1);

      Caller last = new Caller(this);
      for (int step = 0; step < 200 && !last.done; step++) {
        store.drain();
        last.step();
        time.advance(Duration.ofMillis(200));
      }
      store.drain();
      assertThat(ledger).hasSize(1);
      assertThat(record().state).isEqualTo(EffectRecord.State.APPLIED);
      checkSafety();
    }
  }

  /** A process with one call, which follows the steps of the call engine. */
  private static final class Caller implements Timekeeper {
    final World world;
    final EffectClaim claim;
    final Deque<Runnable> next = new ArrayDeque<>();
    long frozenUntil;
    boolean done;

    Caller(World world) {
      this.world = world;
      claim =
          new Effects(world.store, CODEC, this, null, Duration.ofMillis(500))
              .claim(TOOL, KEY, "arguments");
      next.add(this::acquire);
    }

    void step() {
      if (nanos() >= frozenUntil && !next.isEmpty()) {
        next.remove().run();
      }
    }

    void whenOwned(CompletableFuture<ClaimStatus> update, Runnable then) {
      update.whenComplete(
          (status, unreachable) -> next.add(status == ClaimStatus.OWNED ? then : this::leave));
    }

    void acquire() {
      whenOwned(
          claim.acquire(ATTEMPT),
          () -> {
            if (claim.isAmbiguous()) {
              lookUp();
            } else {
              attempt();
            }
          });
    }

    void attempt() {
      if (claim.storedDeadlineCovers(ATTEMPT)) {
        send();
      } else {
        whenOwned(claim.storeDeadline(ATTEMPT, false), this::send);
      }
    }

    /**
     * The effect may land until {@code settle} after its body ends, or after the stored deadline.
     */
    void send() {
      long latest = claim.storedDeadline() + SETTLE.toNanos();
      if (nanos() >= claim.storedDeadline()) {
        leave();
        return;
      }
      claim.bodyStarted();
      String receipt = "receipt " + world.sent++;
      int fate = world.calm ? 0 : world.random.nextInt(10);
      if (fate == 0) {
        world.ledger.add(receipt);
        endBody(() -> claim.applied(receipt).whenComplete((status, unreachable) -> done = true));
      } else if (fate < 4) {
        endBody(world.random.nextBoolean() ? this::attempt : this::leave);
      } else {
        long flight = world.random.nextLong(latest - nanos());
        long mayEndFrom = nanos() + flight - SETTLE.toNanos();
        if (fate < 7) {
          world.time.schedule(flight, () -> world.ledger.add(receipt));
        }
        endAmbiguously(mayEndFrom);
      }
    }

    void endBody(Runnable then) {
      next.add(
          () -> {
            claim.bodyEnded();
            then.run();
          });
    }

    /** The body may end in its call, or outlive it as under thread isolation. */
    void endAmbiguously(long from) {
      if (world.random.nextInt(4) == 0) {
        claim.markAmbiguous();
        claim.release();
        whenPast(from, () -> endBody(() -> {}));
      } else {
        whenPast(
            from,
            () ->
                endBody(
                    () -> {
                      claim.markAmbiguous();
                      lookUp();
                    }));
      }
    }

    void whenPast(long moment, Runnable then) {
      next.add(nanos() > moment ? then : () -> whenPast(moment, then));
    }

    void lookUp() {
      whenOwned(
          claim.clearDeadline(),
          () -> {
            long began = claim.storeTime();
            List<String> found = List.copyOf(world.ledger);
            next.add(
                () -> {
                  if (found.isEmpty()) {
                    whenOwned(claim.foundNotApplied(began), this::afterFindingNothing);
                  } else {
                    world.foundApplied |= !world.calm;
                    claim.applied(found.get(0)).whenComplete((status, unreachable) -> done = true);
                  }
                });
          });
    }

    void afterFindingNothing() {
      if (claim.isAmbiguous()) {
        lookUp();
      } else {
        world.believedNotApplied |= !world.calm;
        attempt();
      }
    }

    void leave() {
      claim.release().whenComplete((status, unreachable) -> done = true);
    }

    @Override
    public long nanos() {
      return world.time.nanos();
    }

    @Override
    public Instant now() {
      return world.time.now();
    }

    /** A frozen process's timers fire when it thaws, and a dead one's never. */
    @Override
    public Future<?> schedule(long delayNanos, Runnable task) {
      CompletableFuture<Boolean> handle = new CompletableFuture<>();
      world.time.schedule(delayNanos, () -> fire(handle, task));
      return handle;
    }

    private void fire(CompletableFuture<Boolean> handle, Runnable task) {
      if (nanos() >= frozenUntil) {
        if (handle.complete(true)) {
          task.run();
        }
      } else if (frozenUntil != Long.MAX_VALUE) {
        world.time.schedule(frozenUntil - nanos(), () -> fire(handle, task));
      }
    }
  }
}
