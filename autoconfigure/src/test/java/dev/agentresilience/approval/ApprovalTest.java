package dev.agentresilience.approval;

import static dev.agentresilience.approval.Shop.asked;
import static dev.agentresilience.testing.CallStyle.outcomeOf;
import static dev.agentresilience.testing.Rejected.assertRejected;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;
import static org.assertj.core.api.Assertions.assertThatIllegalStateException;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.agentresilience.AgentRun;
import dev.agentresilience.AgentScope;
import dev.agentresilience.Approval;
import dev.agentresilience.Approval.State;
import dev.agentresilience.Approvals;
import dev.agentresilience.OutcomeUnknownException;
import dev.agentresilience.Reconciliation;
import dev.agentresilience.RejectionReason;
import dev.agentresilience.testing.App;
import dev.agentresilience.testing.Apps;
import dev.agentresilience.testing.CallStyle;
import dev.agentresilience.testing.SkippingTime;
import io.micrometer.core.instrument.MeterRegistry;
import java.io.IOException;
import java.math.BigDecimal;
import java.net.ConnectException;
import java.time.Duration;
import java.time.LocalDate;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.Callable;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicReference;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

class ApprovalTest {
  @RegisterExtension final Apps apps = new Apps();

  private final SkippingTime time = new SkippingTime();
  private App app;
  private Shop shop;
  private Approvals approvals;

  @BeforeEach
  void start() {
    start(apps.of(Shop.class));
  }

  private void start(App unstarted) {
    app =
        unstarted
            .time(time)
            .settings(
                "scheduler.enabled=false",
                "defaults.breaker.enabled=false",
                "defaults.retry.budget.enabled=false")
            .start();
    shop = app.get(Shop.class);
    approvals = app.get(Approvals.class);
  }

  private void failWith(Exception failure) {
    shop.outcome(
        () -> {
          throw failure;
        });
  }

  private <T> T inRun(String id, Callable<T> work) throws Exception {
    AgentRun run = app.resilience().openRun(id);
    try (run) {
      return work.call();
    }
  }

  @Test
  void aCallBelowTheLimitNeedsNone() throws Exception {
    assertThat(shop.refund("a", 100)).isEqualTo("ok");
    assertThat(approvals.pending()).isEmpty();
  }

  @Test
  void theSameCallReusesItsRequestAndPassesOnceApproved() throws Exception {
    String id = asked(() -> inRun("run-1", () -> shop.refund("a", 500)));
    assertThat(asked(() -> shop.refund("a", 500))).isEqualTo(id);
    assertThat(shop.ran()).isEmpty();
    assertThat(approvals.pending())
        .containsExactly(
            new StoredApproval(
                id,
                "refund",
                Map.of("order", "a", "cents", 500),
                "run-1",
                null,
                time.now(),
                time.now().plus(Duration.ofHours(24)),
                State.PENDING,
                null,
                null,
                Map.of(),
                null,
                false));

    time.advance(Duration.ofMinutes(10));
    approvals.approve(id, "ada");

    assertThat(approvals.pending()).isEmpty();
    assertThat(shop.refund("a", 500)).isEqualTo("ok");
    assertThat(approvals.find(id).orElseThrow())
        .extracting(Approval::state, Approval::decidedBy, Approval::decidedAt)
        .containsExactly(State.USED, "ada", time.now());
    MeterRegistry meters = app.get(MeterRegistry.class);
    assertThat(meters.get("agent.approvals").tag("event", "requested").counter().count())
        .isEqualTo(1);
    assertThat(meters.get("agent.approvals.wait").timer().totalTime(TimeUnit.MINUTES))
        .isEqualTo(10);
    assertThat(app.calls("rejected")).isEqualTo(2);
  }

  @Test
  void anApprovalFor500PassesNeither5000NorAnotherOrder() throws Exception {
    String id = asked(() -> shop.refund("a", 500));
    approvals.approve(id, "ada");

    assertThat(asked(() -> shop.refund("a", 5_000))).isNotEqualTo(id);
    assertThat(asked(() -> shop.refund("b", 500))).isNotEqualTo(id);
    shop.refund("a", 500);
    assertThat(shop.ran()).containsExactly("a:500");
  }

  @Test
  void aReplayNeedsNone() throws Exception {
    approvals.approve(asked(() -> shop.refund("a", 500)), "ada");
    shop.refund("a", 500);
    time.advance(Duration.ofDays(2));

    assertThat(shop.refund("a", 500)).isEqualTo("ok");
    assertThat(shop.ran()).hasSize(1);
    assertThat(approvals.pending()).isEmpty();
  }

