package dev.agentresilience.springai;

import static dev.agentresilience.springai.ChatApps.toldToModel;
import static dev.agentresilience.testing.ModelReply.text;
import static dev.agentresilience.testing.ModelReply.toolCall;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.catchThrowableOfType;

import dev.agentresilience.AgentTool;
import dev.agentresilience.ApprovalRequiredException;
import dev.agentresilience.Approvals;
import dev.agentresilience.Effect;
import dev.agentresilience.Reconciliation;
import dev.agentresilience.ToolCall;
import dev.agentresilience.TransientToolException;
import dev.agentresilience.testing.App;
import dev.agentresilience.testing.Apps;
import dev.agentresilience.testing.ModelProvider;
import dev.agentresilience.tool.MistakesException;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.ai.chat.model.ChatModel;
import org.springframework.ai.chat.prompt.Prompt;
import org.springframework.ai.model.tool.ToolCallingManager;
import org.springframework.ai.openai.OpenAiChatOptions;
import org.springframework.ai.tool.ToolCallback;
import org.springframework.ai.tool.annotation.Tool;
import org.springframework.ai.tool.function.FunctionToolCallback;
import org.springframework.stereotype.Component;

class ListedToolTest {
  private static final String ORDER = "{\"order\":{\"id\":7},\"cents\":500,\"memo\":\"a\"}";
  private static final String[] ONCE = {
    "tools.charge_card.effect=once",
    "tools.charge_card.key=#order.id",
    "tools.charge_card.ignore-arguments=memo"
  };

  @RegisterExtension final Apps apps = new Apps();
  @AutoClose private final ModelProvider provider = new ModelProvider();
  private final List<Charge> arrived = new ArrayList<>();

  record Order(long id) {}

  record Charge(Order order, long cents, String memo) {}

  record Receipt(String found) {}

  @Component("ledger")
  static class Ledger {
    Reconciliation<Receipt> byNames(long cents, Order order) {
      return Reconciliation.applied(new Receipt(order.id() + "/" + cents));
    }

    Reconciliation<Receipt> byOneName(Order order) {
      return byNames(500, order);
    }

    Reconciliation<Receipt> byRecord(Charge charge) {
      return byNames(charge.cents(), charge.order());
    }

    Reconciliation<String> byMap(Map<String, Object> all) {
      return Reconciliation.applied("{\"found\":\"7/" + all.get("cents") + "\"}");
    }

    Reconciliation<Receipt> byText(String json) {
      return json.equals(ORDER) ? byNames(500, new Order(7)) : Reconciliation.unknown();
    }

    @Tool(name = "refund")
    @AgentTool(name = "other", effect = Effect.NONE)
    public void annotated() {}
  }

  private App app(String... settings) {
    return apps.of(ChatApps.class, Ledger.class)
        .properties(provider.properties())
        .settings("defaults.retry.initial-delay=1ms")
        .settings(settings);
  }

  /** A new one each time, as an MCP client's provider makes them. */
  private ToolCallback callback(Function<Charge, Object> body) {
    return FunctionToolCallback.<Charge, Object>builder(
            "charge_card",
            (Charge charge) -> {
              arrived.add(charge);
              return body.apply(charge);
            })
        .inputType(Charge.class)
        .build();
  }

  private List<String> converse(App app, Function<Charge, Object> body, String... calls) {
    for (String arguments : calls) {
      provider.answer(toolCall("charge_card", arguments));
    }
    provider.answer(text("Done"));
    ChatApps.client(app).prompt("Go").tools(callback(body)).call().content();
    return toldToModel(provider);
  }

  private Object failsTwice(Charge charge) {
    if (arrived.size() <= 2) {
      throw new TransientToolException("busy");
    }
    return ToolCall.current().attempt();
  }

  @Test
  void aListedToolIsRetriedInItsDomain() {
    App app =
        app("tools.charge-card.effect=none", "tools.charge-card.domain=pay").domain("pay").start();

    assertThat(converse(app, this::failsTwice, ORDER)).containsExactly("3");
    assertThat(app.attempts("transient")).isEqualTo(2);
  }

  @Test
  void anUnlistedToolIsNeverRetried() {
    converse(app().start(), this::failsTwice, ORDER);

    assertThat(arrived).hasSize(1);
  }

  @Test
  void anEffectRunsOnceHoweverTheModelWordsItsRepeat() {
    List<String> told =
        converse(
            app(ONCE).start(),
            charge -> arrived.size(),
            ORDER,
            "{\"memo\":\"b\", \"cents\":500.0, \"extra\":null, \"order\":{\"id\":7}}",
            ORDER.replace("500", "900"),
            "{\"cents\":500}",
            "[1]");

    assertThat(arrived).hasSize(1);
    assertThat(told.get(0)).isEqualTo("1");
    assertThat(told.get(1)).contains("an earlier call").endsWith("\"result\":1}");
    assertThat(told.get(2)).contains("other arguments");
    assertThat(told.subList(3, 5)).allMatch(line -> line.contains("Fix the arguments"));
  }

