package dev.agentresilience.providers;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.agentresilience.providers.Protocol.Call;
import dev.agentresilience.providers.Protocol.Reading;
import dev.agentresilience.providers.Protocol.Result;
import dev.agentresilience.providers.ProviderServer.Request;
import dev.agentresilience.quota.QuotaStatus.LimitUse;
import dev.agentresilience.springai.provider.TokenUsages;
import dev.agentresilience.testing.App;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestInstance;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.MethodSource;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.ai.chat.client.ChatClient;
import org.springframework.ai.chat.client.ChatClient.ChatClientRequestSpec;
import org.springframework.ai.chat.messages.AssistantMessage;
import org.springframework.ai.chat.messages.AssistantMessage.ToolCall;
import org.springframework.ai.chat.messages.Message;
import org.springframework.ai.chat.messages.SystemMessage;
import org.springframework.ai.chat.messages.ToolResponseMessage;
import org.springframework.ai.chat.messages.ToolResponseMessage.ToolResponse;
import org.springframework.ai.chat.messages.UserMessage;
import org.springframework.ai.chat.model.ChatModel;
import org.springframework.ai.chat.model.ChatResponse;
import org.springframework.ai.chat.prompt.ChatOptions;
import org.springframework.ai.chat.prompt.Prompt;
import org.springframework.ai.google.genai.GoogleGenAiChatOptions;
import org.springframework.ai.tool.annotation.Tool;
import org.springframework.boot.logging.LogLevel;
import org.springframework.boot.logging.LoggingSystem;

/** Spring AI's real models, against servers that refuse what their providers do. */
@TestInstance(TestInstance.Lifecycle.PER_CLASS)
class ProvidersTest {
  private final Map<Provider, ChatModel> models = new HashMap<>();
  private final Map<Provider, App> chains = new HashMap<>();
  private ProviderServer server;

  List<Provider> providers() {
    return Provider.ALL;
  }

  @BeforeAll
  void start() throws IOException {
    // It prints a stack trace for each of the streams that fail on purpose.
    LoggingSystem.get(getClass().getClassLoader())
        .setLogLevel("org.springframework.ai", LogLevel.OFF);
    server = new ProviderServer(providers());
    providers().forEach(each -> models.put(each, each.model().apply(server.url(each))));
  }

  @BeforeEach
  void reset() {
    server.reset();
  }

  @AfterAll
  void stop() {
    chains.values().forEach(App::close);
    server.close();
  }

  Stream<Arguments> each() {
    return providers().stream()
        .flatMap(provider -> Stream.of(false, true).map(stream -> Arguments.of(provider, stream)));
  }

  Stream<Arguments> pairs() {
    return each()
        .map(Arguments::get)
        .flatMap(
            first ->
                others((Provider) first[0]).map(other -> Arguments.of(first[0], other, first[1])));
  }

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void anOutageSendsEachExactlyItsAttempts(boolean stream) {
    try (App app = chain(providers(), 3).start()) {
      for (int status : List.of(503, 500, ProviderServer.DROP)) {
        server.reset();
        server.statusWhenDown = status;

        assertThatThrownBy(() -> ask(client(app).prompt("Hi"), stream));

        assertThat(server.requests)
            .as("status %d", status)
            .extracting(Request::provider)
            .isEqualTo(
                providers().stream()
                    .flatMap(each -> Collections.nCopies(3, each).stream())
                    .toList());
      }
    }
  }

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void eachOnesWaitIsHeard(boolean stream) {
    // The last model of a chain would be waited for.
    String last = "chat.models[" + providers().size() + "].";
    App chain =
        chain(providers(), 3)
            .settings(last + "bean=anthropic", last + "model=other", last + "domain=model")
            .domain("model", "retry.max-attempts=1");
    try (App app = chain.start()) {
      server.statusWhenDown = 429;
      assertThatThrownBy(() -> ask(client(app).prompt("Hi"), stream));

      // A throttle with no wait would be tried three times.
      assertThat(server.requests.subList(0, server.requests.size() - 1))
          .extracting(Request::provider)
          .isEqualTo(providers());
    }
  }

