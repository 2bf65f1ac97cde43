package dev.agentresilience.store.backend;

import static org.assertj.core.api.Assertions.assertThat;

import dev.agentresilience.store.RecordStore;
import dev.agentresilience.store.RecordStoreContract;
import dev.agentresilience.store.StoreUnavailableException;
import dev.agentresilience.store.TestStores;
import dev.agentresilience.store.setup.Stores;
import dev.agentresilience.testing.ManualTime;
import java.util.function.Function;
import java.util.stream.IntStream;
import org.assertj.core.api.InstanceOfAssertFactories;
import org.junit.jupiter.api.Test;

class MemoryRecordStoreTest extends RecordStoreContract {

  @Override
  protected Function<String, Stores> start() {
    return prefix -> Stores.inMemory(time);
  }

  @Test
  void whenFullItRefusesNewRecordsAndKeepsTheOldOnes() {
    ManualTime clock = new ManualTime();
    MemoryRecordStore small = new MemoryRecordStore(clock, 2, 1_000);
    small.putIfAbsent(key("a"), new RecordStore.Write("r", "{}", null, HOUR));
    small.putIfAbsent(key("b"), plain("r"));

    StoreUnavailableException full = TestStores.outageOf(small.putIfAbsent(key("c"), plain("r")));

    assertThat(full).hasMessageContaining("full").hasMessageContaining("2 records");
    assertThat(full.sent()).isFalse();
    assertThat(small.putIfAbsent(key("a"), plain("other")).join().current().revision())
        .isEqualTo("r");
    clock.advance(HOUR);
    assertThat(small.putIfAbsent(key("c"), plain("r")).join().written()).isTrue();
  }

  @Test
  void aResultMayPassTheByteLimitButThenNothingNewIsTaken() {
    MemoryRecordStore small = new MemoryRecordStore(new ManualTime(), 100, 1_000);
    small.putIfAbsent(key("a"), plain("r"));

    assertThat(
            small
                .compareAndSet(
                    key("a"), "r", new RecordStore.Write("r2", "1".repeat(600), null, null))
                .join()
                .written())
        .isTrue();

    assertThat(small.putIfAbsent(key("b"), plain("r"))).isCompletedExceptionally();
    small.compareAndDelete(key("a"), "r2");
    assertThat(small.putIfAbsent(key("b"), plain("r"))).isCompleted();
  }

  @Test
  void laterWritesRemoveExpiredRecordsWithoutATimer() {
    ManualTime clock = new ManualTime();
    MemoryRecordStore memory = new MemoryRecordStore(clock);
    IntStream.range(0, 100)
        .forEach(
            n -> memory.putIfAbsent(key("old" + n), new RecordStore.Write("r", "{}", null, HOUR)));
    assertThat(clock.pendingTimers()).isZero();
    clock.advance(HOUR);

    IntStream.range(0, 10).forEach(n -> memory.putIfAbsent(key("new" + n), plain("r")));

    assertThat(memory).extracting("entries", InstanceOfAssertFactories.MAP).hasSize(10);
  }
}
