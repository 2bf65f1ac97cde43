package dev.agentresilience.springai;

import static dev.agentresilience.testing.ModelReply.text;
import static dev.agentresilience.testing.ModelReply.toolCall;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.catchThrowable;
import static org.springframework.core.NestedExceptionUtils.getMostSpecificCause;

import dev.agentresilience.AgentRun;
import dev.agentresilience.Approvals;
import dev.agentresilience.testing.App;
import dev.agentresilience.testing.ModelProvider;
import java.util.List;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.ai.anthropic.AnthropicChatModel;
import org.springframework.ai.chat.client.AdvisorParams;
import org.springframework.ai.chat.client.ChatClient;
import org.springframework.ai.chat.client.ChatClient.ChatClientRequestSpec;
import org.springframework.ai.chat.client.ChatClientRequest;
import org.springframework.ai.chat.client.ChatClientResponse;
import org.springframework.ai.chat.client.advisor.api.AdvisorChain;
import org.springframework.ai.chat.client.advisor.api.BaseAdvisor;
import org.springframework.ai.chat.model.ChatModel;
import org.springframework.ai.chat.model.ChatResponse;
import org.springframework.ai.chat.prompt.ChatOptions;
import org.springframework.ai.chat.prompt.Prompt;
import org.springframework.ai.model.chat.client.autoconfigure.ChatClientBuilderConfigurer;
import org.springframework.ai.model.tool.ToolCallingChatOptions;
import org.springframework.ai.model.tool.ToolCallingManager;
import org.springframework.ai.openai.OpenAiChatModel;
import org.springframework.ai.openai.OpenAiChatOptions;
import org.springframework.ai.support.ToolCallbacks;
import org.springframework.ai.tool.ToolCallback;
import org.springframework.ai.tool.annotation.Tool;
import org.springframework.beans.factory.annotation.Qualifier;
import org.springframework.boot.test.system.CapturedOutput;
import org.springframework.boot.test.system.OutputCaptureExtension;
import org.springframework.context.annotation.Bean;
import org.springframework.core.Ordered;
import org.springframework.core.env.Environment;
import reactor.core.publisher.Flux;

/** A tool under {@code tools} runs guarded, or the application hears that it might not. */
@ExtendWith(OutputCaptureExtension.class)
class UnguardedToolTest {
  private static final String[] NEEDS_APPROVAL = {
    "tools.wipe.effect=none", "tools.wipe.approve-when=true"
  };
  private static final String OWN_LOOP = "agent.resilience.tools.wipe applies only if";

  @RegisterExtension final ModelApps apps = new ModelApps();
  private final ModelProvider provider = apps.provider;
  private final AtomicInteger runs = new AtomicInteger();
  private final ToolCallback wipe = ToolCallbacks.from(new Disk())[0];

  class Disk {
    @Tool
    public String wipe(String what) {
      return "wiped " + runs.incrementAndGet();
    }
  }

  private void askToWipe() {
    provider.answer(toolCall("wipe", "{\"what\":\"a\"}"), text("Done"));
  }

  private static void send(ChatClientRequestSpec prompt, boolean streams) {
    if (streams) {
      prompt.stream().content().blockLast();
    } else {
      prompt.call().content();
    }
  }

  private void assertRefused(ChatClientRequestSpec prompt, boolean streams) {
    askToWipe();
    assertThat(getMostSpecificCause(catchThrowable(() -> send(prompt, streams))))
        .hasMessageContainingAll("agent.resilience.tools.wipe", "ChatClientBuilderConfigurer");
    assertThat(provider.requests()).isEmpty();
    assertThat(runs).hasValue(0);
  }

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void aClientThatWouldSkipTheSettingsIsRefusedBeforeItsFirstRequest(boolean streams) {
    App app = apps.chain(List.of("gpt", "claude"), Spare.class).settings(NEEDS_APPROVAL).start();
    ChatModel guarded = app.get(ChatModel.class);

    for (ChatModel model :
        List.of(
            app.get(OpenAiChatModel.class),
            app.get(AnthropicChatModel.class),
            app.get(Spare.Holder.class).model(),
            new Wrapper(guarded))) {
      assertRefused(ChatClient.create(model).prompt("Go").tools(wipe), streams);
    }
    assertRefused(ChatClient.create(guarded).prompt("Go").advisors(new Adds(wipe)), streams);
  }

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void aConfiguredClientOnAnyModelAsksInTheNamedRun(boolean streams, CapturedOutput log) {
    App app = apps.of("openai").settings(NEEDS_APPROVAL).start();
    ChatClient client =
        app.get(ChatClientBuilderConfigurer.class)
            .configure(ChatClient.builder(app.get(OpenAiChatModel.class)))
            .build();

    askToWipe();
    send(client.prompt("Go").tools(wipe).advisors(a -> a.param(AgentRun.ID, "given")), streams);
    askToWipe();
    send(
        client.prompt("Go").advisors(new Adds(wipe)).advisors(a -> a.param(AgentRun.ID, "added")),
        streams);

    assertThat(runs).hasValue(0);
    assertThat(app.get(Approvals.class).pending())
        .extracting(request -> request.runId())
        .containsExactlyInAnyOrder("given", "added");
    assertThat(log).doesNotContain(OWN_LOOP);
  }

