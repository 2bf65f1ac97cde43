package dev.agentresilience.domain;

import static dev.agentresilience.testing.CallStyle.outcomeOf;
import static dev.agentresilience.testing.Rejected.assertRejected;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.agentresilience.RejectionReason;
import dev.agentresilience.store.RecordStore;
import dev.agentresilience.store.backend.MemoryRecordStore;
import dev.agentresilience.testing.App;
import dev.agentresilience.testing.Apps;
import dev.agentresilience.testing.CallStyle;
import dev.agentresilience.testing.ManualTime;
import dev.agentresilience.testing.Script;
import dev.agentresilience.testing.SwitchedStore;
import dev.agentresilience.testing.Tools;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.time.Duration;
import java.time.Instant;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import org.springframework.boot.test.system.CapturedOutput;
import org.springframework.boot.test.system.OutputCaptureExtension;
import org.springframework.core.io.ClassPathResource;

class PausesTest {
  @RegisterExtension final Apps apps = new Apps();
  private final ManualTime time = new ManualTime();
  private final RecordStore store = new MemoryRecordStore(time);

  private Pauses process() {
    Pauses pauses = new Pauses(store, time);
    pauses.start(true);
    return pauses;
  }

  private void store(String json) {
    store
        .putIfAbsent(
            new RecordStore.RecordKey("pauses", "all"),
            new RecordStore.Write("r", json, null, null))
        .join();
  }

  @Test
  void otherProcessesFollowWithinASecondAndNewOnesAtOnce() {
    Pauses first = process();
    Pauses second = process();
    first.ofDomain("orders").set(true, "ada");
    second.ofTask("nightly").set(true, "bob");
    assertThat(process().ofDomain("orders").pause().by()).isEqualTo("ada");
    assertThat(second.ofTask("orders").pause()).isNull();

    second.ofDomain("orders").set(false, "bob");
    time.advance(Duration.ofSeconds(1));
    assertThat(first.ofDomain("orders").pause()).isNull();
    assertThat(first.ofTask("nightly").pause().by()).isEqualTo("bob");
  }

  @Test
  void theFirstFormatOpens() throws IOException {
    store(
        new ClassPathResource("formats/pauses-v1.json").getContentAsString(StandardCharsets.UTF_8));
    assertThat(process().ofDomain("orders").pause())
        .isEqualTo(new Pauses.Pause("ada", Instant.parse("2026-01-02T03:04:05Z")));
  }

  @Test
  void aNewerFormatIsLeftAlone() {
    store("{\"v\":2,\"paused\":{}}");
    assertThatThrownBy(() -> process().ofDomain("orders").set(true, "ada"))
        .hasMessageContaining("newer version");
  }

  @Test
  @ExtendWith(OutputCaptureExtension.class)
  void anOutageKeepsWhatWasReadAndIsLoggedOnce(CapturedOutput output) {
    process().ofDomain("orders").set(true, "ada");
    SwitchedStore connection = new SwitchedStore(store);
    Pauses pauses = new Pauses(connection, time);
    pauses.start(true);
    connection.down(true);
    process().ofDomain("orders").set(false, "ada");
    time.advance(Duration.ofSeconds(1));
    time.advance(Duration.ofSeconds(1));
    assertThat(pauses.ofDomain("orders").pause()).isNotNull();
    assertThat(output).containsOnlyOnce("Pauses cannot be read, so this process keeps to the 1 ");

    connection.down(false);
    time.advance(Duration.ofSeconds(1));
    assertThat(pauses.ofDomain("orders").pause()).isNull();

    pauses.stop();
    connection.down(true);
    time.advance(Duration.ofSeconds(1));
    assertThat(output).as("after a shutdown").containsOnlyOnce("Pauses cannot be read");
  }

  @Test
  void aProcessThatDoesNotPollStillReadsOnceAfterAnOutageAtItsStart() {
    process().ofDomain("orders").set(true, "ada");
    SwitchedStore connection = new SwitchedStore(store);
    connection.down(true);
    Pauses pauses = new Pauses(connection, time);
    pauses.start(false);

    connection.down(false);
    time.advance(Duration.ofSeconds(1));

    assertThat(pauses.ofDomain("orders").pause()).isNotNull();
    int roundTrips = connection.roundTrips();
    time.advance(Duration.ofSeconds(5));
    assertThat(connection.roundTrips()).isEqualTo(roundTrips);
  }

  @ParameterizedTest
  @EnumSource
  void aPausedDomainRejectsOrFallsBackUntilItIsResumed(CallStyle style) throws Exception {
    App app = apps.of(Tools.class).domain("service").start();
    Tools tools = app.get(Tools.class);
    Script body = Script.of("ran");
    app.domainNamed("service").pauseSwitch().set(true, "ada");
    assertRejected(RejectionReason.PAUSED, () -> style.call(tools, body));
    assertThat(style.callWithFallbacks(tools, body, failure -> "cached", failure -> ""))
        .isEqualTo("cached");
    assertThat(body.runs()).isZero();

    app.domainNamed("service").pauseSwitch().set(false, "ada");
    assertThat(style.call(tools, body)).isEqualTo("ran");
  }

  @Test
  void aCallThatWasQueuedBeforeThePauseDoesNotStart() {
    App app = apps.of(Tools.class).domain("service", "bulkhead.max-concurrent=1").start();
    CompletableFuture<Object> ahead = new CompletableFuture<>();
    app.get(Tools.class).stageFrom(() -> ahead);
    CompletableFuture<Object> queued = app.get(Tools.class).future(() -> "ran");
    app.domainNamed("service").pauseSwitch().set(true, "ada");
    ahead.complete("done");

    assertRejected(RejectionReason.PAUSED, () -> outcomeOf(queued));
    assertThat(app.domainNamed("service").permits().available()).isEqualTo(1);
  }
}
