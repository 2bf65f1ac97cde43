package dev.agentresilience.approval;

import static java.util.concurrent.CompletableFuture.completedFuture;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.agentresilience.Approval;
import dev.agentresilience.Approval.State;
import dev.agentresilience.store.RecordStore.RecordKey;
import dev.agentresilience.store.RecordStore.Write;
import dev.agentresilience.store.Visibility;
import dev.agentresilience.store.backend.MemoryRecordStore;
import dev.agentresilience.testing.ManualTime;
import dev.agentresilience.testing.SwitchedStore;
import io.micrometer.core.instrument.simple.SimpleMeterRegistry;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.springframework.core.io.ClassPathResource;
import tools.jackson.databind.json.JsonMapper;

class WakeUpTest {
  private final ManualTime time = new ManualTime();
  private final SwitchedStore store = new SwitchedStore(new MemoryRecordStore(time));
  private final List<String> told = new ArrayList<>();
  private final ApprovalService first = process();
  private boolean parked = true;

  private ApprovalService process() {
    ApprovalService service =
        new ApprovalService(store, Duration.ofHours(1), new SimpleMeterRegistry(), () -> {});
    service.expectRequests();
    return service;
  }

  private ApprovalService listening() {
    ApprovalService service = process();
    service.onDecision(
        (run, id, decision) -> completedFuture(parked && told.add(run + " " + decision)));
    return service;
  }

  private static ApprovalRequest request(String run) {
    return new ApprovalRequest(
        null, "refund", "order-1", run, "hash", Map.of("cents", 500), null, false, null);
  }

  private ApprovalClaim.Answer ask(String run) {
    return first.newClaim(request(run)).ask().join();
  }

  private void sweep(ApprovalService service, int times) {
    for (int i = 0; i < times; i++) {
      time.advance(Duration.ofSeconds(2));
      service.sweep();
    }
  }

  @Test
  void aDecisionWakesEveryRunThatAskedAtOnce() {
    ask("one");
    ApprovalService deciding = listening();
    deciding.approvals(Visibility.ALL).deny(ask("two").id(), "ada");
    assertThat(told).containsExactly("one DENIED", "two DENIED");

    sweep(deciding, 3);
    assertThat(told).hasSize(2);
  }

  @Test
  void aDecisionThatNobodyHeardIsToldByALaterProcess() {
    first.approvals(Visibility.ALL).approve(ask("one").id(), "ada");
    time.advance(Duration.ofDays(3));
    sweep(listening(), 3);
    assertThat(told).containsExactly("one APPROVED");
  }

  @Test
  void aRunThatHasNotParkedYetIsToldAgain() {
    ApprovalService service = listening();
    parked = false;
    service.approvals(Visibility.ALL).approve(ask("one").id(), "ada");
    sweep(service, 3);
    parked = true;
    sweep(service, 3);
    assertThat(told).containsExactly("one APPROVED");
  }

  @Test
  void aListenerThatThrowsLosesNeitherTheDecisionNorTheWakeUp() {
    first.onDecision(
        (run, id, decision) -> {
          throw new IllegalStateException("broken");
        });
    first.approvals(Visibility.ALL).approve(ask("one").id(), "ada");
    sweep(listening(), 1);
    assertThat(told).containsExactly("one APPROVED");
  }

  @Test
  void aWakeUpOutlivesTheRequestsReplacement() {
    String id = ask("one").id();
    first.approvals(Visibility.ALL).approve(id, "ada");
    assertThat(ask("two").state()).isEqualTo(State.USED);
    assertThat(ask("three").id()).isNotEqualTo(id);

    sweep(listening(), 3);
    assertThat(told).containsExactly("one APPROVED");
  }

  @Test
  void expiryWakesMoreRunsThanAPageHoldsAlsoAfterAnOutage() {
    for (int i = 0; i < 250; i++) {
      first
          .newClaim(
              new ApprovalRequest(
                  null, "export", null, "run-" + i, "hash", Map.of(), null, false, null))
          .ask()
          .join();
    }
    ApprovalService service = listening();
    sweep(service, 1);
    assertThat(told).isEmpty();

    time.advance(Duration.ofHours(1));
    store.down(true);
    sweep(service, 1);
    store.down(false);
    sweep(service, 1);
    assertThat(told)
        .hasSize(250)
        .doesNotHaveDuplicates()
        .allMatch(line -> line.endsWith("EXPIRED"));
  }

  @Test
  void theFirstFormatIsReadAndANewerOneLeftAlone() throws IOException {
    String json =
        new ClassPathResource("formats/approval-v1.json")
            .getContentAsString(StandardCharsets.UTF_8);
    String id = JsonMapper.shared().readTree(json).get("id").asString();
    RecordKey key = new RecordKey("approval", id.substring(0, 43));
    store.putIfAbsent(key, new Write("r1", json.replace("\"v\":1", "\"v\":3"), null, null)).join();
    assertThatThrownBy(() -> ask("one")).hasMessageContaining("newer version");

    assertThat(store.compareAndSet(key, "r1", new Write("r2", json, null, null)).join().written())
        .isTrue();
    assertThat(ask("two"))
        .extracting(ApprovalClaim.Answer::state, ApprovalClaim.Answer::id)
        .containsExactly(State.USED, id);
    assertThat(first.approvals(Visibility.ALL).find(id).orElseThrow())
        .extracting(Approval::decidedBy, Approval::arguments)
        .containsExactly("ada", Map.of("cents", 500));
    sweep(listening(), 1);
    assertThat(told).containsExactly("one APPROVED");
  }
}
