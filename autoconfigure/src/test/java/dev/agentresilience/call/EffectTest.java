package dev.agentresilience.call;

import static dev.agentresilience.testing.Payments.RECEIPT;
import static dev.agentresilience.testing.Rejected.assertRejected;
import static dev.agentresilience.testing.Script.http;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.catchThrowable;

import dev.agentresilience.AgentRun;
import dev.agentresilience.AgentScope;
import dev.agentresilience.AgentTool;
import dev.agentresilience.Effect;
import dev.agentresilience.IdempotencyConflictException;
import dev.agentresilience.OutcomeUnknownException;
import dev.agentresilience.Outcomes;
import dev.agentresilience.Reconciliation;
import dev.agentresilience.RejectionReason;
import dev.agentresilience.ResultUnavailableException;
import dev.agentresilience.ToolCall;
import dev.agentresilience.TransientToolException;
import dev.agentresilience.UnknownOutcome;
import dev.agentresilience.testing.App;
import dev.agentresilience.testing.Apps;
import dev.agentresilience.testing.CallStyle;
import dev.agentresilience.testing.Payments;
import dev.agentresilience.testing.Payments.Receipt;
import dev.agentresilience.testing.Script;
import dev.agentresilience.testing.SkippingTime;
import java.io.IOException;
import java.lang.annotation.Retention;
import java.lang.annotation.RetentionPolicy;
import java.math.BigDecimal;
import java.net.ConnectException;
import java.time.Duration;
import java.util.HashSet;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.UUID;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicReference;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.MethodSource;
import org.springframework.beans.factory.config.CustomScopeConfigurer;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Scope;
import org.springframework.http.ResponseEntity;
import org.springframework.mock.web.MockHttpServletRequest;
import org.springframework.web.context.request.RequestContextHolder;
import org.springframework.web.context.request.RequestScope;
import org.springframework.web.context.request.ServletRequestAttributes;
import reactor.core.publisher.Mono;

/** The rows of the table of side effects that need no second thread. */
class EffectTest {
  @Retention(RetentionPolicy.RUNTIME)
  @ParameterizedTest
  @EnumSource(
      value = CallStyle.class,
      names = {"BLOCKING", "FUTURE", "MONO"})
  @interface InEachStyle {}

  @RegisterExtension final Apps apps = new Apps();
  private final SkippingTime time = new SkippingTime();
  private App app;
  private Payments payments;

  private void start(String... keys) {
    app =
        apps.of(Payments.class)
            .time(time)
            // Days pass here, which would be days of polls.
            .settings("scheduler.enabled=false")
            .domain("payments", "rate-limit.max-cooldown=0")
            .domain("payments", keys)
            .domain("inner")
            .start();
    payments = app.get(Payments.class);
  }

  private Receipt charge(CallStyle style) throws Exception {
    return Payments.charge(style, payments, "o-1");
  }

  private static OutcomeUnknownException assertUnknown(Callable<?> call) {
    Throwable thrown = catchThrowable(call::call);
    assertThat(thrown).isInstanceOf(OutcomeUnknownException.class);
    return (OutcomeUnknownException) thrown;
  }

  @InEachStyle
  void aSuccessIsReplayedUntilItsRetentionEnds(CallStyle style) throws Exception {
    start();
    Script body = payments.body(Script.of(RECEIPT));
    assertThat(charge(style)).isSameAs(RECEIPT);
    time.advance(Duration.ofDays(6));
    assertThat(charge(style)).isEqualTo(RECEIPT);
    assertThat(body.runs()).isEqualTo(1);
    assertThat(app.calls("replayed")).isEqualTo(1);

    time.advance(Duration.ofDays(2));
    charge(style);
    assertThat(body.runs()).isEqualTo(2);
  }

  @InEachStyle
  void whatIsNotAppliedIsRetriedAndFreesTheKey(CallStyle style) throws Exception {
    start();
    Exception refused = http(400);
    Script body =
        payments.body(
            Script.of(new ConnectException("Connection refused"), http(429), refused, RECEIPT));

    assertThatThrownBy(() -> charge(style)).isSameAs(refused);
    assertThat(body.runs()).isEqualTo(3);
    assertThat(app.outcomes().unknown()).isEmpty();
    assertThat(charge(style)).isEqualTo(RECEIPT);
  }

  static Stream<Exception> ambiguous() {
    return Stream.of(
        http(500),
        http(408),
        http(409),
        http(503, "x-should-retry", "true"),
        new IOException(),
        new TransientToolException("again"),
        new IllegalStateException());
  }

