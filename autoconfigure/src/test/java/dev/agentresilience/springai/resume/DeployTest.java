package dev.agentresilience.springai.resume;

import static dev.agentresilience.springai.resume.Shop.refunding;
import static dev.agentresilience.testing.ModelReply.text;
import static dev.agentresilience.testing.ScriptedRuns.OUTAGE;
import static dev.agentresilience.testing.ScriptedRuns.calling;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.agentresilience.AgentRun;
import dev.agentresilience.TaskRun;
import dev.agentresilience.TaskState;
import java.time.Duration;
import java.util.Map;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.UnaryOperator;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.ai.anthropic.AnthropicChatOptions;
import org.springframework.ai.chat.client.ChatClient.ChatClientRequestSpec;
import org.springframework.ai.tool.annotation.Tool;
import org.springframework.core.io.ByteArrayResource;
import org.springframework.util.MimeTypeUtils;

/** The code that asks has changed between two attempts of a task. */
class DeployTest {
  @AutoClose private static final Shop shop = new Shop("anthropic");

  static class NewTool {
    @Tool
    public String track() {
      return "on its way";
    }
  }

  enum Change {
    DATE("2 March"),
    TOOL("track"),
    OPTION("2048");

    final String shownAs;

    Change(String shownAs) {
      this.shownAs = shownAs;
    }

    ChatClientRequestSpec of(ChatClientRequestSpec request) {
      return switch (this) {
        case DATE -> request.system("Today is 2 March.");
        case TOOL -> request.tools(new NewTool());
        case OPTION -> request.options(AnthropicChatOptions.builder().thinkingEnabled(2048));
      };
    }
  }

  private static ChatClientRequestSpec asBefore() {
    return shop.prompt("Refund k4")
        .system("Today is 1 March.")
        .options(AnthropicChatOptions.builder().thinkingEnabled(1024));
  }

  private static TaskRun work(
      UnaryOperator<ChatClientRequestSpec> first, UnaryOperator<ChatClientRequestSpec> later) {
    AtomicInteger attempts = new AtomicInteger();
    shop.submit(
        () -> (attempts.getAndIncrement() == 0 ? first : later).apply(asBefore()).call().content());
    return shop.awaitRest();
  }

  @ParameterizedTest
  @EnumSource
  void aChangedSettingGoesOnWhereAnEffectRestsOnTheConversation(Change change) {
    shop.newRun(refunding("k4"), OUTAGE, text("Refunded."));

    assertThat(work(same -> same, change::of).state()).isEqualTo(TaskState.DONE);

    assertThat(shop.done).containsExactly("refund k4");
    assertThat(shop.requests())
        .hasSize(3)
        .last()
        .asString()
        .contains("refund k4 #1", change.shownAs);
  }

  @ParameterizedTest
  @EnumSource
  void aChangedSettingIsAskedAfreshOtherwise(Change change) {
    shop.newRun(calling("stock"), OUTAGE, text("Sold out."));

    assertThat(work(same -> same, change::of).state()).isEqualTo(TaskState.DONE);

    assertThat(shop.requests())
        .hasSize(3)
        .last()
        .asString()
        .contains(change.shownAs)
        .doesNotContain("stock #1");
  }

  @Test
  void whatNoModelSeesIsNoChange() {
    shop.newRun(calling("stock"), OUTAGE, text("Sold out."));
    UnaryOperator<ChatClientRequestSpec> anew =
        request ->
            request
                .toolContext(Map.of("session", new Object()))
                .user(user -> user.text("See").media(MimeTypeUtils.IMAGE_PNG, picture(1)))
                .options(
                    AnthropicChatOptions.builder()
                        .timeout(Duration.ofNanos(System.nanoTime() % 999).plusHours(1)));

    work(anew, anew);

    assertThat(shop.requests()).hasSize(3).last().asString().contains("stock #1");
  }

  private static ByteArrayResource picture(int pixel) {
    return new ByteArrayResource(new byte[] {(byte) pixel});
  }

  @Test
  void anotherPictureIsAnotherQuestion() {
    shop.newRun(calling("stock"), OUTAGE, text("Sold out."));

    work(
        request ->
            request.user(user -> user.text("See").media(MimeTypeUtils.IMAGE_PNG, picture(1))),
        request ->
            request.user(user -> user.text("See").media(MimeTypeUtils.IMAGE_PNG, picture(2))));

    assertThat(shop.requests()).hasSize(3).last().asString().doesNotContain("stock #1");
  }

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void aChangedQuestionGetsNoRecordedAnswer(boolean isNamed) {
    shop.newRun(calling("stock"), OUTAGE, refunding("k5"), text("Refunded."));
    UnaryOperator<ChatClientRequestSpec> naming = isNamed ? DeployTest::named : same -> same;

    TaskRun run = work(naming, request -> naming.apply(request).user("Or rather k5"));

    assertThat(run.state()).isEqualTo(TaskState.DONE);
    assertThat(shop.requests().get(2)).doesNotContain("stock #1");
    assertThat(shop.done).containsExactly("stock", "refund k5");
  }

  @Test
  void aChangedQuestionThatLeavesAnEffectBehindIsADeadLetterBeforeTheNext() {
    shop.newRun(refunding("k4"), OUTAGE, refunding("K4"), text("Refunded."));

    TaskRun run = work(same -> same, request -> request.user("Please."));

    assertThat(run.state()).isEqualTo(TaskState.DEAD);
    assertThat(String.valueOf(run.lastError())).contains("STEP", "step");
    assertThat(shop.done).containsExactly("refund k4");
  }

  @Test
  void aNamedConversationGoesOnInOtherWords() {
    shop.newRun(refunding("k4"), OUTAGE, text("Refunded."));

    TaskRun run = work(DeployTest::named, request -> named(request).user("Please."));

    assertThat(run.state()).isEqualTo(TaskState.DONE);
    assertThat(shop.done).containsExactly("refund k4");
    assertThat(shop.requests()).hasSize(3).last().asString().contains("Please.", "refund k4 #1");
  }

  @Test
  void aBlankNameIsRefused() {
    shop.newRun();

    assertThatThrownBy(
            () ->
                shop.attempt(
                    () ->
                        asBefore().advisors(all -> all.param(AgentRun.STEP, " ")).call().content()))
        .hasMessageContaining("AgentRun.STEP is blank");
  }

  private static ChatClientRequestSpec named(ChatClientRequestSpec request) {
    return request.advisors(all -> all.param(AgentRun.STEP, "refund"));
  }
}
