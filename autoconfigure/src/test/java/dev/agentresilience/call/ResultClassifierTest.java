package dev.agentresilience.call;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.agentresilience.Failure;
import dev.agentresilience.OutcomeUnknownException;
import dev.agentresilience.Reconciliation;
import dev.agentresilience.ResultClassifier;
import dev.agentresilience.testing.App;
import dev.agentresilience.testing.CallStyle;
import dev.agentresilience.testing.Payments;
import dev.agentresilience.testing.Payments.Receipt;
import dev.agentresilience.testing.Script;
import dev.agentresilience.testing.Tools;
import java.math.BigDecimal;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.ai.tool.annotation.Tool;
import org.springframework.boot.test.system.CapturedOutput;
import org.springframework.boot.test.system.OutputCaptureExtension;
import org.springframework.context.annotation.Bean;
import org.springframework.core.annotation.Order;
import org.springframework.http.ResponseEntity;
import reactor.core.publisher.Mono;

class ResultClassifierTest {
  private static final Receipt BUSY = new Receipt("busy", BigDecimal.ZERO);
  private static final Receipt DECLINED = new Receipt("declined", BigDecimal.ZERO);
  private static final Receipt LOST = new Receipt("lost", BigDecimal.ZERO);
  private static final Receipt ODD = new Receipt("odd", BigDecimal.ZERO);
  private static final List<Object> shown = new CopyOnWriteArrayList<>();

  private static App app;
  private static Tools tools;
  private static Payments payments;

  static class Classifiers {
    @Bean
    @Order(2)
    ResultClassifier receipts() {
      return result ->
          switch (result instanceof Receipt receipt ? receipt.id() : "") {
            case "busy" -> Failure.throttled(Duration.ofMillis(1)).notApplied();
            case "declined", "odd" -> Failure.permanent().notApplied();
            case "lost" -> Failure.temporary();
            default -> null;
          };
    }

    @Bean
    @Order(1)
    ResultClassifier earlier() {
      return result -> {
        shown.add(result);
        if (result instanceof Receipt receipt && receipt.id().startsWith("odd")) {
          throw new IllegalStateException("secret " + result);
        }
        return ResponseEntity.status(404).build().equals(result) ? Failure.temporary() : null;
      };
    }
  }

  public static class Listed {
    static Script body = Script.of("unset");

    @Tool
    public Receipt refund(String order) throws Exception {
      return (Receipt) body.call();
    }

    @Tool
    public Object ship(String order) throws Exception {
      return body.call();
    }

    @Tool
    public Object fetch() throws Exception {
      return body.call();
    }
  }

  @BeforeAll
  static void start() {
    app =
        App.of(Tools.class, Payments.class, Listed.class, Classifiers.class)
            .domain("service")
            .domain("payments")
            .settings(
                "defaults.retry.initial-delay=1ms",
                "defaults.retry.max-attempts=3",
                "defaults.breaker.enabled=false",
                "defaults.retry.budget.enabled=false",
                "tools.refund.effect=once",
                "tools.refund.key=#order",
                "tools.ship.effect=once",
                "tools.ship.key=#order",
                "tools.fetch.effect=none")
            .start();
    tools = app.get(Tools.class);
    payments = app.get(Payments.class);
  }

  @AfterAll
  static void stop() {
    app.close();
  }

  @BeforeEach
  void forget() {
    shown.clear();
    payments.lookUp(Reconciliation::unknown);
  }

  @ParameterizedTest
  @EnumSource(names = {"BLOCKING", "FUTURE", "MONO"})
  void aFailureIsRetriedThenGivenToAFallbackAndElseReturnedAsItIs(CallStyle style)
      throws Exception {
    assertThat(style.call(tools, Script.of(BUSY, LOST, "fine"))).isEqualTo("fine");
    assertThat(style.callWithFallbacks(tools, Script.of(LOST), why -> BUSY, why -> "second"))
        .isEqualTo("second");

    long failures = app.calls("failure");
    Script outage = Script.of(LOST);
    assertThat(style.call(tools, outage)).isSameAs(LOST);
    assertThat(outage.runs()).isEqualTo(3);
    assertThat(app.calls("failure")).isEqualTo(failures + 1);
  }

