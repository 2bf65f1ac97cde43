package dev.agentresilience.springai;

import static dev.agentresilience.springai.ChatApps.client;
import static dev.agentresilience.testing.ModelReply.toolCall;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.springframework.test.util.ReflectionTestUtils.invokeMethod;

import dev.agentresilience.AgentRun;
import dev.agentresilience.AgentTool;
import dev.agentresilience.ApprovalRequiredException;
import dev.agentresilience.Approvals;
import dev.agentresilience.Effect;
import dev.agentresilience.testing.App;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledIf;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.springframework.ai.chat.client.ChatClient;
import org.springframework.ai.chat.model.ChatModel;
import org.springframework.ai.chat.model.ChatResponse;
import org.springframework.ai.chat.prompt.Prompt;
import org.springframework.ai.model.tool.ToolCallingChatOptions;
import org.springframework.ai.model.tool.ToolCallingManager;
import org.springframework.ai.model.tool.ToolExecutionResult;
import org.springframework.ai.support.ToolCallbacks;
import org.springframework.ai.tool.ToolCallback;
import org.springframework.ai.tool.annotation.Tool;
import org.springframework.ai.tool.function.FunctionToolCallback;
import org.springframework.ai.tool.metadata.ToolMetadata;
import org.springframework.beans.BeanUtils;

/** Spring AI 2.1's own confirmation of tool calls, which is reached by name from 2.0. */
@EnabledIf("dev.agentresilience.springai.ModelApps#isSpringAi21")
class ToolConfirmationTest {
  private static final String PACKAGE = "org.springframework.ai.model.tool.";
  private static final String AWAITING = "spring.ai.tool-calls-awaiting-decision";
  private static final String ORDER = "{\"order\":\"o-1\"}";

  @RegisterExtension final ModelApps apps = new ModelApps();

  static class Bank {
    private final List<String> refunds = new ArrayList<>();

    @Tool(description = "Refunds an order")
    @AgentTool(
        domain = "bank",
        effect = Effect.ONCE,
        key = "#order",
        approveWhen = "#order == 'large'")
    public String refund(String order) {
      refunds.add(order);
      return "refunded";
    }

    public List<String> refunds() {
      return refunds;
    }
  }

  record Order(String order) {}

  @Test
  void aListedToolWaitsForItsDecisionAndThenRunsUnderItsGuard() throws Exception {
    App app =
        apps.of("openai", Bank.class)
            .properties("spring.ai.tools.confirmation.tools=refund")
            .domain("bank", "retry.initial-delay=1ms")
            .start();
    Bank bank = app.get(Bank.class);
    apps.provider.answer(toolCall("refund", ORDER));

    ChatResponse paused = client(app).prompt("Refund").tools(bank).call().chatResponse();

    List<String> awaiting = paused.getMetadata().get(AWAITING);
    assertThat(awaiting).hasSize(1);
    assertThat(decide(app, paused, "deny").conversationHistory()).asString().contains("not allow");
    assertThat(bank.refunds()).isEmpty();
    assertThat(decide(app, paused, "allow").conversationHistory()).asString().contains("refunded");
    assertThat(decide(app, paused, "allow").conversationHistory()).asString().contains("refunded");
    assertThat(bank.refunds()).containsExactly("o-1");
  }

  @Test
  void aCallThatIsConfirmedStillNeedsItsApproval() throws Exception {
    App app =
        apps.of("openai", Bank.class)
            .properties("spring.ai.tools.confirmation.tools=refund")
            .domain("bank")
            .start();
    Bank bank = app.get(Bank.class);
    Approvals approvals = app.get(Approvals.class);
    apps.provider.answer(toolCall("refund", "{\"order\":\"large\"}"));

    try (AgentRun ignored = app.resilience().openDurableRun("request-1")) {
      ChatResponse paused = client(app).prompt("Refund").tools(bank).call().chatResponse();
      assertThat(approvals.pending()).isEmpty();
      assertThatThrownBy(() -> decide(app, paused, "allow"))
          .hasCauseInstanceOf(ApprovalRequiredException.class);
      assertThat(bank.refunds()).isEmpty();
      approvals.approve(approvals.pending().get(0).id(), "ada");
      decide(app, paused, "allow");
    }

    assertThat(bank.refunds()).containsExactly("large");
  }

  @Test
  void aToolThatAsksForConfirmationItselfWaitsOnEveryKindOfClient() {
    App app = apps.of("openai").start();
    List<Order> refunds = new ArrayList<>();
    var metadata = ToolMetadata.builder();
    invokeMethod(metadata, "requiresConfirmation", true);
    ToolCallback refund =
        FunctionToolCallback.<Order, Boolean>builder("refund", order -> refunds.add(order))
            .inputType(Order.class)
            .toolMetadata(metadata.build())
            .build();
    apps.provider.always(toolCall("refund", ORDER));

    for (ChatClient client : List.of(client(app), ChatClient.create(app.get(ChatModel.class)))) {
      assertThat(
              List.of(
                  client.prompt("Refund").tools(refund).call().chatResponse(),
                  client.prompt("Refund").tools(refund).stream().chatResponse().blockLast()))
          .allMatch(paused -> paused.getMetadata().containsKey(AWAITING));
    }
    assertThat(refunds).isEmpty();
  }

  private static ToolExecutionResult decide(App app, ChatResponse paused, String verdict)
      throws Exception {
    List<String> awaiting = paused.getMetadata().get(AWAITING);
    Object decision =
        invokeMethod(Class.forName(PACKAGE + "ToolCallDecision"), verdict, awaiting.get(0));
    Object decisions =
        BeanUtils.instantiateClass(
            Class.forName(PACKAGE + "ToolCallDecisions").getConstructor(List.class),
            List.of(decision));
    Prompt prompt =
        new Prompt(
            "Refund",
            ToolCallingChatOptions.builder()
                .toolCallbacks(ToolCallbacks.from(app.get(Bank.class)))
                .build());
    return (ToolExecutionResult)
        ToolCallingManager.class
            .getMethod("executeToolCalls", Prompt.class, ChatResponse.class, decisions.getClass())
            .invoke(app.get(ToolCallingManager.class), prompt, paused, decisions);
  }
}
