package dev.agentresilience.langchain4j;

import static dev.agentresilience.testing.ModelReply.error;
import static dev.agentresilience.testing.ModelReply.text;
import static dev.agentresilience.testing.ModelReply.toolCall;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.catchThrowableOfType;

import dev.agentresilience.AgentRun;
import dev.agentresilience.AgentScope;
import dev.agentresilience.AgentTool;
import dev.agentresilience.CallRejectedException;
import dev.agentresilience.Effect;
import dev.agentresilience.RejectionReason;
import dev.agentresilience.UnknownOutcome;
import dev.agentresilience.langchain4j.Shop.Clerk;
import dev.agentresilience.langchain4j.Shop.Style;
import dev.agentresilience.testing.App;
import dev.agentresilience.testing.Apps;
import dev.agentresilience.testing.ModelProvider;
import dev.langchain4j.agent.tool.Tool;
import dev.langchain4j.exception.ToolErrorVisibleToLlm;
import dev.langchain4j.invocation.InvocationContext;
import dev.langchain4j.model.chat.ChatModel;
import dev.langchain4j.model.chat.StreamingChatModel;
import dev.langchain4j.model.openai.OpenAiChatModel;
import dev.langchain4j.model.openai.OpenAiStreamingChatModel;
import dev.langchain4j.service.AiServices;
import dev.langchain4j.service.tool.ToolErrorHandlerResult;
import java.io.IOException;
import java.util.List;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.EnumSource;

class AiServiceTest {
  private static final ThreadLocal<String> tenant = new ThreadLocal<>();

  @RegisterExtension final Apps apps = new Apps();
  @AutoClose private final ModelProvider provider = new ModelProvider();
  private final AtomicInteger runs = new AtomicInteger();
  private App app;

  class Shop {
    @Tool
    @AgentTool(effect = Effect.NONE)
    public String price(int sku) throws IOException {
      runs.incrementAndGet();
      throw new IOException("GET https://pay.example/v1?key=sk-live-123 " + "body ".repeat(10_240));
    }

    @Tool(name = "charge")
    @AgentTool(effect = Effect.ONCE, key = "#orderId")
    public String pay(String orderId, InvocationContext context) {
      return "receipt " + runs.incrementAndGet();
    }

    @Tool
    @AgentTool(effect = Effect.ONCE, key = "#what + ' in ' + #run")
    public String note(String what) throws IOException {
      throw new IOException("which leaves its key and tenant on show");
    }

    @Tool
    public String worded() {
      throw ToolErrorVisibleToLlm.from("No such SKU");
    }
  }

  private AiServices<Clerk> service(String... settings) {
    String url = provider.url() + "/v1";
    app =
        apps.of()
            .bean(Shop.class, new Shop())
            .bean(AgentScope.class, () -> tenant.get() == null ? "default" : tenant.get())
            .bean(ChatModel.class, OpenAiChatModel.builder().baseUrl(url).modelName("gpt").build())
            .bean(
                StreamingChatModel.class,
                OpenAiStreamingChatModel.builder().baseUrl(url).modelName("gpt").build())
            .settings("defaults.retry.initial-delay=1ms", "domains.model.retry.initial-delay=1ms")
            .settings(settings)
            .start();
    return AiServices.builder(Clerk.class)
        .chatModel(app.get(ChatModel.class))
        .streamingChatModel(app.get(StreamingChatModel.class))
        .tools(app.get(Shop.class));
  }

  private List<String> toldToModel() {
    return provider
        .requests()
        .get(provider.requests().size() - 1)
        .json()
        .path("messages")
        .valueStream()
        .filter(message -> message.path("role").asString().equals("tool"))
        .map(message -> message.path("content").asString())
        .toList();
  }

  @ParameterizedTest
  @EnumSource
  void aFailureReachesTheModelAsTheSameLineAsInSpringAi(Style style) {
    provider.answer(toolCall("price", "{\"sku\":1}"), text("Sorry"));

    assertThat(style.ask(service().build(), "Go")).isEqualTo("Sorry");

    assertThat(runs).hasValue(4);
    assertThat(toldToModel()).containsExactly("Tool price failed (IOException). Try again later.");
  }

