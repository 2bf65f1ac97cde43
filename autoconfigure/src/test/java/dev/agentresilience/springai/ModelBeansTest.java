package dev.agentresilience.springai;

import static dev.agentresilience.testing.ModelReply.error;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.agentresilience.TransientToolException;
import dev.agentresilience.model.Guarded;
import dev.agentresilience.settings.TestSettings;
import dev.agentresilience.springai.model.GuardedChatModel;
import dev.agentresilience.testing.App;
import dev.agentresilience.testing.ModelProvider;
import dev.agentresilience.tool.MistakesException;
import java.time.Duration;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.springframework.ai.chat.messages.AssistantMessage;
import org.springframework.ai.chat.model.ChatModel;
import org.springframework.ai.chat.model.ChatResponse;
import org.springframework.ai.chat.model.Generation;
import org.springframework.ai.chat.prompt.Prompt;
import org.springframework.ai.retry.RetryUtils;
import org.springframework.ai.retry.autoconfigure.SpringAiRetryAutoConfiguration;
import org.springframework.beans.factory.annotation.Value;
import org.springframework.boot.autoconfigure.ImportAutoConfiguration;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Primary;
import org.springframework.core.retry.RetryPolicy;
import org.springframework.core.retry.RetryTemplate;
import org.springframework.http.client.JdkClientHttpRequestFactory;
import org.springframework.web.client.ResponseErrorHandler;
import org.springframework.web.client.RestClient;
import reactor.core.publisher.Flux;

/** The domains of model beans, and what start-up says of their list. */
class ModelBeansTest {
  @RegisterExtension final ModelApps apps = new ModelApps();
  private final ModelProvider provider = apps.provider;

  @Test
  void oneModelOfAnyKindIsGuardedInTheDomainModelWithItsPreset() {
    App app = apps.bare(Flaky.class).start();

    assertThat(app.domainNamed("model").definition())
        .isEqualTo(TestSettings.domain("preset=model"));
    assertThat(app.get(ChatModel.class).stream("Hi").blockLast()).isEqualTo("Hello");
    assertThat(app.calls("success")).isEqualTo(1);
  }

  @Test
  void theDomainKeepsItsPresetUnderOtherKeys() {
    App app = apps.bare(Flaky.class).domain("model", "retry.initial-delay=1ms").start();

    assertThat(app.domainNamed("model").definition())
        .isEqualTo(TestSettings.domain("preset=model", "retry.initial-delay=1ms"));
    assertThat(app.get(ChatModel.class).call("Hi")).isEqualTo("Hello");
  }

  @Test
  void switchedOffTheBeanIsInjectedAsItIs() {
    App app = apps.bare(Flaky.class).settings("enabled=false").start();

    assertThat(app.get(ChatModel.class)).isInstanceOf(Flaky.class);
  }

  static class Flaky implements ChatModel {
    private int calls;

    @Override
    public ChatResponse call(Prompt prompt) {
      if (calls++ == 0) {
        throw new TransientToolException("Busy");
      }
      return hello();
    }

    @Override
    public Flux<ChatResponse> stream(Prompt prompt) {
      return Flux.just(hello());
    }

    private static ChatResponse hello() {
      return new ChatResponse(List.of(new Generation(new AssistantMessage("Hello"))));
    }
  }

  @Test
  void severalModelsWithNoListHaveADomainEachAndThePrimaryOneIsInjected() {
    App app = apps.bare(TwoOwn.class).start();

    assertThat(Guarded.unwrap(app.get(ChatModel.class))).isSameAs(app.get(TwoOwn.class).main);
    assertThat(List.of("main", "spare"))
        .extracting(name -> app.domainNamed(name).definition())
        .containsOnly(TestSettings.domain("preset=model"));
  }

  @Test
  void aPrimaryBeanInTheListGivesWayToTheChainAndStillWinsForItsClass() {
    App app =
        apps.bare(TwoOwn.class)
            .settings("chat.models[0].bean=main", "chat.models[0].domain=model")
            .start();

    assertThat(app.get(ChatModel.class)).isInstanceOf(GuardedChatModel.class);
    assertThat(Guarded.unwrap(app.get(Flaky.class))).isSameAs(app.get(TwoOwn.class).main);
  }