  @ParameterizedTest
  @EnumSource(names = {"BLOCKING", "FUTURE", "MONO"})
  void aRefusalOfAnEffectIsReturnedAndNotStored(CallStyle style) throws Exception {
    Script body = payments.body(Script.of(DECLINED, BUSY, Payments.RECEIPT));

    assertThat(Payments.charge(style, payments, "refused " + style)).isSameAs(DECLINED);
    assertThat(Payments.charge(style, payments, "refused " + style)).isEqualTo(Payments.RECEIPT);
    assertThat(Payments.charge(style, payments, "refused " + style)).isEqualTo(Payments.RECEIPT);
    assertThat(body.runs()).isEqualTo(3);
  }

  @Test
  void withoutProofAnEffectIsNotRunAgain() {
    Script body = payments.body(Script.of(LOST));

    for (int call = 0; call < 2; call++) {
      assertThatThrownBy(() -> payments.once("lost", 1))
          .isInstanceOf(OutcomeUnknownException.class);
    }
    assertThat(body.runs()).isEqualTo(1);
    assertThat(shown).as("what the reconcile method says is no result").containsExactly(LOST);
  }

  @Test
  void aFailureThatANestedCallHasSpentIsNotRetriedAgain() throws Exception {
    Listed.body = Script.of(LOST);

    assertThat(tools.blocking(app.get(Listed.class)::fetch)).isSameAs(LOST);
    assertThat(Listed.body.runs()).isEqualTo(3);
  }

  @Test
  void aListedMethodsOwnValueIsRead() throws Exception {
    Listed listed = app.get(Listed.class);
    Listed.body = Script.of(DECLINED, BUSY, Payments.RECEIPT);

    assertThat(listed.refund("1")).isSameAs(DECLINED);
    assertThat(listed.refund("1")).isEqualTo(Payments.RECEIPT);
    assertThat(listed.refund("1")).isEqualTo(Payments.RECEIPT);
    assertThat(Listed.body.runs()).isEqualTo(3);

    Listed.body = Script.of(ResponseEntity.status(503).build(), "fine");
    assertThat(listed.fetch()).isEqualTo("fine");
  }

  @Test
  void classifiersComeBeforeTheBuiltInRulesWhichStillReadTheRest() throws Exception {
    Script body =
        Script.of(ResponseEntity.status(404).build(), ResponseEntity.status(503).build(), null);

    assertThat(tools.blocking(body)).isNull();
    assertThat(body.runs()).isEqualTo(3);
    assertThat(shown).hasSize(2);
  }

  @Test
  @ExtendWith(OutputCaptureExtension.class)
  void oneThatThrowsMakesAPermanentFailureAndItsMessageIsNotLogged(CapturedOutput log)
      throws Exception {
    long failures = app.attempts("permanent");

    assertThat(tools.blocking(Script.of(ODD))).isSameAs(ODD);

    assertThat(app.attempts("permanent")).isEqualTo(failures + 1);
    assertThat(log)
        .contains("counts as failed because the ResultClassifier")
        .doesNotContain("secret");
  }

  @ParameterizedTest
  @ValueSource(strings = {"odd", "odd and known to no other"})
  void oneThatThrowsLeavesAnEffectUnknownUntilThereIsEvidence(String id) throws Exception {
    Script body = payments.body(Script.of(new Receipt(id, BigDecimal.ZERO)));

    for (int call = 0; call < 2; call++) {
      assertThatThrownBy(() -> payments.once(id, 1)).isInstanceOf(OutcomeUnknownException.class);
    }
    payments.lookUp(() -> Reconciliation.applied(Payments.RECEIPT));

    assertThat(payments.once(id, 1)).isEqualTo(Payments.RECEIPT);
    assertThat(body.runs()).isEqualTo(1);
  }

  @Test
  void aListedEffectWhoseWorkMayNotBeDoneIsNoSuccess() {
    Listed.body = Script.doing(Mono::empty);

    assertThatThrownBy(() -> app.get(Listed.class).ship("1"))
        .isInstanceOf(OutcomeUnknownException.class);
  }
}
