package dev.agentresilience.springai;

import static dev.agentresilience.springai.ModelApps.used;
import static dev.agentresilience.testing.ModelReply.drop;
import static dev.agentresilience.testing.ModelReply.error;
import static dev.agentresilience.testing.ModelReply.text;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.openai.client.okhttp.OpenAIOkHttpClient;
import com.openai.client.okhttp.OpenAIOkHttpClientAsync;
import dev.agentresilience.CallRejectedException;
import dev.agentresilience.testing.App;
import dev.agentresilience.testing.ModelProvider;
import dev.agentresilience.tool.MistakesException;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.function.Supplier;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.ai.anthropic.AnthropicChatModel;
import org.springframework.ai.anthropic.AnthropicChatOptions;
import org.springframework.ai.chat.messages.AssistantMessage;
import org.springframework.ai.chat.model.ChatModel;
import org.springframework.ai.chat.model.ChatResponse;
import org.springframework.ai.chat.model.Generation;
import org.springframework.ai.chat.prompt.ChatOptions;
import org.springframework.ai.chat.prompt.Prompt;
import org.springframework.ai.embedding.EmbeddingModel;
import org.springframework.ai.openai.OpenAiChatModel;
import org.springframework.ai.openai.OpenAiChatOptions;
import org.springframework.ai.openai.OpenAiEmbeddingModel;
import org.springframework.ai.openai.OpenAiEmbeddingOptions;
import org.springframework.beans.factory.BeanFactory;
import org.springframework.beans.factory.ObjectProvider;
import org.springframework.beans.factory.annotation.Autowired;
import org.springframework.beans.factory.annotation.Qualifier;
import org.springframework.beans.factory.annotation.Value;
import org.springframework.beans.factory.config.BeanFactoryPostProcessor;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Lazy;
import org.springframework.context.annotation.Primary;
import org.springframework.context.annotation.Scope;
import org.springframework.context.annotation.ScopedProxyMode;
import org.springframework.core.NestedExceptionUtils;
import reactor.core.publisher.Flux;
import reactor.core.scheduler.Schedulers;

/** Every model bean is guarded once, however it is made, injected or wrapped. */
class EveryModelTest {
  private static final String[] TWO_AN_HOUR = {"rate-limit.requests=2/h", "rate-limit.max-wait=0"};

  @RegisterExtension final ModelApps apps = new ModelApps();
  private final ModelProvider provider = apps.provider.always(text("Hello"));

  /** Calls each of them five times, and returns how many calls were not rejected. */
  private static int passed(List<? extends Supplier<?>> calls) {
    int passed = 0;
    for (int round = 0; round < 5; round++) {
      for (Supplier<?> call : calls) {
        try {
          Object unused = call.get();
          passed++;
        } catch (CallRejectedException rejected) {
          assertThat(rejected.reason()).hasToString("QUOTA");
        }
      }
    }
    return passed;
  }

  private static int passedOn(List<ChatModel> models) {
    return passed(models.stream().<Supplier<?>>map(model -> () -> model.call("Hi")).toList());
  }

  private static ChatModel named(App app, String name) {
    return app.get(Lookup.class).beans().getBean(name, ChatModel.class);
  }

  record Lookup(BeanFactory beans) {}

  static class EveryWay {
    final List<ChatModel> models = new ArrayList<>();

    EveryWay(
        @Qualifier("anthropicChatModel") ChatModel qualified,
        @Lazy @Qualifier("openAiChatModel") ChatModel lazy,
        List<ChatModel> list,
        Map<String, ChatModel> map,
        ObjectProvider<ChatModel> provider) {
      models.addAll(List.of(qualified, lazy));
      models.addAll(list);
      models.addAll(map.values());
      provider.forEach(models::add);
    }
  }

  @Test
  void theLimitOfModelHoldsForTwoBeansHoweverTheyAreInjected() {
    App app = apps.with(EveryWay.class).domain("model", TWO_AN_HOUR).start();

    assertThat(app.get(EveryWay.class).models).hasSize(8);
    assertThat(passedOn(app.get(EveryWay.class).models)).isEqualTo(2);
    assertThat(provider.requests()).hasSize(2);
  }

  @Test
  void withNoSettingsOneProvidersOutageDoesNotStopTheOther() {
    App app = apps.with(Lookup.class).settings("defaults.breaker.consecutive-failures=1").start();
    provider.answer(error(429, "insufficient_quota", "No credit"));

    assertThatThrownBy(() -> named(app, "openAiChatModel").call("Hi")).hasMessageContaining("429");
    assertThatThrownBy(() -> named(app, "openAiChatModel").call("Hi"))
        .isInstanceOf(CallRejectedException.class);
    assertThat(named(app, "anthropicChatModel").call("Hi")).isEqualTo("Hello");
  }