  static class TwoOwn {
    final Flaky main = new Flaky();

    @Bean
    @Primary
    Flaky main() {
      return main;
    }

    @Bean
    Flaky spare() {
      return new Flaky();
    }
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          [0].bean=mian;[0].domain=model                    | "mian" is not the name of a chat model's bean. Use one of: main, spare.
          [0].bean=spare;[0].domain=model                   | The bean 'main' is primary
          [0].bean=main;[0].domain=modle                    | Did you mean model?
          [0].bean=main;[0].domain=claude                   | Add agent.resilience.domains.claude.preset=model.
          [0].bean=main                                     | chat.models[0].domain: It is missing.
          [0].domain=model                                  | chat.models[0].bean: It is missing.
          [0].bean=main;[0].domain=model;[0].modell=x       | Did you mean agent.resilience.chat.models[0].model?
          [1].bean=main;[1].domain=model                    | not numbered 0, 1, 2
          =main                                             | Write each entry as
          [0]=main                                          | Write each entry as
          [0].bean=main;[0].domain=model;[1].bean=main;[1].domain=model | is in the list already
          """)
  void aMistakeInTheListFailsStartUpWithItsFix(String keys, String message) {
    App app = apps.bare(TwoOwn.class);
    List.of(keys.split(";", -1)).forEach(key -> app.settings("chat.models" + key));

    assertThatThrownBy(app::start)
        .isInstanceOf(MistakesException.class)
        .hasMessageContaining(message);
  }

  @ParameterizedTest
  @CsvSource({
    "503, Down, 3",
    "429, Slow down, 3",
    "429, Your credit balance is too low, 1",
    "400, Bad, 1"
  })
  void aModelOnRestClientSendsItsAttemptsAndNotSpringAisRetries(
      int status, String words, int sent) {
    App app =
        apps.bare(OnRestClient.class)
            .properties(
                "spring.ai.retry.backoff.initial-interval=1ms", "spring.ai.retry.max-attempts=1")
            .domain("model", "retry.initial-delay=1ms")
            .start();
    provider.always(error(status, "error", words));

    assertThatThrownBy(() -> app.get(ChatModel.class).call("Hi")).hasMessageContaining(words);
    assertThat(provider.requests()).hasSize(sent);

    provider.always(error(503));
    assertThatThrownBy(() -> Guarded.unwrap(app.get(OnRestClient.class)).call("Hi"))
        .hasMessageContaining("503");
    assertThat(provider.requests()).hasSize(sent + 2);
  }

  @Test
  void aRetryTemplateThatIsNoBeanMakesNoRetriesEither() {
    RetryTemplate own =
        new RetryTemplate(RetryPolicy.builder().maxRetries(4).delay(Duration.ZERO).build());
    App app =
        apps.bare()
            .bean(
                ChatModel.class,
                new OnRestClient(own, RetryUtils.DEFAULT_RESPONSE_ERROR_HANDLER, provider.url()))
            .domain("model", "retry.initial-delay=1ms")
            .start();
    provider.always(error(503));

    assertThatThrownBy(() -> app.get(ChatModel.class).call("Hi")).hasMessageContaining("503");
    assertThat(provider.requests()).hasSize(3);
  }

  /** Built as Spring AI's models for Mistral and DeepSeek are. */
  @ImportAutoConfiguration(SpringAiRetryAutoConfiguration.class)
  static class OnRestClient implements ChatModel {
    private final RetryTemplate retries;
    private final RestClient http;

    @SuppressWarnings("removal") // Spring AI still hands its models this handler.
    OnRestClient(
        RetryTemplate retries,
        ResponseErrorHandler errors,
        @Value("${spring.ai.openai.base-url}") String url) {
      this.retries = retries;
      http =
          RestClient.builder()
              .requestFactory(new JdkClientHttpRequestFactory())
              .baseUrl(url)
              .defaultStatusHandler(errors)
              .build();
    }

    @Override
    public ChatResponse call(Prompt prompt) {
      RetryUtils.execute(retries, () -> http.post().body("{}").retrieve().toBodilessEntity());
      return Flaky.hello();
    }
  }
}
