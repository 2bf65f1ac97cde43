package dev.agentresilience.springai;

import static dev.agentresilience.springai.ChatApps.ask;
import static dev.agentresilience.springai.ChatApps.client;
import static dev.agentresilience.springai.ChatApps.toldToModel;
import static dev.agentresilience.testing.ModelReply.error;
import static dev.agentresilience.testing.ModelReply.text;
import static dev.agentresilience.testing.ModelReply.toolCall;
import static dev.agentresilience.testing.NoAnswers.errorInside;
import static dev.agentresilience.testing.Rejected.assertRejected;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import dev.agentresilience.Alert;
import dev.agentresilience.AlertCause;
import dev.agentresilience.AlertChannel;
import dev.agentresilience.RejectionReason;
import dev.agentresilience.springai.ChatModelTest.Till;
import dev.agentresilience.testing.App;
import dev.agentresilience.testing.ModelProvider;
import dev.agentresilience.testing.ModelReply;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.ai.chat.model.ChatModel;

/** What is wrong with a model, and not with the request. */
class ModelFaultTest {
  private static final List<String> TWO = List.of("gpt", "claude");
  private static final String INVALID = "invalid_request_error";

  @RegisterExtension final ModelApps apps = new ModelApps();
  private final ModelProvider provider = apps.provider;

  @ParameterizedTest
  @CsvSource({"404,false,name", "401,true,key"})
  void theNextModelAnswersAndAnAlertLastsUntilTheFirstDoes(int status, boolean stream, String why) {
    List<Alert> alerts = new CopyOnWriteArrayList<>();
    App app = apps.chain(TWO).bean(AlertChannel.class, alerts::add).start();
    provider.answer(error(status, INVALID, "Not for sk-secret")).always(text("Hello"));

    assertThat(ask(client(app).prompt("Hi"), stream)).isEqualTo("Hello");

    await().until(() -> alerts.size() == 1);
    assertThat(alerts.get(0).cause()).isEqualTo(AlertCause.MODEL_UNUSABLE);
    assertThat(alerts.get(0).subject()).contains("openAiChatModel");
    assertThat(alerts.get(0).detail()).contains(why, "HTTP " + status).doesNotContain("secret");

    ask(client(app).prompt("Hi"), stream);

    await().until(() -> alerts.size() == 2 && alerts.get(1).resolved());
    assertThat(provider.models()).containsExactly("gpt", "claude", "gpt");
  }

  @Test
  void aRefusalMovesOnWhereItsWordsAreAboutTheModelOrThePromptsLength() {
    ChatModel model = apps.chain(TWO).start().get(ChatModel.class);

    for (ModelReply refusal :
        List.of(
            error(403),
            error(410),
            errorInside(401, "No auth credentials found"),
            errorInside(404, "No endpoints found"),
            error(400, INVALID, "API key not valid. Please pass a valid API key."),
            error(400, INVALID, "The model `llama3-70b-8192` has been decommissioned"),
            error(400, INVALID, "openai/gpt-2 is not a valid model ID"),
            error(400, INVALID, "The provided model identifier is invalid."),
            error(400, INVALID, "Unsupported parameter: 'max_tokens' is not supported"),
            error(400, INVALID, "`temperature` and `top_p` cannot both be specified"),
            error(400, INVALID, "max_tokens: 64000 > 8192, which is the maximum allowed number"),
            error(400, INVALID, "registry.ollama.ai/library/gemma does not support tools"),
            error(400, INVALID, "Please reduce the length of the messages or completion."),
            error(400, INVALID, "This model's maximum prompt length is 131072"))) {
      provider.answer(refusal, text("Hello"));
      assertThat(model.call("Hi")).isEqualTo("Hello");
    }
    assertThat(provider.requests()).hasSize(28);

    for (ModelReply aboutTheRequest :
        List.of(
            error(400, INVALID, "messages: at least one message is required"),
            error(403, INVALID, "This model requires moderation. Your input was flagged"),
            error(400, "content_filter", "The prompt triggered the content management policy"))) {
      provider.answer(aboutTheRequest);
      assertThatThrownBy(() -> model.call("Hi")).isInstanceOf(RuntimeException.class);
    }
    assertThat(provider.requests()).hasSize(31);
  }

  @Test
  void afterManySuccessesAnOutageOfTheFirstModelGetsAtMostNineRequests() {
    ChatModel model = apps.chain(TWO).start().get(ChatModel.class);
    provider.always(
        request ->
            request.isAnthropic() || provider.requests().size() <= 20 ? text("Hello") : error(503));

    for (int call = 0; call < 30; call++) {
      assertThat(model.call("Hi")).isEqualTo("Hello");
    }

    assertThat(provider.models()).filteredOn("gpt"::equals).hasSize(20 + 9);
  }

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void aModelThatAsksForAToolThatDoesNotExistIsToldAndMaxRepeatsBoundsIt(boolean stream) {
    App app = apps.of("openai").settings("run.max-repeats=2").start();
    Till till = new Till();
    provider.answer(toolCall("pay", "{}").andToolCall("charge", "{}"), text("Paid"));

    assertThat(ask(client(app).prompt("Pay").tools(till), stream)).isEqualTo("Paid");

    assertThat(toldToModel(provider).get(0)).startsWith("Tool pay does not exist.");
    assertThat(till.charges).hasValue(1);
    assertThat(provider.requests().get(1).json().path("tools"))
        .hasSameSizeAs(provider.requests().get(0).json().path("tools"));

    provider.always(request -> toolCall("pay", "{\"try\":" + provider.requests().size() + "}"));
    assertRejected(
        RejectionReason.REPEATED, () -> ask(client(app).prompt("Pay").tools(till), stream));
    assertThat(provider.requests()).hasSize(2 + 4);
  }
}
