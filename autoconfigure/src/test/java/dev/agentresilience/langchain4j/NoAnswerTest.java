package dev.agentresilience.langchain4j;

import static dev.agentresilience.testing.ModelReply.text;
import static dev.agentresilience.testing.ModelReply.toolCall;
import static dev.agentresilience.testing.NoAnswers.errorInside;
import static dev.agentresilience.testing.NoAnswers.textWithNoFinishReason;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.SoftAssertions.assertSoftly;

import dev.agentresilience.langchain4j.ChainedModelsTest.Models;
import dev.agentresilience.langchain4j.ChainedModelsTest.Stock;
import dev.agentresilience.langchain4j.Shop.Clerk;
import dev.agentresilience.langchain4j.Shop.Style;
import dev.agentresilience.testing.App;
import dev.agentresilience.testing.Apps;
import dev.agentresilience.testing.ModelProvider;
import dev.agentresilience.testing.ModelReply;
import dev.agentresilience.testing.NoAnswers;
import dev.langchain4j.data.message.ToolExecutionResultMessage;
import dev.langchain4j.model.chat.ChatModel;
import dev.langchain4j.model.chat.StreamingChatModel;
import dev.langchain4j.service.AiServices;
import java.util.List;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.beans.factory.BeanFactory;

class NoAnswerTest {
  @RegisterExtension final Apps apps = new Apps();
  @AutoClose private final ModelProvider provider = new ModelProvider();

  private App app;

  record Beans(BeanFactory factory) {}

  private AiServices<Clerk> service(String model) {
    app = apps.of(Models.class, Beans.class).bean(ModelProvider.class, provider);
    app.domain("model", "retry.initial-delay=1ms", "retry.budget.enabled=false");
    BeanFactory beans = app.settings("run.max-repeats=2").start().get(Beans.class).factory();
    return AiServices.builder(Clerk.class)
        .chatModel(beans.getBean(model, ChatModel.class))
        .streamingChatModel(beans.getBean(model + "Stream", StreamingChatModel.class))
        .tools(new Stock());
  }

  private static boolean streams(Style style) {
    return style == Style.STREAM || style == Style.PUBLISHER;
  }

  @ParameterizedTest
  @ValueSource(strings = {"gpt", "claude"})
  void eachWayOfHoldingNoAnswerIsATransientFailureAndIsRetried(String model) {
    Clerk clerk = service(model).build();
    provider.always(text("Hello"));

    assertSoftly(
        softly -> {
          for (Style style : Style.values()) {
            NoAnswers.passing(model.equals("gpt"), streams(style))
                .forEach(
                    (name, reply) ->
                        softly
                            .assertThatCode(() -> assertRetried(clerk, style, reply))
                            .as(style + ": " + name)
                            .doesNotThrowAnyException());
          }
        });
  }

  private void assertRetried(Clerk clerk, Style style, ModelReply reply) {
    long before = app.attempts("transient");
    provider.answer(reply);
    assertThat(style.ask(clerk, "Hi")).isEqualTo("Hello");
    assertThat(app.attempts("transient")).isEqualTo(before + 1);
  }

  @Test
  void anErrorInsideIsJudgedByItsCode() {
    Clerk clerk = service("gpt").build();

    for (Style style : Style.values()) {
      provider.answer(errorInside(402, "No credit"), errorInside(400, "Bad messages"));
      assertThatThrownBy(() -> style.ask(clerk, "Hi")).hasMessageContaining("No credit");
      assertThatThrownBy(() -> style.ask(clerk, "Hi")).hasMessageContaining("Bad messages");
    }
    provider.answer(errorInside(429, "Slow down"), text("Hello"));
    assertThat(clerk.chat("Hi")).isEqualTo("Hello");

    assertThat(List.of("throttled", "exhausted", "permanent"))
        .map(app::attempts)
        .containsExactly(1L, 4L, 4L);
  }

  @ParameterizedTest
  @ValueSource(strings = {"gpt", "claude"})
  void anAnswerThatIsEmptyForAReasonIsNoFault(String model) {
    Clerk clerk = service(model).build();
    String filtered = model.equals("gpt") ? "content_filter" : "refusal";

    for (Style style : Style.values()) {
      provider.answer(text().usage(9, 0).atTokenLimit(), text().usage(9, 0).finishReason(filtered));
      provider.answer(toolCall("stock", "{\"item\":\"k\"}"), text().usage(9, 0));
      for (int call = 0; call < 3; call++) {
        assertThat(style.ask(clerk, "Hi")).isNullOrEmpty();
      }
    }
    assertThat(provider.requests()).hasSize(16);
  }

  @Test
  void aStreamOfTextIsWholeByItsLastLineUnlessAnErrorCameBeforeThat() {
    Clerk clerk = service("gpt").build();
    provider.answer(textWithNoFinishReason("Hello", true));
    assertThat(Style.STREAM.ask(clerk, "Hi")).isEqualTo("Hello");

    for (ModelReply broken :
        List.of(
            textWithNoFinishReason("Hel", false),
            text("Hel").finishReason("error"),
            NoAnswers.textThenErrorChunk())) {
      provider.answer(broken);
      assertThatThrownBy(() -> Style.STREAM.ask(clerk, "Hi")).hasMessageContaining("The model");
    }
    assertThat(provider.requests()).hasSize(4);
  }

  @ParameterizedTest
  @EnumSource
  void aModelThatAsksForAToolThatDoesNotExistIsToldAndMaxRepeatsBoundsIt(Style style) {
    Clerk clerk = service("gpt").build();
    provider.answer(toolCall("stok", "{}"), text("Sorry"));

    assertThat(style.ask(clerk, "Hi")).isEqualTo("Sorry");
    assertThat(provider.requests().get(1).body()).contains("Tool stok does not exist.");

    provider.always(request -> toolCall("stok", "{\"try\":" + provider.requests().size() + "}"));
    assertThatThrownBy(() -> style.ask(clerk, "Hi")).hasMessageContaining("max-repeats");
    assertThat(provider.requests()).hasSize(2 + 4);
  }

  @Test
  void theApplicationsOwnStrategyForSuchAToolStays() {
    Clerk clerk =
        service("gpt")
            .hallucinatedToolNameStrategy(
                call -> ToolExecutionResultMessage.from(call, "Own words"))
            .build();
    provider.answer(toolCall("stok", "{}"), text("Sorry"));

    clerk.chat("Hi");

    assertThat(provider.requests().get(1).body()).contains("Own words");
  }
}