  @ParameterizedTest
  @MethodSource("ambiguous")
  void anAmbiguousOnceCallIsNeverRunAgain(Exception failure) {
    start();
    Script body = payments.body(Script.of(failure, RECEIPT));

    OutcomeUnknownException unknown = assertUnknown(() -> payments.blind("o-1", ""));
    time.advance(Duration.ofDays(30));
    assertUnknown(() -> payments.blind("o-1", ""));

    assertThat(unknown).hasCause(failure);
    assertThat(body.runs()).isEqualTo(1);
    assertThat(app.outcomes().unknown())
        .singleElement()
        .satisfies(
            listed -> {
              assertThat(listed.id()).isEqualTo(unknown.outcomeId());
              assertThat(listed.tool()).isEqualTo("blind");
              assertThat(listed.key()).isEqualTo("order-o-1");
            });
    assertThat(app.calls("unknown")).isEqualTo(2);
  }

  @Test
  void aHeaderNeverMakesARefusedOnceCallRepeat() {
    start();
    Script body = payments.body(Script.of(http(400, "x-should-retry", "true"), RECEIPT));
    assertThatThrownBy(() -> payments.once("o-1", 1)).hasMessage("HTTP 400");
    assertThat(body.runs()).isEqualTo(1);
  }

  @Test
  void notAppliedOnFreesTheKeyAlsoForOtherArguments() throws Exception {
    start();
    payments.body(Script.of(new Payments.Declined(), RECEIPT));
    assertThatThrownBy(() -> payments.once("o-1", 1)).isInstanceOf(Payments.Declined.class);
    assertThat(payments.once("o-1", 2)).isEqualTo(RECEIPT);
  }

  @Test
  void aRefusalOutOfANestedToolProvesNothing() {
    start();
    payments.body(() -> app.resilience().call("inner", Script.of(http(400))));
    assertUnknown(() -> payments.once("o-1", 1));
  }

  @InEachStyle
  void appliedIsBelievedAtOnceAndStored(CallStyle style) throws Exception {
    start();
    Script body = payments.body(Script.outage());
    Script lookUp = payments.lookUp(Script.of(Reconciliation.applied(RECEIPT)));

    assertThat(charge(style)).isEqualTo(RECEIPT);
    assertThat(charge(style)).isEqualTo(RECEIPT);

    assertThat(body.runs()).isEqualTo(1);
    assertThat(lookUp.runs()).isEqualTo(1);
    assertThat(time.sleeps()).isEmpty();
  }

  @InEachStyle
  void notAppliedIsBelievedOnlyAfterSettle(CallStyle style) throws Exception {
    start();
    List<Long> lookedUpAt = new CopyOnWriteArrayList<>();
    Script body = payments.body(Script.of(new IOException(), RECEIPT));
    payments.lookUp(
        () -> {
          lookedUpAt.add(TimeUnit.NANOSECONDS.toSeconds(time.nanos()));
          return Reconciliation.notApplied();
        });

    assertThat(charge(style)).isEqualTo(RECEIPT);
    assertThat(lookedUpAt).containsExactly(0L, 30L);
    assertThat(body.runs()).isEqualTo(2);
  }

  @Test
  void anEffectThatArrivesLateIsFoundByTheSecondLookUp() throws Exception {
    start();
    Script body = payments.body(Script.outage());
    payments.lookUp(Script.of(Reconciliation.notApplied(), Reconciliation.applied(RECEIPT)));
    assertThat(payments.once("o-1", 1)).isEqualTo(RECEIPT);
    assertThat(body.runs()).isEqualTo(1);
  }

  @Test
  void aSlowLookUpCountsFromItsBeginning() throws Exception {
    start("timeout.attempt=50s");
    Script body = payments.body(Script.outage());
    payments.lookUp(
        Script.of(
            (Callable<Object>)
                () -> {
                  time.advance(Duration.ofSeconds(40));
                  return Reconciliation.notApplied();
                },
            Reconciliation.applied(RECEIPT)));
    assertThat(payments.once("o-1", 1)).isEqualTo(RECEIPT);
    assertThat(body.runs()).isEqualTo(1);
  }

  @InEachStyle
  void withoutTimeToSettleALaterCallDecides(CallStyle style) throws Exception {
    start("timeout.total=20s");
    Script body = payments.body(Script.of(new IOException(), RECEIPT));
    payments.lookUp(Reconciliation::notApplied);

    assertUnknown(() -> charge(style));
    assertUnknown(() -> charge(style));
    assertThat(body.runs()).isEqualTo(1);

    time.advance(Duration.ofSeconds(31));
    assertThat(charge(style)).isEqualTo(RECEIPT);
    assertThat(app.outcomes().unknown()).isEmpty();
  }