  @ParameterizedTest
  @EnumSource
  void aSecondRunOfTheBodyNeedsANewApproval(CallStyle style) throws Exception {
    Callable<String> export =
        () ->
            switch (style) {
              case BLOCKING -> shop.export(500);
              case FUTURE -> outcomeOf(shop.exportAsFuture(500));
              case MONO -> outcomeOf(shop.exportAsMono(500).toFuture());
              case FLUX -> outcomeOf(shop.exportAsFlux(500).single().toFuture());
            };
    String first = asked(export::call);
    approvals.approve(first, "ada");
    assertThat(export.call()).isEqualTo("ok");

    String second = asked(export::call);
    assertThatIllegalStateException().isThrownBy(() -> approvals.approve(first, "ada"));
    assertThat(asked(export::call)).isEqualTo(second).isNotEqualTo(first);
    assertThat(shop.ran()).hasSize(1);
    assertThat(approvals.find(first).orElseThrow().decidedBy()).isEqualTo("ada");
  }

  @Test
  void aCallThatWasNotAppliedGivesItBack() throws Exception {
    approvals.approve(asked(() -> shop.refund("a", 500)), "ada");
    approvals.approve(asked(() -> shop.export(500)), "ada");
    failWith(new ConnectException("Connection refused"));
    assertThatThrownBy(() -> shop.refund("a", 500)).isInstanceOf(ConnectException.class);
    assertThatThrownBy(() -> shop.export(500)).isInstanceOf(ConnectException.class);

    shop.outcome(() -> "ok");
    assertThat(List.of(shop.refund("a", 500), shop.export(500))).containsOnly("ok");
  }

  @Test
  void aCallThatMayHaveBeenAppliedUsesItUp() {
    approvals.approve(asked(() -> shop.export(500)), "ada");
    approvals.approve(asked(() -> shop.keyed("a")), "ada");
    failWith(new IOException("reset"));
    assertThatThrownBy(() -> shop.export(500)).isInstanceOf(IOException.class);
    assertThatThrownBy(() -> shop.keyed("a")).isInstanceOf(OutcomeUnknownException.class);

    asked(() -> shop.export(500));
    approvals.deny(asked(() -> shop.keyed("a")), "ada");
    assertThatThrownBy(() -> shop.keyed("a")).isInstanceOf(OutcomeUnknownException.class);
    assertThat(app.outcomes().unknown()).hasSize(1);
  }

  @Test
  void anEffectThatIsFoundNeedsNoSecondApproval() throws Exception {
    approvals.approve(asked(() -> shop.refund("a", 500)), "ada");
    failWith(new IOException("reset"));
    assertThatThrownBy(() -> shop.refund("a", 500)).isInstanceOf(OutcomeUnknownException.class);

    shop.finding(Reconciliation.applied("found"));
    assertThat(shop.refund("a", 500)).isEqualTo("found");
    assertThat(shop.ran()).hasSize(1);
  }

  @Test
  void anEffectThatALaterCallWouldSendAgainDoes() {
    approvals.approve(asked(() -> shop.refund("a", 500)), "ada");
    failWith(new IOException("reset"));
    assertThatThrownBy(() -> shop.refund("a", 500)).isInstanceOf(OutcomeUnknownException.class);

    shop.finding(Reconciliation.notApplied());
    asked(() -> shop.refund("a", 500));
    assertThat(shop.ran()).hasSize(1);
  }

  @Test
  void aDenialRejectsTheCallWhileItHolds() {
    String id = asked(() -> shop.refund("a", 500));
    approvals.deny(id, "bob");

    assertRejected(RejectionReason.DENIED, () -> shop.refund("a", 500));
    assertThatIllegalStateException()
        .isThrownBy(() -> approvals.approve(id, "ada"))
        .withMessageContaining("denied");
    time.advance(Duration.ofHours(24));
    assertThat(asked(() -> shop.refund("a", 500))).isNotEqualTo(id);
    assertThat(shop.ran()).isEmpty();
  }

  @Test
  void requestsAndUnusedApprovalsExpire() {
    String undecided = asked(() -> shop.refund("a", 500));
    String unused = asked(() -> shop.refund("b", 500));
    approvals.approve(unused, "ada");
    time.advance(Duration.ofHours(24));

    assertThat(approvals.pending()).isEmpty();
    assertThatIllegalStateException()
        .isThrownBy(() -> approvals.approve(undecided, "ada"))
        .withMessageContaining("expired");
    assertThat(asked(() -> shop.refund("a", 500))).isNotEqualTo(undecided);
    assertThat(asked(() -> shop.refund("b", 500))).isNotEqualTo(unused);
  }

  @Test
  void withoutAKeyItIsBoundToTheRunAndAskingIsNoRepeat() throws Exception {
    inRun(
        "one",
        () -> {
          for (int i = 0; i < 5; i++) {
            asked(() -> app.resilience().call("export", () -> shop.export(500)));
            asked(() -> shop.export(500));
          }
          approvals.approve(asked(() -> shop.export(500)), "ada");
          asked(() -> inRun("two", () -> shop.export(500)));
          return shop.export(500);
        });
    assertThat(shop.ran()).hasSize(1);
  }