  @ParameterizedTest
  @MethodSource("pairs")
  void aConversationMovesAwayAndBack(Provider first, Provider other, boolean stream) {
    server.then(first, stock(first, 1, "a"), stock(first, 2, "broken"));
    server.then(other, stock(other, 3, "b"), stock(other, 4, "c"));
    server.then(first, stock(first, 5, "d"));
    server.then(other);
    Shop shop = new Shop();

    assertThat(ask(client(startingWith(first)).prompt("Count").tools(shop), stream))
        .endsWith("Done");

    assertThat(shop.asked).containsExactly("a", "broken", "b", "c", "d");
    for (Request request : server.requests) {
      assertThat(request.reading().refusals).as(request.provider().name()).isEmpty();
      others(request.provider())
          .map(each -> each.protocol().signature())
          .filter(signature -> signature != null)
          .forEach(signature -> assertThat(request.body()).doesNotContain(signature));
    }
    Reading last = server.last().reading();
    assertThat(last.calls)
        .extracting(call -> call.arguments().replace(" ", ""))
        .isEqualTo(shop.asked.stream().map("{\"sku\":\"%s\"}"::formatted).toList());
    assertThat(last.results).hasSize(5);
    assertThat(last.results.get(1).text()).contains("stock failed");
    assertThat(last.results.get(4).text()).contains("7 of d");
    if (!other.protocol().id(3).isEmpty()) {
      assertThat(last.calls.get(2).id()).isEqualTo(other.protocol().id(3));
    }
    if (other.protocol().signature() != null) {
      assertThat(server.last().body()).contains(other.protocol().signature());
    }
  }

  @ParameterizedTest
  @MethodSource("each")
  void whatAModelGotWrongEarlierIsAccepted(Provider provider, boolean stream) {
    List<ToolCall> wrong =
        List.of(
            new ToolCall("functions.stock:0", "function", "stock", "{\"sku\": \"a"),
            new ToolCall("functions.stock:0", "function", "stock<|channel|>commentary", ""),
            new ToolCall("", "function", "", "[1]"),
            new ToolCall("x".repeat(80), "function", "no_such_tool", "null"));
    List<String> told = List.of("404 not found", "There is no such tool", "", "[1]");
    List<Message> history =
        List.of(
            new SystemMessage("Be brief."),
            new SystemMessage("Be kind."),
            new UserMessage("Hello"),
            new AssistantMessage(""),
            new UserMessage("Count"),
            AssistantMessage.builder().content("\n\n").toolCalls(wrong).build(),
            ToolResponseMessage.builder()
                .responses(
                    wrong.stream()
                        .map(
                            call ->
                                new ToolResponse(
                                    call.id(), call.name(), told.get(wrong.indexOf(call))))
                        .toList())
                .build(),
            new UserMessage("Go on"));
    server.then(provider);

    assertThat(
            ask(
                client(startingWith(provider)).prompt().messages(history).tools(new Shop()),
                stream))
        .isEqualTo("Done");

    assertThat(server.requests).hasSize(1);
    assertThat(server.last().body()).contains("Be brief.", "Be kind.");
    assertThat(server.last().reading().results)
        .extracting(Result::text)
        .hasSize(4)
        .first()
        .asString()
        .contains("404 not found");
  }

  @ParameterizedTest
  @MethodSource("providers")
  void aModelAloneGoesOnAfterAFailedToolAndRepeatedOrEmptyIds(Provider provider) {
    try (App app = chain(List.of(provider), 1).start()) {
      server.then(provider, stock(provider, 1, "broken"));
      server.then(provider, stock(provider, 1, "a"), stock(provider, 1, "b"));
      server.then(provider, new Call("", "stock", "{\"sku\":\"c\"}"));
      server.then(provider);

      assertThat(ask(client(app).prompt("Count").tools(new Shop()), false)).isEqualTo("Done");

      assertThat(server.last().reading().results.get(0).text()).contains("stock failed");
      if (provider.protocol().signature() != null) {
        assertThat(server.last().body()).contains(provider.protocol().signature());
      }
    }
  }

  @ParameterizedTest
  @MethodSource("each")
  void aStandInAnswersWithThoseOptionsThatItTakes(Provider standIn, boolean stream) {
    server.then(standIn);
    ChatClientRequestSpec request =
        client(startingWith(others(standIn).reduce((first, last) -> last).orElseThrow()))
            .prompt("Hi")
            .options(
                ChatOptions.builder()
                    .temperature(0.25)
                    .topP(0.5)
                    .frequencyPenalty(0.5)
                    .maxTokens(500));

    assertThat(ask(request, stream)).isEqualTo("Done");

    assertThat(server.last().reading().maxTokens).isEqualTo(500);
    List<Request> asked =
        server.requests.stream().filter(each -> each.provider().equals(standIn)).toList();
    assertThat(asked).hasSize(asked.get(0).reading().refusals.isEmpty() ? 1 : 2);
    assertThat(server.requests.get(0).body()).contains("0.25");
  }