  @Test
  void aToolThatIsNotListedRunsOnAnyClient() {
    App app = apps.of("openai").settings("tools.other.effect=none").start();
    askToWipe();
    send(ChatClient.create(app.get(OpenAiChatModel.class)).prompt("Go").tools(wipe), false);
    assertThat(runs).hasValue(1);
  }

  @ParameterizedTest
  @ValueSource(strings = {"guarded", "guarded stream", "by class", "client"})
  void aLoopOfTheApplicationsOwnIsWarnedOnce(String through, CapturedOutput log) {
    App app = apps.of("openai").settings(NEEDS_APPROVAL).start();
    provider.always(toolCall("wipe", "{\"what\":\"a\"}"));
    Prompt prompt =
        new Prompt("Go", OpenAiChatOptions.builder().model("gpt").toolCallbacks(wipe).build());

    for (int round = 0; round < 2; round++) {
      ChatResponse response =
          switch (through) {
            case "guarded" -> app.get(ChatModel.class).call(prompt);
            case "guarded stream" ->
                app.get(ChatModel.class).stream(prompt)
                    .filter(ChatResponse::hasToolCalls)
                    .blockLast();
            case "by class" -> app.get(OpenAiChatModel.class).call(prompt);
            default ->
                ChatApps.client(app)
                    .prompt(prompt)
                    .advisors(AdvisorParams.toolCallingAdvisorAutoRegister(false))
                    .call()
                    .chatResponse();
          };
      app.get(ToolCallingManager.class).executeToolCalls(prompt, response);
    }

    assertThat(runs).hasValue(0);
    assertThat(log.getAll()).containsOnlyOnce(OWN_LOOP);
  }

  @Test
  void aModelThatCannotBeWatchedIsNamedAtStartUpIfItIsInjected(CapturedOutput log) {
    apps.bare(Opaque.class).settings(NEEDS_APPROVAL).start();
    assertThat(log).doesNotContain("'opaqueModel'");

    apps.bare(Opaque.class, OpaqueUser.class).settings(NEEDS_APPROVAL).start();
    assertThat(log).contains("'opaqueModel'", "ChatClientBuilderConfigurer");
  }

  @Test
  void aHandMadeClientWithNoRunSaysOnceThatItCannotReadTheRunsId(CapturedOutput log) {
    App app = apps.of("openai").start();
    ChatClient client = ChatClient.create(app.get(ChatModel.class));
    provider.always(text("Done"));

    send(ChatApps.client(app).prompt("Go").tools(wipe), false);
    try (AgentRun run = app.resilience().openRun("open")) {
      send(client.prompt("Go").tools(wipe), false);
    }
    assertThat(log).doesNotContain("AgentRun.ID");

    send(client.prompt("Go").tools(wipe).advisors(a -> a.param(AgentRun.ID, "lost")), true);
    send(client.prompt("Go").tools(wipe).advisors(a -> a.param(AgentRun.ID, "lost")), false);
    assertThat(log.getAll()).containsOnlyOnce("AgentRun.ID");
  }

  /** A model that is built without the {@code ToolCallingManager} bean, and has a qualifier. */
  static class Spare {
    record Holder(ChatModel model) {}

    @Bean(defaultCandidate = false)
    ChatModel spare(Environment settings) {
      return OpenAiChatModel.builder()
          .options(
              OpenAiChatOptions.builder()
                  .baseUrl(settings.getRequiredProperty("spring.ai.openai.base-url"))
                  .apiKey("key")
                  .model("spare")
                  .build())
          .build();
    }

    @Bean
    Holder holder(@Qualifier("spare") ChatModel model) {
      return new Holder(model);
    }
  }

  static final class OpaqueModel implements ChatModel {
    @Override
    public ChatResponse call(Prompt prompt) {
      return new ChatResponse(List.of());
    }
  }

  static class Opaque {
    @Bean
    OpaqueModel opaqueModel() {
      return new OpaqueModel();
    }
  }

  record OpaqueUser(OpaqueModel model) {}

  private record Wrapper(ChatModel target) implements ChatModel {
    @Override
    public ChatResponse call(Prompt prompt) {
      return target.call(prompt);
    }

    @Override
    public Flux<ChatResponse> stream(Prompt prompt) {
      return target.stream(prompt);
    }

    @Override
    public ChatOptions getOptions() {
      return target.getOptions();
    }
  }

  private record Adds(ToolCallback tool) implements BaseAdvisor {
    @Override
    public ChatClientRequest before(ChatClientRequest request, AdvisorChain chain) {
      ToolCallingChatOptions options = (ToolCallingChatOptions) request.prompt().getOptions();
      return request
          .mutate()
          .prompt(
              new Prompt(
                  request.prompt().getInstructions(),
                  options.mutate().toolCallbacks(List.of(tool)).build()))
          .build();
    }

    @Override
    public ChatClientResponse after(ChatClientResponse response, AdvisorChain chain) {
      return response;
    }

    @Override
    public int getOrder() {
      return Ordered.HIGHEST_PRECEDENCE + 100;
    }
  }
}
