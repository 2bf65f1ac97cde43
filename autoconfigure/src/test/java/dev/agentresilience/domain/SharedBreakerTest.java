package dev.agentresilience.domain;

import static java.util.concurrent.CompletableFuture.failedFuture;
import static org.assertj.core.api.Assertions.assertThat;
import static org.mockito.Mockito.mock;

import dev.agentresilience.settings.TestSettings;
import dev.agentresilience.store.RecordStore;
import dev.agentresilience.store.StoreUnavailableException;
import dev.agentresilience.store.backend.MemoryRecordStore;
import dev.agentresilience.testing.ManualTime;
import dev.agentresilience.testing.SwitchedStore;
import io.micrometer.core.instrument.simple.SimpleMeterRegistry;
import java.time.Duration;
import java.util.List;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

class SharedBreakerTest {
  private static final Duration POLL = Duration.ofMillis(250);
  private static final Duration OPEN_FOR = Duration.ofSeconds(10);

  private final ManualTime time = new ManualTime();
  private final RecordStore store = new MemoryRecordStore(time);

  private List<Breaker> fleet(RecordStore shared) {
    DomainSettings settings =
        TestSettings.domain("breaker.consecutive-failures=1", "breaker.shared=true").settings();
    return Stream.of("my-service", "myService", "MYSERVICE")
        .map(
            spelling ->
                new PolicyRegistry(time, () -> 0, new SimpleMeterRegistry(), shared)
                    .create(spelling, settings)
                    .breaker())
        .toList();
  }

  /** What an attempt does: the ticket, or a refusal. */
  private static long admit(Breaker breaker) {
    long ticket = breaker.admit();
    if (Breaker.isProbe(ticket) && !breaker.confirmProbe().join()) {
      breaker.release(ticket);
      return Breaker.REFUSED;
    }
    return ticket;
  }

  private List<Breaker> openFleet() {
    List<Breaker> fleet = fleet(store);
    fleet.get(0).record(admit(fleet.get(0)), true, 0);
    time.advance(POLL);
    assertThat(fleet).allMatch(breaker -> admit(breaker) == Breaker.REFUSED);
    time.advance(OPEN_FOR);
    return fleet;
  }

  @Test
  void oneProbeClosesAll() {
    List<Breaker> fleet = openFleet();
    long probe = admit(fleet.get(1));
    assertThat(Breaker.isProbe(probe)).isTrue();
    time.advance(Duration.ofSeconds(25));
    assertThat(fleet).allMatch(breaker -> admit(breaker) == Breaker.REFUSED);

    fleet.get(1).record(probe, false, 0);
    time.advance(POLL);
    assertThat(fleet).noneMatch(Breaker::isOpen);
  }

  @Test
  void aFailedProbeKeepsAllOpen() {
    List<Breaker> fleet = openFleet();
    fleet.get(1).record(admit(fleet.get(1)), true, 0);
    time.advance(OPEN_FOR.minus(POLL));
    assertThat(fleet).allMatch(breaker -> admit(breaker) == Breaker.REFUSED);
    time.advance(POLL);
    assertThat(fleet.stream().filter(breaker -> admit(breaker) != Breaker.REFUSED)).hasSize(1);
  }

  @Test
  void aProbeThatIsGivenBackOrWhoseProcessDiesPassesToAnother() {
    List<Breaker> fleet = openFleet();
    fleet.get(1).release(admit(fleet.get(1)));
    assertThat(Breaker.isProbe(admit(fleet.get(2)))).isTrue();

    time.advance(Duration.ofSeconds(41));
    assertThat(Breaker.isProbe(admit(fleet.get(0)))).isTrue();
  }

  @Test
  void onePollServesAllDomainsWhetherIdleOrOpen() {
    DomainSettings settings =
        TestSettings.domain("breaker.consecutive-failures=1", "breaker.shared=true").settings();
    SwitchedStore counted = new SwitchedStore(store);
    PolicyRegistry registry = new PolicyRegistry(time, () -> 0, new SimpleMeterRegistry(), counted);
    List<Breaker> breakers =
        IntStream.range(0, 500)
            .mapToObj(n -> registry.create("d" + n, settings).breaker())
            .toList();
    assertThat(roundTripsInASecond(counted)).isEqualTo(4);

    breakers.forEach(breaker -> breaker.record(admit(breaker), true, 0));

    assertThat(roundTripsInASecond(counted)).isEqualTo(4);
    assertThat(breakers).allMatch(Breaker::isOpen);
  }

  private int roundTripsInASecond(SwitchedStore counted) {
    int before = counted.roundTrips();
    IntStream.range(0, 4).forEach(poll -> time.advance(POLL));
    return counted.roundTrips() - before;
  }

  @Test
  void aProcessThatStartsFindsEachOpenBreaker() {
    fleet(store).forEach(breaker -> breaker.record(admit(breaker), true, 0));
    DomainSettings settings = TestSettings.domain("breaker.shared=true").settings();
    PolicyRegistry later = new PolicyRegistry(time, () -> 0, new SimpleMeterRegistry(), store);

    assertThat(later.create("other", settings).breaker().isOpen()).isFalse();
    assertThat(later.create("my-service", settings).breaker().isOpen()).isTrue();
  }

  @Test
  void withoutTheStoreEachProcessDecidesAlone() {
    RecordStore down =
        mock(
            RecordStore.class,
            invocation -> failedFuture(new StoreUnavailableException("down", null, false)));
    List<Breaker> fleet = fleet(down);
    fleet.get(0).record(admit(fleet.get(0)), true, 0);
    time.advance(OPEN_FOR);

    assertThat(fleet.get(1).isOpen()).isFalse();
    fleet.get(0).record(admit(fleet.get(0)), false, 0);
    assertThat(fleet.get(0).isOpen()).isFalse();
  }
}