  @ParameterizedTest
  @EnumSource
  void aModelThatFailsAfterAChargeIsRetriedAndTheChargeRunsOnce(Style style) {
    provider.answer(
        toolCall("charge", "{\"orderId\":\"7\"}"), error(500), error(529), text("Paid"));
    provider.answer(toolCall("charge", "{\"orderId\":\"7\"}"), text("Paid"));
    Clerk clerk = service().build();

    assertThat(style.ask(clerk, "Go")).isEqualTo("Paid");
    assertThat(provider.requests()).hasSize(4);
    assertThat(style.ask(clerk, "Go")).isEqualTo("Paid");

    assertThat(toldToModel()).containsExactly("receipt 1");
    assertThat(runs).hasValue(1);
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          {"sku":1}   | true  | 8  | the same call keeps failing
          {"sku":1}   | false | 8  | the same call keeps failing
          {"sku":"x"} | false | 0  | Fix the arguments
          """)
  void aModelThatRepeatsAFailedCallIsStopped(
      String arguments, boolean inRun, int attempts, String lastLine) {
    provider.always(toolCall("price", arguments));
    Clerk clerk = service("defaults.breaker.enabled=false").build();

    CallRejectedException end;
    try (AgentRun run = inRun ? app.resilience().openRun("run-1") : null) {
      end = catchThrowableOfType(CallRejectedException.class, () -> clerk.chat("Go"));
    }

    assertThat(end.reason()).isEqualTo(RejectionReason.REPEATED);
    assertThat(provider.requests()).hasSize(4);
    assertThat(runs).hasValue(attempts);
    assertThat(toldToModel()).last().asString().contains(lastLine);
  }

  @Test
  void aStreamsToolsSeeTheRunAndTheTenantAndHoldNoPermitOfTheModel() {
    provider.answer(
        toolCall("note", "{\"what\":\"a\"}"), toolCall("note", "{\"what\":\"b\"}"), text("Done"));
    Clerk clerk =
        service("domains.model.bulkhead.max-concurrent=1", "domains.model.bulkhead.max-queued=0")
            .build();

    tenant.set("acme");
    try (AgentRun run = app.resilience().openRun("run-1")) {
      Style.STREAM.ask(clerk, "Go");

      assertThat(app.outcomes().unknown())
          .extracting(outcome -> outcome.scope() + ": " + outcome.key())
          .containsExactlyInAnyOrder("acme: a in run-1", "acme: b in run-1");
    } finally {
      tenant.remove();
    }
  }

  @ParameterizedTest
  @EnumSource
  void concurrentToolsSeeTheRunOnAPlainExecutor(Style style) {
    provider.answer(
        toolCall("note", "{\"what\":\"a\"}").andToolCall("note", "{\"what\":\"b\"}"), text("Done"));
    ExecutorService threads = Executors.newCachedThreadPool();
    Clerk clerk = service().executeToolsConcurrently(threads).build();

    try (AgentRun run = app.resilience().openRun("run-1")) {
      style.ask(clerk, "Go");
    } finally {
      threads.shutdown();
    }

    assertThat(app.outcomes().unknown())
        .extracting(UnknownOutcome::key)
        .containsExactlyInAnyOrder("a in run-1", "b in run-1");
  }

  @Test
  void whatTheApplicationWordsItselfWins() {
    provider.answer(toolCall("worded", "{}"), text("Oh"));
    service().build().chat("Go");
    assertThat(toldToModel()).containsExactly("No such SKU");

    provider.answer(toolCall("price", "{\"sku\":1}"), text("Oh"));
    service()
        .toolExecutionErrorHandler((failure, context) -> ToolErrorHandlerResult.text("Mine"))
        .build()
        .chat("Go");
    assertThat(toldToModel()).containsExactly("Mine");
  }
}