  @ParameterizedTest
  @ValueSource(strings = {"byNames", "byOneName", "byRecord", "byMap", "byText"})
  void anAmbiguousEffectIsReconciledByABeansMethod(String method) {
    App app = app(ONCE).settings("tools.charge_card.reconcile=ledger." + method).start();

    assertThat(converse(app, this::failsTwice, ORDER)).containsExactly("{\"found\":\"7/500\"}");
    assertThat(arrived).hasSize(1);
  }

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void anApplicationsOwnToolLoopIsGuardedToo(boolean resolvedByName) {
    ToolCallback callback = callback(charge -> "paid");
    App app =
        app(ONCE)
            .bean(ToolCallback.class, callback)
            .properties("spring.ai.tools.resolution.fallback.enabled=true")
            .start();
    provider.always(toolCall("charge_card", ORDER));
    Prompt prompt =
        new Prompt(
            "Go",
            OpenAiChatOptions.builder()
                .model("gpt")
                .toolCallbacks(resolvedByName ? List.of() : List.of(callback))
                .build());

    for (int round = 0; round < 2; round++) {
      app.get(ToolCallingManager.class)
          .executeToolCalls(prompt, app.get(ChatModel.class).call(prompt));
    }

    assertThat(arrived).hasSize(1);
    assertThat(app.calls("replayed")).isEqualTo(1);
  }

  @Test
  void aWholeNumberIsOneKeyHoweverItIsWritten() {
    converse(
        app(ONCE).start(),
        charge -> "paid",
        ORDER.replace("7", "700"),
        ORDER.replace("7", "700.0"),
        ORDER.replace("7", "7e2"));

    assertThat(arrived).hasSize(1);
  }

  @Test
  void aCallThatNeedsApprovalWaitsForItAndTheModelIsToldSo() {
    App app = app(ONCE).settings("tools.charge_card.approve-when=#cents > 100").start();
    Approvals approvals = app.get(Approvals.class);

    assertThat(converse(app, charge -> "paid", ORDER, ORDER))
        .hasSize(2)
        .allMatch(line -> line.contains("waits for a person's approval"));
    assertThat(arrived).isEmpty();
    assertThat(approvals.pending())
        .singleElement()
        .satisfies(request -> assertThat(request.arguments()).containsKeys("cents", "memo"));

    approvals.approve(approvals.pending().get(0).id(), "ann");
    String small = ORDER.replace("7", "8").replace("500", "50");

    assertThat(converse(app, charge -> "paid", ORDER, small)).containsOnly("\"paid\"");
    assertThat(arrived).hasSize(2);
  }

  @Test
  void anArgumentOfAnotherTypeDoesNotSlipPastTheRule() {
    App app = app(ONCE).settings("tools.charge_card.approve-when=#order.id == 7").start();

    converse(app, charge -> "paid", ORDER.replace("7", "\"7\""));

    assertThat(arrived).isEmpty();
    assertThat(app.get(Approvals.class).pending()).hasSize(1);
  }

  @Test
  void aModelThatKeepsAskingForAnApprovalIsStopped() {
    App app = app("tools.charge_card.effect=none", "tools.charge_card.approve-when=true").start();

    assertThatThrownBy(() -> converse(app, charge -> "paid", ORDER, ORDER, ORDER, ORDER))
        .isInstanceOf(ApprovalRequiredException.class);
    assertThat(provider.requests()).hasSize(3);
  }

  @Test
  void aNameThatTheToolsSchemaLacksEndsTheCallBeforeTheToolRuns() {
    App app = app("tools.charge_card.effect=once", "tools.charge_card.key=#orderId").start();

    assertThatThrownBy(() -> converse(app, charge -> "paid", ORDER))
        .hasMessageContaining("key uses orderId, which is no argument of the tool")
        .hasMessageContaining("cents, memo, order");
    assertThat(arrived).isEmpty();
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          pay.key=#id                                          | tools.pay.effect: It is missing
          pay.effect=twice;pay.key=#id                         | "twice"
          pay.effect=once                                      | it has no key
          pay.effect=once;pay.key=id                           | uses id, which is no parameter
          pay.effect=once;pay.key='#id'                        | names no argument
          pay.effect=once;pay.key=#id +                        | is not valid SpEL
          pay.effect=none;pay.key=#id                          | no meaning with the effect none
          pay.effect=none;pay.domain=nowhere                   | The domain 'nowhere' is not configured
          pay.effect=none;pay.domian=x                         | Did you mean agent.resilience.tools.pay.domain?
          pay.effect=none;pay.approve-when=                    | In YAML an expression without quotes is a comment
          pay.effect=once;pay.key=#id;pay.reconcile=find       | names no bean
          pay.effect=once;pay.key=#id;pay.reconcile=ledger.no  | names 0 methods
          refund.effect=none                                   | A method with @AgentTool has this name too
          """)
  void aMistakeFailsStartUpOnce(String settings, String message) {
    App app =
        apps.of(Ledger.class).settings(("tools." + settings.replace(";", ";tools.")).split(";"));

    MistakesException failed = catchThrowableOfType(MistakesException.class, app::start);

    assertThat(failed).hasMessageContaining(message);
    assertThat(failed.mistakes()).hasSize(1);
  }
}