  @InEachStyle
  void aLookUpThatFailsLeavesItUnknown(CallStyle style) {
    start();
    payments.body(Script.outage());
    Exception broken = new IllegalStateException();
    payments.lookUp(Script.of(broken));
    assertThat(assertUnknown(() -> charge(style)).getSuppressed()).containsExactly(broken);
  }

  @Test
  void keyedIsRetriedWithOneKeyThatFitsAHeader() throws Exception {
    start();
    Set<String> keys = new HashSet<>();
    payments.body(
        () -> {
          keys.add(ToolCall.current().idempotencyKey());
          if (ToolCall.current().attempt() < 3) {
            throw new IOException();
          }
          return RECEIPT;
        });

    assertThat(payments.keyed("line\r\nbreak \u0000 \uD800 ü".repeat(5_000))).isEqualTo(RECEIPT);
    assertThat(keys)
        .singleElement()
        .satisfies(key -> assertThat(UUID.fromString(key)).hasToString(key));
  }

  @Test
  void ambiguityOutlastsALaterRefusal() {
    start();
    payments.body(Script.of(new IOException(), http(401)));
    assertUnknown(() -> payments.keyed("o-1"));
    assertUnknown(() -> payments.keyed("o-1"));
    assertThat(app.outcomes().unknown()).hasSize(1);
  }

  @Test
  void keyedRunsAgainOnlyWithinTheRemoteWindow() throws Exception {
    start("retry.max-attempts=1");
    Script body = payments.body(Script.of(new IOException(), new IOException(), RECEIPT));
    assertUnknown(() -> payments.keyed("early"));
    assertUnknown(() -> payments.keyed("late"));

    time.advance(Duration.ofHours(23));
    assertThat(payments.keyed("early")).isEqualTo(RECEIPT);
    time.advance(Duration.ofHours(2));
    assertUnknown(() -> payments.keyed("late"));
    assertThat(body.runs()).isEqualTo(3);
  }

  @Test
  void keyedIsNotRetriedOnceTheWindowHasClosedDuringTheBackoff() {
    start("idempotency.remote-window=5s", "retry.initial-delay=6s", "retry.max-delay=6s");
    Script body = payments.body(Script.outage());
    assertUnknown(() -> payments.keyed("o-1"));
    assertThat(body.runs()).isEqualTo(1);
  }

  @Test
  void otherArgumentsConflictUnlessTheyAreIgnored() throws Exception {
    start();
    Script body = payments.body(Script.of(RECEIPT, "done"));
    payments.once("o-1", 1);
    assertThatThrownBy(() -> payments.once("o-1", 2))
        .isInstanceOf(IdempotencyConflictException.class)
        .hasMessageNotContaining("o-1");
    payments.blind("o-1", "please");
    assertThat(payments.blind("o-1", "now")).isEqualTo("done");
    assertThat(body.runs()).isEqualTo(2);
  }

  @Test
  void aMissingKeyOrPartOfOneIsRejected() {
    start();
    Script body = payments.body(Script.of(RECEIPT));
    assertRejected(RejectionReason.NO_KEY, () -> payments.once(null, 1));
    assertRejected(RejectionReason.NO_KEY, () -> payments.once(" ", 1));
    assertRejected(RejectionReason.NO_KEY, () -> payments.blind(null, ""));
    assertRejected(RejectionReason.NO_KEY, () -> payments.notify(Map.of()));
    assertThat(body.runs()).isZero();
  }

  @Test
  void withoutAKeyIdenticalCallsOfARunAreOneEffect() throws Exception {
    start();
    Script body = payments.body(Script.of("sent"));
    for (String id : List.of("run-1", "run-1", "run-2")) {
      try (AgentRun ignored = app.resilience().openRun(id)) {
        payments.notify(Map.of("to", new LinkedHashSet<>(List.of("a", "b"))));
        payments.notify(new TreeMap<>(Map.of("to", new LinkedHashSet<>(List.of("b", "a")))));
        payments.notify(Map.of("to", Set.of("c")));
      }
    }
    assertThat(body.runs()).isEqualTo(4);
  }

