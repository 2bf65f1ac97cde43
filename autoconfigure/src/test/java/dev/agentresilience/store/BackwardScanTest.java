package dev.agentresilience.store;

import static org.assertj.core.api.Assertions.assertThat;

import dev.agentresilience.store.RecordKind.Marker;
import dev.agentresilience.store.RecordStore.Cursor;
import dev.agentresilience.store.backend.MemoryRecordStore;
import dev.agentresilience.testing.ManualTime;
import dev.agentresilience.testing.SwitchedStore;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.stream.LongStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class BackwardScanTest {
  private final SwitchedStore store = new SwitchedStore(new MemoryRecordStore(new ManualTime()));
  private final Records<Marker> records = new Records<>(store, RecordKind.ofMarkers("thing"));

  /** Newest first. */
  private List<Cursor> fill(LongStream dueInMillis) {
    return dueInMillis
        .mapToObj(due -> Content.of(Marker.V1).listed("all", null, Duration.ofMillis(due)))
        .map(content -> records.putIfAbsent("r" + store.roundTrips(), content).join())
        .map(Stored::position)
        .sorted(BackwardScan.ORDER.reversed())
        .toList();
  }

  private List<Cursor> read(Cursor end, int most) {
    BackwardScan<Marker, Marker> scan =
        new BackwardScan<>(
            records.list("all"),
            end,
            25,
            each -> new BackwardScan.Entry<>(each.position(), each.value()));
    List<Cursor> read = new ArrayList<>();
    while (read.size() < most && scan.hasNext()) {
      read.add(scan.next().position());
    }
    return read;
  }

  @ParameterizedTest
  @CsvSource({"0, 1", "1, 1", "999, 50", "1000, 1", "2600, 2", "2600, 700", "2600, 9000000000"})
  void itGivesEachRecordOnceLastFirstFromAnyEnd(int size, long spread) {
    Random random = new Random(size + spread);
    List<Cursor> all = fill(random.longs(size, 0, spread).map(due -> due >> random.nextInt(8)));

    assertThat(read(BackwardScan.END, size + 1)).isEqualTo(all);
    for (int last = 0; last < size; last += 1 + random.nextInt(900)) {
      assertThat(read(all.get(last), 30))
          .isEqualTo(all.subList(last + 1, Math.min(size, last + 31)));
    }
  }

  @Test
  void theEndOfALongListIsFoundWithoutReadingTheRest() {
    List<Cursor> all = fill(LongStream.range(0, 60_000));
    int before = store.roundTrips();

    assertThat(read(BackwardScan.END, 25)).isEqualTo(all.subList(0, 25));
    assertThat(store.roundTrips() - before).as("a forward scan takes 60").isLessThan(30);
  }
}
