package dev.agentresilience.langchain4j;

import static dev.agentresilience.testing.ModelReply.text;
import static dev.agentresilience.testing.ModelReply.toolCall;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.agentresilience.AgentTool;
import dev.agentresilience.Approvals;
import dev.agentresilience.Effect;
import dev.agentresilience.testing.App;
import dev.agentresilience.testing.Apps;
import dev.agentresilience.testing.ModelProvider;
import dev.langchain4j.agent.tool.Tool;
import dev.langchain4j.model.openai.OpenAiChatModel;
import dev.langchain4j.service.AiServices;
import dev.langchain4j.service.tool.ToolProviderResult;
import dev.langchain4j.service.tool.ToolService;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/** The ways by which the model of an AI service reaches a tool. The model is no bean. */
class ServiceRoutesTest {
  private static final List<String> arrived = new CopyOnWriteArrayList<>();

  @RegisterExtension final Apps apps = new Apps();
  @AutoClose private final ModelProvider provider = new ModelProvider();
  private int routes;

  interface Assistant {
    String chat(String question);
  }

  static class Disk {
    @Tool
    public void wipe(String what) {
      arrived.add(what);
    }
  }

  static class Agent {
    @Tool
    @AgentTool(effect = Effect.ONCE, key = "#what", approveWhen = "#what == 'all'")
    public void wipe(String what) {
      arrived.add(what);
    }

    AiServices<Assistant> withOwnTools(AiServices<Assistant> service) {
      return service.tools(this);
    }
  }

  @BeforeEach
  void forget() {
    arrived.clear();
  }

  private AiServices<Assistant> service() {
    return AiServices.builder(Assistant.class)
        .chatModel(
            OpenAiChatModel.builder().baseUrl(provider.url() + "/v1").modelName("gpt").build());
  }

  private void assertGuardedOnce(App app, AiServices<Assistant> service) {
    String small = "file" + routes++;
    String input = "{\"what\":\"" + small + "\"}";
    arrived.clear();
    provider.answer(
        toolCall("wipe", "{\"what\":\"all\"}"),
        toolCall("wipe", input),
        toolCall("wipe", input),
        text("Done"));

    service.build().chat("Go");

    assertThat(arrived).containsExactly(small);
    assertThat(app.get(Approvals.class).pending()).isNotEmpty();
    assertThat(app.calls("success")).isEqualTo(routes);
    assertThat(app.calls("replayed")).isEqualTo(routes);
  }

  @Test
  void aBeanThatOffersItselfIsGuarded() {
    App app = apps.of(Agent.class).start();

    assertGuardedOnce(app, app.get(Agent.class).withOwnTools(service()));
  }

  @Test
  void anAnnotatedObjectMadeWithNewFailsBeforeTheFirstRequest() {
    apps.of(Agent.class).start();
    provider.answer(text("Done"));

    assertThatThrownBy(() -> service().tools(new Agent()).build().chat("Go"))
        .hasMessageContaining("Make the class a bean");
    assertThat(provider.requests()).isEmpty();
  }

  @Test
  void aListedToolIsGuardedOnceWhereverItComesFrom() {
    App app =
        apps.of(Disk.class)
            .settings("tools.wipe.effect=once", "tools.wipe.key=#what")
            .settings("tools.wipe.approve-when=#what == 'all'")
            .start();
    var found = ToolService.findTools(new Disk()).get(0);

    assertGuardedOnce(app, service().tools(app.get(Disk.class)));
    assertGuardedOnce(app, service().tools(new Disk()));
    assertGuardedOnce(
        app,
        service()
            .toolProvider(
                request ->
                    ToolProviderResult.builder()
                        .add(found.toolSpecification(), found.toolExecutor())
                        .build()));
  }
}