  @Test
  void aResultThatCannotBeStoredNeverCausesASecondRun() throws Exception {
    start("idempotency.max-result-size=1KB");
    Receipt large = new Receipt("x".repeat(2_000), BigDecimal.ONE);
    Object opaque = new Object();
    Script body = payments.body(Script.of(large, opaque));
    assertThat(payments.once("o-1", 1)).isSameAs(large);
    assertThat(payments.blind("o-1", "")).isSameAs(opaque);

    payments.lookUp(Reconciliation::notApplied);
    assertThatThrownBy(() -> payments.once("o-1", 1))
        .isInstanceOf(ResultUnavailableException.class);
    assertThatThrownBy(() -> payments.blind("o-1", ""))
        .isInstanceOf(ResultUnavailableException.class);
    payments.lookUp(() -> Reconciliation.applied(large));
    assertThat(payments.once("o-1", 1)).isSameAs(large);
    assertThat(body.runs()).isEqualTo(2);
  }

  @InEachStyle
  void anAbsentResultIsReplayedAsAbsent(CallStyle style) throws Exception {
    start();
    Script body = payments.body(Script.doing(() -> null));
    assertThat(charge(style)).isNull();
    assertThat(charge(style)).isNull();
    assertThat(body.runs()).isEqualTo(1);
  }

  @Test
  void aReturnedErrorResponseIsNeverStoredAsASuccess() throws Exception {
    start();
    Object refusal = ResponseEntity.badRequest().build();
    Script body = payments.body(Script.of(refusal, ResponseEntity.status(502).build()));
    assertThat(payments.blind("o-1", "")).isSameAs(refusal);
    assertUnknown(() -> payments.blind("o-1", ""));
    assertThat(body.runs()).isEqualTo(2);
  }

  @Test
  void aFallbacksResultIsStoredAsTheTools() throws Exception {
    start();
    Script body = payments.body(Script.of(http(402), RECEIPT));
    assertThat(payments.onceOrElse("o-1", 1).id()).isEqualTo("stand-in");
    assertThat(payments.onceOrElse("o-1", 1).id()).isEqualTo("stand-in");
    assertThat(body.runs()).isEqualTo(1);
  }

  @Test
  void noFallbackRunsWhileTheOutcomeIsUnknown() {
    start();
    payments.body(Script.outage());
    Script standIn = payments.standIn(Script.of(RECEIPT));
    assertUnknown(() -> payments.onceOrElse("o-1", 1));
    assertUnknown(() -> payments.keyedOrElse("o-1", 1));
    assertThat(standIn.runs()).isZero();
  }

  @Test
  void theNextFallbackRunsOnlyIfTheLastWasNotApplied() throws Exception {
    start();
    payments.body(
        () -> {
          throw http(402);
        });
    payments.standIn(Script.of(http(400), new IOException(), http(400), new IOException()));
    assertThat(payments.onceOrElse("o-1", 1).id()).isEqualTo("last resort");
    assertUnknown(() -> payments.onceOrElse("o-2", 1));
    assertThat(payments.onceOrOtherProvider("o-3", 1).id()).isEqualTo("last resort");
    assertUnknown(() -> payments.onceOrOtherProvider("o-4", 1));
  }

  @Test
  void keyedIsNotRepeatedAfterAnAmbiguousFallback() {
    start();
    Script body = payments.body(Script.of(http(402), RECEIPT));
    payments.standIn(Script.outage());
    assertUnknown(() -> payments.keyedOrElse("o-1", 1));
    assertUnknown(() -> payments.keyedOrElse("o-1", 1));
    assertThat(body.runs()).isEqualTo(1);
  }

  @Test
  void anOperatorSettlesWhatIsUnknown() throws Exception {
    start();
    Script body = payments.body(Script.of(new IOException(), new IOException(), RECEIPT));
    String applied = assertUnknown(() -> payments.once("o-1", 1)).outcomeId();
    String notApplied = assertUnknown(() -> payments.once("o-2", 1)).outcomeId();
    Outcomes outcomes = app.outcomes();

    assertThatThrownBy(() -> outcomes.markApplied(applied, List.of("no receipt"), "ops"))
        .isInstanceOf(IllegalArgumentException.class);
    assertThatThrownBy(() -> outcomes.markApplied(applied, RECEIPT, " "))
        .isInstanceOf(IllegalArgumentException.class);
    assertThatThrownBy(() -> outcomes.markNotApplied("../x", "ops"))
        .isInstanceOf(IllegalArgumentException.class);
    outcomes.markApplied(applied, Map.of("id", "by hand", "amount", "2.00"), "ops");
    outcomes.markNotApplied(notApplied, "ops");

    assertThat(outcomes.unknown()).isEmpty();
    assertThatThrownBy(() -> outcomes.markNotApplied(applied, "ops"))
        .isInstanceOf(IllegalStateException.class);
    assertThat(payments.once("o-1", 1)).isEqualTo(new Receipt("by hand", new BigDecimal("2.00")));
    assertThat(payments.once("o-2", 1)).isEqualTo(RECEIPT);
    assertThat(body.runs()).isEqualTo(3);
  }