  @Test
  void itIsBoundToTheTenantAndListedByTenantInPages() {
    AtomicReference<String> tenant = new AtomicReference<>("acme");
    start(apps.of(Shop.class).bean(AgentScope.class, tenant::get));
    approvals.approve(asked(() -> shop.export(500)), "ada");
    asked(() -> shop.export(501));
    tenant.set("globex");
    List<String> ids = new ArrayList<>();
    for (int rows : List.of(500, 600, 700)) {
      ids.add(asked(() -> shop.export(rows)));
      time.advance(Duration.ofSeconds(1));
    }

    List<Approval> page = approvals.pending("globex", null, 2);
    assertThat(page).extracting(Approval::id).isEqualTo(ids.subList(0, 2));
    assertThat(approvals.pending("globex", page.get(1), 2))
        .extracting(Approval::id)
        .containsExactly(ids.get(2));
    tenant.set(null);
    assertRejected(RejectionReason.NO_KEY, () -> shop.export(500));
  }

  @Test
  void anIgnoredArgumentIsShownAndBoundAllTheSame() throws Exception {
    String id = asked(() -> shop.mail("ada", "Hello", () -> {}));
    assertThat(approvals.pending().get(0).arguments())
        .isEqualTo(Map.of("to", "ada", "text", "Hello"));
    approvals.approve(id, "ada");

    asked(() -> shop.mail("ada", "You are fired", () -> {}));
    shop.mail("ada", "Hello", () -> {});
    assertThat(shop.ran()).containsExactly("Hello");
  }

  record Line(String sku, BigDecimal price, Optional<TimeUnit> unit, LocalDate day) {}

  @Test
  void argumentsAreShownAsPlainValues() {
    Line line =
        new Line(
            "x", new BigDecimal("19.90"), Optional.of(TimeUnit.DAYS), LocalDate.of(2026, 1, 2));
    asked(() -> shop.place(Map.of("large", true, "$ref", 5_000_000_000L, "lines", List.of(line))));

    assertThat(approvals.pending().get(0).arguments().get("order"))
        .isEqualTo(
            Map.of(
                "large",
                true,
                "$ref",
                5_000_000_000L,
                "lines",
                List.of(
                    Map.of(
                        "sku",
                        "x",
                        "price",
                        new BigDecimal("19.9"),
                        "unit",
                        "DAYS",
                        "day",
                        "2026-01-02"))));
  }

  @Test
  void anExpressionThatCannotSayFalseAsks() {
    asked(() -> shop.place(null));
    asked(() -> shop.place(Map.of()));
    asked(() -> shop.place(Map.of("large", "no")));
    assertThat(shop.ran()).isEmpty();
  }

  @Test
  void argumentsThatCannotBeShownAreRefused() {
    assertRejected(RejectionReason.NO_KEY, () -> shop.place(Map.of("text", "x".repeat(300_000))));
    assertRejected(RejectionReason.NO_KEY, () -> shop.place(Map.of("lines", Stream.empty())));
  }

  @Test
  void aDecisionNeedsARealIdAndAName() {
    String id = asked(() -> shop.export(500));
    for (String wrong : List.of("", "../x", id.substring(0, 44) + "00000000")) {
      assertThatIllegalArgumentException().isThrownBy(() -> approvals.approve(wrong, "ada"));
    }
    assertThatIllegalArgumentException().isThrownBy(() -> approvals.approve(id, " "));
    assertThat(approvals.pending()).hasSize(1);
  }

  @Test
  void anExhaustedChainOfFallbacksHandsOverToAPerson() throws Exception {
    assertThat(shop.price("x")).isEqualTo("ok");
    ConnectException down = new ConnectException("Connection refused");
    failWith(down);

    assertThatThrownBy(() -> shop.price("x")).hasSuppressedException(down);
    approvals.approve(asked(() -> shop.price("x")), "ada");
    assertThat(shop.ran()).doesNotContain("buyData");
    assertThat(shop.price("x")).isEqualTo("bought");

    approvals.deny(asked(() -> shop.price("x")), "ada");
    assertThatThrownBy(() -> shop.price("x")).isSameAs(down);
  }

  @Test
  void anEffectHandsOverWithItsKeyFreeAndStoresWhatThePersonAllowed() throws Exception {
    failWith(new ConnectException("Connection refused"));
    approvals.approve(asked(() -> shop.ship("a")), "ada");
    assertThat(app.outcomes().unknown()).isEmpty();

    assertThat(List.of(shop.ship("a"), shop.ship("a"))).containsOnly("couriered");
    assertThat(shop.ran()).containsOnlyOnce("byCourier");
  }
}