  @Test
  void aBeanOfTheChainSharesItsDomainWithThoseWhoCallItDirectly() {
    App app =
        apps.chain(List.of("claude", "gpt"), Lookup.class).domain("claude", TWO_AN_HOUR).start();

    app.get(ChatModel.class).call("Hi");

    assertThat(passedOn(List.of(named(app, "anthropicChatModel")))).isEqualTo(1);
    assertThat(provider.models()).containsExactly("claude", "claude");
  }

  static class Own implements ChatModel {
    @Override
    public ChatResponse call(Prompt prompt) {
      return new ChatResponse(List.of(new Generation(new AssistantMessage("Hello"))));
    }

    @Override
    public Flux<ChatResponse> stream(Prompt prompt) {
      return Flux.just(call(prompt));
    }
  }

  static class Prototype {
    @Bean
    @Scope("prototype")
    Own own() {
      return new Own();
    }
  }

  static class Scoped {
    @Bean
    @Scope(value = "prototype", proxyMode = ScopedProxyMode.TARGET_CLASS)
    Own own() {
      return new Own();
    }
  }

  static class Registered {
    @Bean
    static BeanFactoryPostProcessor registrar() {
      return beans -> beans.registerSingleton("own", new Own());
    }
  }

  @ParameterizedTest
  @ValueSource(classes = {Own.class, Prototype.class, Scoped.class, Registered.class})
  void aClassThatCanBeSubclassedIsGuardedAsThatClass(Class<?> bean) {
    App app = apps.bare(bean).domain("model", TWO_AN_HOUR).start();

    assertThat(passed(List.of(() -> app.get(Own.class).call("Hi")))).isEqualTo(2);
  }

  @Test
  void aStreamThatFollowsAnotherIsACallOfItsOwn() {
    Own model = apps.bare(Own.class).domain("model", TWO_AN_HOUR).start().get(Own.class);

    assertThatThrownBy(
            () ->
                model.stream("Hi")
                    .flatMap(text -> model.stream(text))
                    .concatWith(Flux.defer(() -> model.stream("Hi")))
                    .blockLast())
        .isInstanceOf(CallRejectedException.class);
  }

  record ByConstructor(OpenAiChatModel gpt) {}

  @Lazy
  record ByProvider(ObjectProvider<OpenAiChatModel> gpt) {}

  static class ByField {
    @Autowired(required = false)
    List<OpenAiChatModel> gpt;
  }

  static class ByMethod {
    @Bean
    String summary(Optional<OpenAiChatModel> gpt) {
      return "";
    }
  }

  @ParameterizedTest
  @ValueSource(classes = {ByConstructor.class, ByProvider.class, ByField.class, ByMethod.class})
  void aFinalClassAsTheTypeOfAnInjectionFailsStartUpWithThePlaceAndTheFix(Class<?> user) {
    assertThatThrownBy(apps.of("openai", user)::start)
        .extracting(NestedExceptionUtils::getMostSpecificCause)
        .isInstanceOf(MistakesException.class)
        .asString()
        .contains(
            " gpt of ", user.getName(), "Inject ChatModel, with @Qualifier(\"openAiChatModel\")");
  }

  @Test
  void theLimitOfEmbeddingHoldsForTwoBeansThatAreInjectedByTheirClass() {
    App app = apps.bare(TwoEmbeddings.class, Search.class).domain("embedding", TWO_AN_HOUR).start();
    Search search = app.get(Search.class);

    assertThat(passed(List.of(() -> search.small().embed("a"), () -> search.large().embed("a"))))
        .isEqualTo(2);
    assertThat(provider.models()).containsExactly("small", "large");
  }

  record Search(OpenAiEmbeddingModel small, EmbeddingModel large) {}

  static class TwoEmbeddings {
    @Value("${spring.ai.openai.base-url}")
    String url;

    @Bean
    OpenAiEmbeddingModel small() {
      return model("small");
    }

    @Bean
    OpenAiEmbeddingModel large() {
      return model("large");
    }

    private OpenAiEmbeddingModel model(String name) {
      return OpenAiEmbeddingModel.builder()
          .options(OpenAiEmbeddingOptions.builder().baseUrl(url).apiKey("test").model(name).build())
          .build();
    }
  }

  /** Passes a request on from another thread, where no thread-local tells of its caller. */
  record Elsewhere(List<ChatModel> inner) implements ChatModel {
    @Override
    public ChatResponse call(Prompt prompt) {
      return CompletableFuture.supplyAsync(() -> inner.get(0).call(prompt)).join();
    }

    @Override
    public Flux<ChatResponse> stream(Prompt prompt) {
      return Flux.defer(() -> inner.get(0).stream(prompt)).subscribeOn(Schedulers.boundedElastic());
    }
  }

  /** Shows at start-up nothing of the model that it wraps. */
  record Late(Supplier<ChatModel> inner) implements ChatModel {
    @Override
    public ChatResponse call(Prompt prompt) {
      return inner.get().call(prompt);
    }