  @ParameterizedTest
  @MethodSource("each")
  void everyTokenIsCountedOnce(Provider provider, boolean stream) {
    App app = startingWith(provider);
    long input = used(app, provider, "input-tokens");
    long output = used(app, provider, "output-tokens");
    server.then(provider);

    ChatModel model = app.get(ChatModel.class);
    ChatResponse answer =
        stream ? model.stream(new Prompt("Hi")).blockLast() : model.call(new Prompt("Hi"));

    // Only the limits of Anthropic and Bedrock, which report a cache's writes, leave out its reads.
    long limited =
        100L + (provider.cacheWrites() > 0 ? provider.cacheWrites() : provider.cacheReads());
    assertThat(TokenUsages.of(answer.getMetadata().getUsage()))
        .isEqualTo(
            new TokenUsages.Counts(
                100, 15, provider.cacheReads(), provider.cacheWrites(), limited));
    assertThat(used(app, provider, "input-tokens") - input).isEqualTo(limited);
    assertThat(used(app, provider, "output-tokens") - output).isEqualTo(15);
  }

  @ParameterizedTest
  @MethodSource("each")
  void aResumedRunSendsTheSameRequest(Provider provider, boolean stream) {
    Provider other = others(provider).findFirst().orElseThrow();
    App app = startingWith(provider);
    server.then(provider, stock(provider, 1, "a"));
    server.then(other, stock(other, 2, "b"));
    Shop shop = new Shop();
    String id = provider.name() + stream;
    try (var run = app.resilience().openDurableRun(id)) {
      assertThatThrownBy(() -> ask(client(app).prompt("Count").tools(shop), stream));
    }
    String unanswered = server.requests.get(server.requests.size() - providers().size()).body();
    server.reset();
    server.then(provider);

    try (var run = app.resilience().openDurableRun(id)) {
      assertThat(ask(client(app).prompt("Count").tools(shop), stream)).endsWith("Done");
    }

    assertThat(server.requests).extracting(Request::body).containsExactly(unanswered);
    assertThat(shop.asked).containsExactly("a", "b");
  }

  static class Shop {
    final List<String> asked = new ArrayList<>();

    @Tool(description = "How many are in stock")
    String stock(String sku) {
      asked.add(sku);
      if (sku.equals("broken")) {
        throw new IllegalArgumentException("No such article");
      }
      return "7 of " + sku;
    }
  }

  private static Call stock(Provider provider, int number, String sku) {
    return new Call(provider.protocol().id(number), "stock", "{\"sku\":\"%s\"}".formatted(sku));
  }

  private Stream<Provider> others(Provider provider) {
    return providers().stream().filter(each -> !each.equals(provider));
  }

  /** A chain of them all, in which each has one attempt. */
  private App startingWith(Provider first) {
    return chains.computeIfAbsent(
        first, key -> chain(Stream.concat(Stream.of(first), others(first)).toList(), 1).start());
  }

  @Test
  void moneyIsReservedForEachOfGeminisCandidates() {
    try (App app =
        chain(List.of(Provider.named("gemini")), 1)
            .settings("spend.limit=1/day", "prices.flash.input=0", "prices.flash.output=100")
            .start()) {
      ChatOptions options =
          GoogleGenAiChatOptions.builder().model("flash").candidateCount(3).build();

      assertThatThrownBy(() -> app.get(ChatModel.class).call(new Prompt("Hi", options)))
          .hasMessageContaining("as it may cost 1.2288");
      assertThat(server.requests).isEmpty();
    }
  }

  private App chain(List<Provider> chain, int attempts) {
    App app = App.of().settings("shutdown.grace=0");
    for (Provider provider : chain) {
      String entry = "chat.models[" + chain.indexOf(provider) + "].";
      app.bean(provider.name(), ChatModel.class, models.get(provider))
          .settings(entry + "bean=" + provider.name(), entry + "domain=" + provider.name())
          .domain(
              provider.name(),
              "preset=model",
              "retry.max-attempts=" + attempts,
              "retry.initial-delay=1ms",
              "breaker.enabled=false",
              "rate-limit.input-tokens=10000000/d",
              "rate-limit.output-tokens=10000000/d");
    }
    return app;
  }

  private static long used(App app, Provider provider, String dimension) {
    return app.domainNamed(provider.name()).quota().status().limits().stream()
        .filter(limit -> limit.dimension().equals(dimension))
        .mapToLong(LimitUse::used)
        .sum();
  }

  private static ChatClient client(App app) {
    return ChatClient.create(app.get(ChatModel.class));
  }

  private static String ask(ChatClientRequestSpec request, boolean stream) {
    return stream
        ? request.stream().content().reduce(String::concat).block()
        : request.call().content();
  }
}
