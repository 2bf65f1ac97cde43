package dev.agentresilience.springai;

import static dev.agentresilience.springai.ChatApps.ask;
import static dev.agentresilience.springai.ChatApps.client;
import static dev.agentresilience.testing.ModelReply.text;
import static dev.agentresilience.testing.ModelReply.toolCall;
import static dev.agentresilience.testing.NoAnswers.errorInside;
import static dev.agentresilience.testing.NoAnswers.textWithNoFinishReason;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.catchThrowable;
import static org.assertj.core.api.SoftAssertions.assertSoftly;

import dev.agentresilience.TransientToolException;
import dev.agentresilience.springai.ChatModelTest.Till;
import dev.agentresilience.testing.App;
import dev.agentresilience.testing.ModelProvider;
import dev.agentresilience.testing.ModelReply;
import dev.agentresilience.testing.NoAnswers;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.ai.chat.prompt.ChatOptions;

class NoAnswerTest {
  @RegisterExtension final ModelApps apps = new ModelApps();
  private final ModelProvider provider = apps.provider;

  @ParameterizedTest
  @CsvSource({"openai,false", "openai,true", "anthropic,false", "anthropic,true"})
  void eachWayOfHoldingNoAnswerIsATransientFailureAndIsRetried(String sdk, boolean stream) {
    App app = apps.of(sdk).domain("model", "retry.budget.enabled=false").start();
    provider.always(text("Hello"));

    assertSoftly(
        softly ->
            NoAnswers.passing(sdk.equals("openai"), stream)
                .forEach(
                    (name, reply) -> {
                      long before = app.attempts("transient");
                      provider.answer(reply);
                      softly
                          .assertThatCode(
                              () -> {
                                assertThat(ask(client(app).prompt("Hi"), stream))
                                    .isEqualTo("Hello");
                                assertThat(app.attempts("transient")).isEqualTo(before + 1);
                              })
                          .as(name)
                          .doesNotThrowAnyException();
                    }));
  }

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void anErrorInsideIsJudgedByItsCode(boolean stream) {
    App app = apps.of("openai").start();
    provider.answer(errorInside(429, "Slow down"), text("Hello"));
    provider.answer(errorInside(402, "No credit"), errorInside(400, "Bad messages"));

    assertThat(ask(client(app).prompt("Hi"), stream)).isEqualTo("Hello");
    assertThatThrownBy(() -> ask(client(app).prompt("Hi"), stream)).hasMessageContaining("credit");
    assertThatThrownBy(() -> ask(client(app).prompt("Hi"), stream)).hasMessageContaining("Bad");

    assertThat(List.of("throttled", "exhausted", "permanent")).map(app::attempts).containsOnly(1L);
    assertThat(provider.requests()).hasSize(4);
  }

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void besideAHealthyModelAllCallsAreAnsweredAndTheBreakerOpens(boolean stream) {
    App app = apps.chain(List.of("gpt", "claude")).start();
    List<ModelReply> faults =
        List.of(
            errorInside(502, "Provider returned error"),
            NoAnswers.passing(true, stream).get("no choices"));
    provider.always(
        request ->
            request.isAnthropic() ? text("Hello") : faults.get(provider.requests().size() % 2));
    provider.answer(errorInside(429, "Try again in 10ms"));

    for (int call = 0; call < 25; call++) {
      assertThat(ask(client(app).prompt("Hi"), stream)).isEqualTo("Hello");
    }

    assertThat(app.domainNamed("gpt").breaker().isOpen()).isTrue();
  }

  @ParameterizedTest
  @CsvSource({"openai,false", "openai,true", "anthropic,false", "anthropic,true"})
  void anAnswerThatIsEmptyForAReasonIsNoFault(String sdk, boolean stream) {
    App app = apps.of(sdk).start();
    String filtered = sdk.equals("openai") ? "content_filter" : "refusal";
    provider.answer(
        text().usage(10, 0).atTokenLimit(), text().usage(10, 0).finishReason(filtered), text());
    provider.answer(toolCall("charge", "{}"), text().usage(10, 0), text().usage(10, 0));

    for (int call = 0; call < 3; call++) {
      assertThat(ask(client(app).prompt("Hi"), stream)).isNullOrEmpty();
    }
    assertThat(ask(client(app).prompt("Pay").tools(new Till()), stream)).isNullOrEmpty();
    var stopping = ChatOptions.builder().stopSequences(List.of("\n"));
    assertThat(ask(client(app).prompt("Hi").options(stopping), stream)).isNullOrEmpty();

    assertThat(provider.requests()).hasSize(6);
    assertThat(app.attempts("transient")).isZero();
  }

  @Test
  void aStreamOfTextIsWholeByItsLastLineUnlessItsFinishReasonIsError() {
    App app = apps.of("openai").start();
    String quoted = "data: [DONE] \"finish_reason\":\"error\" {\"error\":{\"code\":502}}";
    provider.answer(textWithNoFinishReason("Hello", true), text(quoted).finishReason("eos"));

    assertThat(ask(client(app).prompt("Hi"), true)).isEqualTo("Hello");
    assertThat(ask(client(app).prompt("Hi"), true)).isEqualTo(quoted);

    for (ModelReply broken :
        List.of(
            textWithNoFinishReason("data: [DONE]", false),
            text("Hel").finishReason("error"),
            text("l".repeat(50_000), "l".repeat(50_000)).finishReason("error"))) {
      provider.answer(broken);
      List<String> seen = new ArrayList<>();
      Throwable thrown =
          catchThrowable(
              () -> client(app).prompt("Hi").stream().content().doOnNext(seen::add).blockLast());
      assertThat(thrown).isInstanceOf(TransientToolException.class);
      assertThat(seen).isNotEmpty();
    }
    assertThat(provider.requests()).hasSize(5);
  }

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void aToolCallWhoseFinishReasonIsErrorDoesNotRun(boolean stream) {
    App app = apps.of("openai").start();
    Till till = new Till();
    provider.answer(toolCall("charge", "{}").finishReason("error"), text("Hello"));

    assertThat(ask(client(app).prompt("Pay").tools(till), stream)).isEqualTo("Hello");
    assertThat(till.charges).hasValue(0);
  }
}
