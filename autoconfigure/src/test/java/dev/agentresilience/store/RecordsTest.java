package dev.agentresilience.store;

import static dev.agentresilience.store.StoreFailures.await;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.agentresilience.store.RecordStore.Cursor;
import dev.agentresilience.store.RecordStore.RecordKey;
import dev.agentresilience.store.RecordStore.Write;
import dev.agentresilience.store.backend.MemoryRecordStore;
import dev.agentresilience.testing.ManualTime;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class RecordsTest {

  record Counter(int v, Long count) implements Versioned {
    @Override
    public boolean hasRequiredFields() {
      return count != null;
    }
  }

  private final RecordStore store = new MemoryRecordStore(new ManualTime());
  private final Records<Counter> counters =
      new Records<>(store, RecordKind.of("counter", Counter.class, 2));

  private static Content<Counter> count(long count) {
    return Content.of(new Counter(1, count));
  }

  private static Content<Counter> increment(Stored<Counter> seen) {
    return count(seen.exists() ? seen.requireValue().count() + 1 : 1);
  }

  @Test
  void theLoserOfPutIfAbsentGetsTheWinnersValue() {
    assertThat(counters.putIfAbsent("a", count(1)).join().written()).isTrue();

    StoreReply<Counter> loser = counters.putIfAbsent("a", count(2)).join();

    assertThat(loser.written()).isFalse();
    assertThat(loser.requireValue().count()).isEqualTo(1);
  }

  @Test
  void anUpdateThatLosesARaceIsAppliedToTheWinnersValue() {
    AtomicInteger rivals = new AtomicInteger(3);

    StoreReply<Counter> reply =
        counters
            .update(
                "a",
                seen -> {
                  if (rivals.getAndDecrement() > 0) {
                    counters.update("a", RecordsTest::increment).join();
                  }
                  return increment(seen);
                })
            .join();

    assertThat(reply.written()).isTrue();
    assertThat(counters.get("a").join().requireValue().count()).isEqualTo(4);
  }

  @Test
  void anUpdateGivesUpAfterAHundredLostRaces() {
    CompletableFuture<?> update =
        counters.update(
            "a",
            seen -> {
              counters.update("a", RecordsTest::increment).join();
              return count(-1);
            });

    assertThatThrownBy(() -> await(update)).isInstanceOf(StoreUnavailableException.class);
    assertThat(counters.get("a").join().requireValue().count()).isEqualTo(100);
  }

  @ParameterizedTest
  @ValueSource(
      strings = {"{\"v\":3,\"count\":1}", "{\"v\":0,\"count\":1}", "{\"v\":1}", "null", "{"})
  void aNewerOrDamagedRecordIsLeftUntouched(String json) {
    RecordKey key = new RecordKey("counter", "a");
    store.putIfAbsent(key, new Write("r1", json, null, null)).join();
    Stored<Counter> seen = counters.get("a").join();

    assertThat(seen.isUnreadable()).isTrue();
    assertThat(counters.update("a", any -> count(1)).join().written()).isFalse();
    assertThatThrownBy(() -> await(counters.replace(seen, count(1))))
        .hasMessageContaining("newer version");
    assertThatThrownBy(() -> await(counters.delete(seen))).hasMessageContaining("newer version");
    assertThat(store.get(key).join().current().revision()).isEqualTo("r1");
  }

  @Test
  void everyWayOfPagingGivesALongListWholeAndInOrder() {
    List<String> ids = IntStream.range(0, 20_000).mapToObj("%05d"::formatted).toList();
    ids.forEach(id -> counters.putIfAbsent(id, count(1).listed("all", null, Duration.ZERO)).join());
    RecordList<Counter> list = counters.list("all");
    List<String> visited = new ArrayList<>();

    list.forEach(1, stored -> visited.add(stored.id())).join();

    assertThat(visited).isEqualTo(ids);
    assertThat(list.scan(7).map(Stored::id).toList()).isEqualTo(ids);
    assertThat(list.allPositions().join().stream().map(Cursor::id).toList()).isEqualTo(ids);
  }

  @Test
  void aSearchWaitsForEachTestAndEndsAtTheFirstMatch() {
    for (String id : List.of("a", "b", "c")) {
      counters.putIfAbsent(id, count(1).listed("all", null, Duration.ZERO)).join();
    }
    List<CompletableFuture<Boolean>> tests = new ArrayList<>();

    CompletableFuture<Boolean> found =
        counters
            .list("all")
            .anyMatch(
                1,
                stored -> {
                  tests.add(new CompletableFuture<>());
                  return tests.get(tests.size() - 1);
                });

    assertThat(tests).hasSize(1);
    tests.get(0).complete(false);
    tests.get(1).complete(true);
    assertThat(found).isCompletedWithValue(true);
    assertThat(tests).hasSize(2);
  }
}
