package dev.agentresilience.springai;

import static dev.agentresilience.testing.ModelReply.text;
import static dev.agentresilience.testing.ModelReply.toolCall;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;
import static org.assertj.core.api.Assertions.catchThrowableOfType;

import com.fasterxml.jackson.annotation.JsonProperty;
import dev.agentresilience.RepairFailedException;
import dev.agentresilience.testing.App;
import dev.agentresilience.testing.Apps;
import dev.agentresilience.testing.ModelProvider;
import jakarta.validation.Valid;
import jakarta.validation.constraints.Max;
import jakarta.validation.constraints.Positive;
import java.time.LocalDate;
import java.util.List;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.ai.chat.client.ChatClient;
import org.springframework.ai.chat.client.advisor.MessageChatMemoryAdvisor;
import org.springframework.ai.chat.memory.ChatMemory;
import org.springframework.ai.chat.memory.MessageWindowChatMemory;
import org.springframework.ai.chat.messages.Message;
import org.springframework.ai.chat.model.ChatModel;
import org.springframework.ai.model.anthropic.autoconfigure.AnthropicChatAutoConfiguration;
import org.springframework.ai.tool.function.FunctionToolCallback;
import org.springframework.boot.autoconfigure.ImportAutoConfiguration;
import org.springframework.core.ParameterizedTypeReference;
import org.springframework.validation.Validator;

class RepairTest {
  private static final String RIGHT = "{\"decision\":\"BUY\",\"score\":7}";
  private static final String TOO_HIGH = "{\"decision\":\"BUY\",\"score\":70}";
  private static final RepairAdvisor REPAIR = RepairAdvisor.of(Verdict.class);

  @RegisterExtension final Apps apps = new Apps();
  @AutoClose private final ModelProvider provider = new ModelProvider();

  enum Decision {
    BUY,
    WAIT
  }

  record Item(@Positive int quantity) {}

  record Verdict(
      Decision decision,
      @Max(10) int score,
      @JsonProperty(required = false) LocalDate until,
      @JsonProperty(required = false) List<@Valid Item> items) {}

  @ImportAutoConfiguration({
    org.springframework.ai.model.tool.autoconfigure.ToolCallingAutoConfiguration.class,
    AnthropicChatAutoConfiguration.class
  })
  static class Claude {}

  private ChatClient.ChatClientRequestSpec ask(RepairAdvisor repair) {
    App app = apps.of(ChatApps.class).properties(provider.properties()).start();
    return ChatApps.client(app).prompt("Buy?").advisors(repair);
  }

  @Test
  void malformedThenAWrongFieldThenRightTakesThreeRequestsAndKeepsOnlyTheLastFault() {
    provider.answer(text("Surely! {oops"), text(TOO_HIGH), text(RIGHT));

    var answer = ask(REPAIR).call().responseEntity(Verdict.class);

    assertThat(answer.entity()).isEqualTo(new Verdict(Decision.BUY, 7, null, null));
    assertThat(provider.requests()).hasSize(3);
    assertThat(provider.requests().get(1).body()).contains("Surely!", "not valid JSON at line 1");
    assertThat(provider.requests().get(2).body())
        .contains("$.score: must be less than or equal to 10")
        .containsOnlyOnce("JSON Schema instance")
        .doesNotContain("Surely", "not valid JSON");
    assertThat(ChatApps.messages(provider, "assistant")).containsExactly(TOO_HIGH);
    assertThat(answer.response().getMetadata().getUsage().getTotalTokens()).isEqualTo(3 * 15);
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '`',
      textBlock =
          """
          ``                                                     | $: the answer is empty
          null                                                   | $: null found
          {"decision":"BUY","score":1} Hope that helps           | $: not valid JSON
          {"score":1}                                            | $.decision: required
          {"decision":null,"score":1}                            | $.decision: required
          {"decision":"SELL","score":1}                          | $.decision: does not have a value in the enumeration
          {"decision":"BUY","score":"high"}                      | $.score: string found, integer expected
          {"decision":"BUY","score":1,"mood":1}                  | $.mood: property 'mood' is not defined
          {"decision":"BUY","score":1,"until":"soon"}            | $.until: Cannot deserialize
          {"decision":"BUY","score":1,"items":[{"quantity":0}]}  | $.items[0].quantity: must be greater than 0
          """)
  void aFaultNamesItsField(String output, String fault) {
    assertThat(new OutputCheck(Verdict.class).faultsOf(output, OutputValidation.standard()))
        .singleElement()
        .asString()
        .startsWith(fault);
  }

