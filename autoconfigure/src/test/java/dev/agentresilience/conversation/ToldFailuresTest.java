package dev.agentresilience.conversation;

import static dev.agentresilience.conversation.Desk.assertEnded;
import static dev.agentresilience.conversation.Desk.calling;
import static dev.agentresilience.testing.ModelReply.text;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.agentresilience.AgentTasks;
import dev.agentresilience.AgentTool;
import dev.agentresilience.Effect;
import dev.agentresilience.TaskRun;
import dev.agentresilience.TaskState;
import dev.agentresilience.ToolRefusedException;
import dev.agentresilience.UnknownOutcome;
import dev.agentresilience.domain.Pauses;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.EnumSource;
import org.springframework.ai.chat.client.ChatClient;
import org.springframework.ai.tool.annotation.Tool;
import org.springframework.ai.tool.function.FunctionToolCallback;

/** Optional tools, refusals and pauses in a task's conversation. */
class ToldFailuresTest {
  private static final String SHIPPED = "order already shipped; offer a return";

  @AutoClose
  private static final Desk desk =
      new Desk(
          "openai",
          List.of(Tools.class, DeskTools.class),
          "tools.needed.effect=none",
          "tools.spare.effect=none",
          "tools.spare.optional=true");

  private final String ticket = desk.newTicket();

  public static class Tools {
    private final Desk desk;

    Tools(Desk desk) {
      this.desk = desk;
    }

    @Tool
    @dev.langchain4j.agent.tool.Tool
    @AgentTool(effect = Effect.ONCE, key = "#order", optional = true)
    public String survey(String order) {
      return desk.bank.post("survey/" + order);
    }

    @Tool
    @dev.langchain4j.agent.tool.Tool
    @AgentTool(effect = Effect.ONCE, key = "#order")
    public String cancel(String order) {
      desk.bank.post("asked/" + order);
      throw new ToolRefusedException(SHIPPED);
    }

    @Tool
    @dev.langchain4j.agent.tool.Tool
    @AgentTool(effect = Effect.ONCE, key = "#order")
    public String noteThenRefuse(String order) {
      desk.app.get(DeskTools.class).note(order);
      throw new ToolRefusedException(SHIPPED);
    }
  }

  private TaskRun work(Route route) {
    return desk.work(ticket, () -> route.ask(desk, ticket, desk.app.get(Tools.class)));
  }

  @ParameterizedTest
  @EnumSource(names = {"SPRING_AI", "SPRING_AI_STREAM", "LANGCHAIN4J", "LANGCHAIN4J_STREAM"})
  void theModelIsToldThatAnOptionalToolIsThrottled(Route route) {
    desk.script(ticket, calling("survey", ticket), text("Bye"));
    desk.bank.answer("survey/" + ticket, 429);

    assertEnded(work(route), TaskState.DONE, 1);

    assertThat(desk.told(ticket))
        .containsExactly("Tool survey failed (HTTP 429). Try again later.");
  }

  @ParameterizedTest
  @EnumSource(names = {"SPRING_AI", "LANGCHAIN4J"})
  void anOptionalToolsUnknownOutcomeIsStillADeadLetter(Route route) {
    desk.script(ticket, calling("survey", ticket), text("Bye"));
    desk.bank.answer("survey/" + ticket, Bank.LOST);

    assertEnded(work(route), TaskState.DEAD, 1);
  }

  @ParameterizedTest
  @CsvSource({"needed, 2", "spare, 1"})
  void aListedToolIsOptionalByItsSetting(String name, int attempts) {
    desk.script(ticket, calling(name, ticket), text("Bye"));
    desk.bank.answer(ticket, 503);
    var tool =
        FunctionToolCallback.builder(name, (Map<?, ?> input) -> desk.bank.post(ticket))
            .inputType(Map.class)
            .build();
    ChatClient client = desk.app.get(ChatClient.Builder.class).build();

    TaskRun run = desk.work(ticket, () -> client.prompt(ticket).tools(tool).call().content());

    assertEnded(run, TaskState.DONE, attempts);
  }

  @ParameterizedTest
  @EnumSource(names = {"SPRING_AI", "SPRING_AI_STREAM", "LANGCHAIN4J", "LANGCHAIN4J_STREAM"})
  void theModelReadsARefusalWhichFreesTheKey(Route route) {
    desk.script(ticket, calling("cancel", ticket), calling("cancel", ticket), text("Return it"));

    assertEnded(work(route), TaskState.DONE, 1);

    assertThat(desk.told(ticket)).containsExactly(SHIPPED, SHIPPED);
    assertThat(desk.bank.count("asked/" + ticket)).isEqualTo(2);
    assertThat(desk.app.outcomes().unknown())
        .extracting(UnknownOutcome::tool)
        .doesNotContain("cancel");
  }

  @Test
  void aRefusalAfterANestedEffectProvesNothing() {
    desk.script(ticket, calling("noteThenRefuse", ticket), text("Return it"));

    TaskRun run = work(Route.SPRING_AI);

    assertEnded(run, TaskState.DEAD, 1);
    assertThat(run.lastError()).contains("OutcomeUnknownException");
  }

  @ParameterizedTest
  @EnumSource(names = {"SPRING_AI", "LANGCHAIN4J"})
  void aConversationThatMeetsAPausedDomainSpendsNoAttempt(Route route) {
    desk.script(ticket, calling("cancel", ticket), text("Sorry"));
    Pauses.Switch pause = desk.app.domainNamed("cancel").pauseSwitch();
    AgentTasks tasks = desk.app.get(AgentTasks.class);
    pause.set(true, "ada");
    try {
      desk.submit(ticket, () -> route.ask(desk, ticket, desk.app.get(Tools.class)));
      await()
          .pollInterval(Duration.ofMillis(5))
          .atMost(Duration.ofMinutes(1))
          .until(
              () ->
                  !desk.requests(ticket).isEmpty()
                      && tasks.find(ticket).orElseThrow().state() != TaskState.RUNNING);
    } finally {
      pause.set(false, "ada");
    }

    assertEnded(desk.awaitRest(ticket), TaskState.DONE, 1);
    assertThat(desk.told(ticket)).containsExactly(SHIPPED);
  }
}