    @Override
    public Flux<ChatResponse> stream(Prompt prompt) {
      return Flux.defer(() -> inner.get().stream(prompt)).subscribeOn(Schedulers.boundedElastic());
    }

    @Override
    public ChatOptions getOptions() {
      return inner.get().getOptions();
    }
  }

  static class Wrapped {
    @Bean
    @Primary
    ChatModel wrapper(
        @Value("${wrapper}") String kind,
        @Qualifier("openAiChatModel") ObjectProvider<ChatModel> inner) {
      return switch (kind) {
        case "elsewhere" -> new Elsewhere(List.of(inner.getObject()));
        case "twice" -> new Elsewhere(List.of(new Elsewhere(List.of(inner.getObject()))));
        case "same" -> inner.getObject();
        default -> new Late(inner::getObject);
      };
    }
  }

  @ParameterizedTest
  @CsvSource({
    "elsewhere,false",
    "twice,false",
    "late,false",
    "late,true",
    "same,false",
    "same,true"
  })
  void aWrapperAddsNoRetryNoPermitAndNoCount(String kind, boolean listed) {
    App app =
        apps.of("openai", Wrapped.class)
            .properties("wrapper=" + kind)
            .domain("model", "bulkhead.max-concurrent=1", "breaker.enabled=false")
            .domain("model", "rate-limit.requests=100/h", "rate-limit.output-tokens=9000/h");
    if (listed) {
      app.settings("chat.models[0].bean=wrapper", "chat.models[0].domain=model");
    }
    ChatModel model = app.start().get(ChatModel.class);

    assertThat(model.call("Hi")).isEqualTo("Hello");
    assertThat(model.stream("Hi").reduce(String::concat).block()).isEqualTo("Hello");
    assertThat(app.calls("success")).isEqualTo(2);
    assertThat(used(app, "model", "requests")).isEqualTo(2);
    assertThat(used(app, "model", "output-tokens")).isEqualTo(2 * 5);

    provider.always(error(500));
    assertThatThrownBy(() -> model.call("Hi")).hasMessageContaining("500");
    assertThatThrownBy(() -> model.stream("Hi").blockLast()).hasMessageContaining("500");
    assertThat(provider.requests()).hasSize(2 + 2 * 3);
  }

  @ParameterizedTest
  @ValueSource(strings = {"elsewhere", "late"})
  void theLimitOfAModelsOwnDomainHoldsBehindAWrapper(String kind) {
    App app =
        apps.of("openai", Wrapped.class)
            .properties("wrapper=" + kind)
            .domain("open-ai-chat-model", TWO_AN_HOUR)
            .start();
    ChatModel model = app.get(ChatModel.class);

    assertThat(model.call("Hi")).isEqualTo("Hello");
    assertThat(model.stream("Hi").reduce(String::concat).block()).isEqualTo("Hello");

    assertThatThrownBy(() -> model.stream("Hi").blockLast())
        .isInstanceOf(CallRejectedException.class);
    assertThatThrownBy(() -> model.call("Hi")).hasMessageContaining("open-ai-chat-model");
    assertThat(provider.requests()).hasSize(2);
  }

  static class HandBuilt {
    @Bean
    ChatModel own(
        @Value("${built}") String how, @Value("${spring.ai.anthropic.base-url}") String url) {
      OpenAiChatModel.Builder gpt =
          OpenAiChatModel.builder()
              .options(OpenAiChatOptions.builder().baseUrl(url + "/v1").apiKey("test").build());
      return switch (how) {
        case "anthropic" ->
            AnthropicChatModel.builder()
                .options(AnthropicChatOptions.builder().baseUrl(url).apiKey("test").build())
                .build();
        case "on the SDK's clients" ->
            gpt.openAiClient(OpenAIOkHttpClient.builder().baseUrl(url).apiKey("test").build())
                .openAiClientAsync(
                    OpenAIOkHttpClientAsync.builder().baseUrl(url).apiKey("test").build())
                .build();
        case "inside a decorator" -> {
          ChatModel inner = gpt.build();
          yield new Late(() -> inner);
        }
        default -> gpt.build();
      };
    }
  }

  @ParameterizedTest
  @ValueSource(strings = {"anthropic", "openai", "on the SDK's clients", "inside a decorator"})
  void aModelThatTheApplicationBuildsSendsItsAttemptsAndNotItsSdksRetries(String how) {
    ChatModel model =
        apps.bare(HandBuilt.class)
            .properties("built=" + how)
            .domain("model", "retry.initial-delay=1ms", "breaker.enabled=false")
            .start()
            .get(ChatModel.class);
    provider.answer(drop(), error(500)).always(error(503));

    assertThatThrownBy(() -> model.call("Hi")).hasMessageContaining("503");
    assertThat(provider.requests()).hasSize(3);
    assertThatThrownBy(() -> model.stream("Hi").blockLast()).hasMessageContaining("503");
    assertThat(provider.requests()).hasSize(6);
  }
}