  @Test
  void whatEntityAcceptsNeedsNoRepair() {
    provider.answer(text("```json\n{\"decision\":\"WAIT\",\"score\":1,\"until\":null}\n```"));

    assertThat(ask(REPAIR).call().entity(Verdict.class).decision()).isEqualTo(Decision.WAIT);
    assertThat(provider.requests()).hasSize(1);
  }

  @Test
  void theExceptionCarriesTheLastOutputAndItsFaults() {
    provider.answer(text(""), text("no"), text(TOO_HIGH), text(RIGHT));

    RepairFailedException failed =
        catchThrowableOfType(
            RepairFailedException.class, () -> ask(REPAIR).call().entity(Verdict.class));

    assertThat(provider.requests()).hasSize(3);
    assertThat(failed.lastOutput()).isEqualTo(TOO_HIGH);
    assertThat(failed.faults()).containsExactly("$.score: must be less than or equal to 10");
    assertThat(failed.isCutOff()).isFalse();
    assertThat(failed).hasMessageContaining("$.score").hasMessageNotContaining("BUY");
  }

  @ParameterizedTest
  @ValueSource(classes = {ChatApps.class, Claude.class})
  void outputCutOffByTheTokenLimitIsReportedAsThatAtOnce(Class<?> sdk) {
    provider.always(text("{\"decision\":\"BU").atTokenLimit());
    ChatModel model = apps.of(sdk).properties(provider.properties()).start().get(ChatModel.class);

    RepairFailedException failed =
        catchThrowableOfType(
            RepairFailedException.class,
            () -> ChatClient.create(model).prompt("Buy?").advisors(REPAIR).call().content());

    assertThat(failed.isCutOff()).isTrue();
    assertThat(failed).hasMessageContaining("token limit");
    assertThat(provider.requests()).hasSize(1);
  }

  @Test
  void noToolRunsAgainAndNoFailureReachesChatMemory() {
    provider.answer(toolCall("charge", "{}"), text("oops"), toolCall("charge", "{}"), text(RIGHT));
    AtomicInteger charges = new AtomicInteger();
    ChatMemory memory = MessageWindowChatMemory.builder().build();

    Verdict verdict =
        ask(REPAIR)
            .tools(FunctionToolCallback.builder("charge", charges::incrementAndGet).build())
            .advisors(MessageChatMemoryAdvisor.builder(memory).build())
            .advisors(advisor -> advisor.param(ChatMemory.CONVERSATION_ID, "c"))
            .call()
            .entity(Verdict.class);

    assertThat(verdict.score()).isEqualTo(7);
    assertThat(charges).hasValue(1);
    assertThat(ChatApps.toldToModel(provider)).containsExactly("1");
    assertThat(memory.get("c")).extracting(Message::getText).containsExactly("Buy?", RIGHT);
  }

  @Test
  void repairsTakeTheirOwnCountTemperatureAndValidator() {
    provider.always(text(RIGHT));
    RepairAdvisor repair =
        REPAIR
            .maxRepairs(1)
            .temperature(0.1)
            .validator(
                Validator.forType(
                    Verdict.class, (verdict, errors) -> errors.rejectValue("score", "", "is odd")));

    RepairFailedException failed =
        catchThrowableOfType(RepairFailedException.class, () -> ask(repair).call().content());

    assertThat(failed.faults()).containsExactly("$.score: is odd");
    assertThat(provider.requests())
        .extracting(request -> request.json().path("temperature").asString("unset"))
        .containsExactly("unset", "0.1");
    assertThat(provider.requests().get(1).body()).contains("JSON Schema instance");
    assertThatIllegalArgumentException().isThrownBy(() -> REPAIR.maxRepairs(-1));
  }

  @Test
  void theElementsOfAListAreValidated() {
    provider.answer(text("[{\"quantity\":1},{\"quantity\":0}]"), text("[{\"quantity\":1}]"));
    ParameterizedTypeReference<List<Item>> type = new ParameterizedTypeReference<>() {};

    assertThat(ask(RepairAdvisor.of(type)).call().entity(type)).containsExactly(new Item(1));
    assertThat(provider.requests().get(1).body()).contains("$[1].quantity: must be greater");
  }
}