  @Test
  void tenantsHaveTheirOwnRecordsAndPages() throws Exception {
    AtomicReference<String> tenant = new AtomicReference<>();
    app =
        apps.of(Payments.class)
            .time(time)
            .bean(AgentScope.class, tenant::get)
            .domain("payments", "breaker.enabled=false")
            .start();
    payments = app.get(Payments.class);
    assertRejected(RejectionReason.NO_KEY, () -> payments.once("o-1", 1));

    Script body = payments.body(Script.outage());
    for (int order = 0; order < 5; order++) {
      for (String name : List.of("a", "b")) {
        tenant.set(name);
        String key = "o-" + order;
        assertUnknown(() -> payments.once(key, 1));
        time.advance(Duration.ofSeconds(1));
      }
    }

    assertThat(body.runs()).isEqualTo(10);
    List<UnknownOutcome> first = app.outcomes().unknown("b", null, 3);
    assertThat(first).extracting(UnknownOutcome::key).containsExactly("o-0", "o-1", "o-2");
    assertThat(app.outcomes().unknown("b", first.get(2), 3))
        .extracting(UnknownOutcome::key)
        .containsExactly("o-3", "o-4");
  }

  @Test
  void notAppliedOnProvesNothingOutOfANestedTool() {
    start();
    payments.body(() -> app.resilience().call("inner", Script.of(new Payments.Declined())));
    assertUnknown(() -> payments.once("o-1", 1));
  }

  static Stream<Object> lazyResults() {
    return Stream.of(Mono.empty(), new CompletableFuture<>(), (Callable<String>) () -> "later");
  }

  @ParameterizedTest
  @MethodSource("lazyResults")
  void aResultWhoseWorkMayNotBeDoneIsNoSuccess(Object lazy) {
    start();
    payments.body(() -> lazy);
    assertUnknown(() -> payments.blind("o-1", ""));
  }

  static class Checkout {
    private final Payments payments;

    Checkout(Payments payments) {
      this.payments = payments;
    }

    @AgentTool(
        effect = Effect.ONCE,
        key = "#order",
        fallback = {"delegate", "elsewhere"})
    public Receipt pay(String order) throws ConnectException {
      throw new ConnectException();
    }

    @AgentTool(effect = Effect.NONE)
    public Receipt delegate(String order) throws Exception {
      return payments.once(order, 1);
    }

    Receipt elsewhere(String order) {
      return RECEIPT;
    }
  }

  @Test
  void doubtUnderAFallbackWithoutAnEffectStopsTheChain() {
    app = apps.of(Payments.class, Checkout.class).time(time).domain("payments").start();
    app.get(Payments.class).body(Script.outage());
    assertThatThrownBy(() -> app.get(Checkout.class).pay("o-1"))
        .isInstanceOf(OutcomeUnknownException.class);
    assertThat(app.outcomes().unknown())
        .extracting(UnknownOutcome::tool)
        .containsExactlyInAnyOrder("pay", "once");
  }

  static class TenantOfRequest {
    @Bean
    static CustomScopeConfigurer scopes() {
      CustomScopeConfigurer scopes = new CustomScopeConfigurer();
      scopes.addScope("request", new RequestScope());
      return scopes;
    }

    @Bean
    @Scope("request")
    AgentScope tenant() {
      String tenant = RequestContextHolder.currentRequestAttributes().getSessionId();
      return () -> tenant;
    }
  }

  @Test
  void aTenantBeanThatLivesForOneRequestKeepsTenantsApart() throws Exception {
    app = apps.of(Payments.class, TenantOfRequest.class).domain("payments").start();
    payments = app.get(Payments.class);
    Script body = payments.body(Script.of(RECEIPT));
    for (int tenant = 0; tenant < 2; tenant++) {
      RequestContextHolder.setRequestAttributes(
          new ServletRequestAttributes(new MockHttpServletRequest()));
      try {
        payments.once("o-1", 1);
        payments.once("o-1", 1);
      } finally {
        RequestContextHolder.resetRequestAttributes();
      }
    }
    assertRejected(RejectionReason.NO_KEY, () -> payments.once("o-1", 1));
    assertThat(body.runs()).isEqualTo(2);
  }
}
