package dev.agentresilience.springai.resume;

import static dev.agentresilience.springai.resume.Shop.refunding;
import static dev.agentresilience.testing.ModelReply.text;
import static dev.agentresilience.testing.ScriptedRuns.OUTAGE;
import static dev.agentresilience.testing.ScriptedRuns.calling;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import dev.agentresilience.AgentRun;
import dev.agentresilience.Approvals;
import dev.agentresilience.TaskState;
import dev.agentresilience.springai.ChatApps;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Function;
import java.util.function.Supplier;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.ai.chat.client.ChatClient;
import org.springframework.ai.chat.client.ChatClient.ChatClientRequestSpec;
import org.springframework.ai.chat.client.advisor.MessageChatMemoryAdvisor;
import org.springframework.ai.chat.memory.ChatMemory;
import org.springframework.ai.chat.memory.MessageWindowChatMemory;
import org.springframework.ai.chat.messages.AssistantMessage;
import org.springframework.ai.chat.messages.Message;
import org.springframework.ai.chat.messages.UserMessage;
import org.springframework.ai.chat.model.ChatModel;

/** Chat memory holds each message once, however often a run is attempted. */
class ChatMemoryTest {
  @AutoClose private static final Shop shop = new Shop("openai", Agent.class);

  private ChatMemory memory = MessageWindowChatMemory.builder().build();

  private ChatClientRequestSpec remembering(ChatClientRequestSpec request) {
    return request.advisors(
        all ->
            all.advisors(MessageChatMemoryAdvisor.builder(memory).build())
                .param(ChatMemory.CONVERSATION_ID, "chat"));
  }

  private String ask(String question) {
    return remembering(shop.prompt(question)).call().content();
  }

  private void chat(String question, String answer) {
    memory.add("chat", List.of(new UserMessage(question), new AssistantMessage(answer)));
  }

  private List<String> remembered() {
    return memory.get("chat").stream().map(Message::getText).toList();
  }

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void threeApprovalsStoreTheQuestionOnce(boolean streamed) {
    shop.newRun(refunding("big-1"), refunding("big-2"), refunding("big-3"), text("Refunded."));
    Approvals approvals = shop.app.get(Approvals.class);

    shop.submit(() -> ChatApps.ask(remembering(shop.prompt("Refund all")), streamed));
    for (int count = 0; count < 3; count++) {
      await().pollInterval(Duration.ofMillis(10)).until(() -> !approvals.pending().isEmpty());
      approvals.approve(approvals.pending().get(0).id(), "ada");
    }

    await()
        .pollInterval(Duration.ofMillis(10))
        .until(() -> shop.awaitRest().state() == TaskState.DONE);
    assertThat(remembered()).containsExactly("Refund all", "Refunded.");
    assertThat(shop.requests()).hasSize(4);
    assertThat(shop.done).hasSize(3);
  }

  @Test
  void whatIsSaidInTheChatMeanwhileIsKeptAndChangesNoRequest() {
    chat("Hello", "Hi");
    shop.newRun(calling("stock"), OUTAGE, text("In stock."));

    shop.attempt(() -> ask("Is it there?"));
    chat("Is it there?", "Still looking.");
    shop.attempt(() -> ask("Is it there?"));

    assertThat(shop.requests().get(2)).isEqualTo(shop.requests().get(1));
    assertThat(remembered())
        .containsExactly(
            "Hello", "Hi", "Is it there?", "Still looking.", "Is it there?", "In stock.");
  }

  @ParameterizedTest(name = "window {0}")
  @ValueSource(ints = {2, 4, 20})
  void earlierConversationsOfTheRunAreNotAddedAgain(int window) {
    memory = MessageWindowChatMemory.builder().maxMessages(window).build();
    shop.newRun(text("A1"), text("A2"), text("A3"), OUTAGE, text("A4"));
    Supplier<String> work = () -> ask("Q1") + ask("More") + ask("More") + ask("Q4");

    shop.attempt(work);

    assertThat(shop.attempt(work)).isEqualTo("A1A2A3A4");
    assertThat(shop.requests().get(4)).isEqualTo(shop.requests().get(3));
    List<String> all = List.of("Q1", "A1", "More", "A2", "More", "A3", "Q4", "A4");
    assertThat(remembered()).isEqualTo(all.subList(Math.max(0, 8 - window), 8));
  }

  @Test
  void aMemoryThatDiedWithItsProcessIsFilledAgain() {
    shop.newRun(text("A1"), text("A2"), OUTAGE, text("A3"));
    Supplier<String> work = () -> ask("Q1") + ask("Q2") + ask("Q3");

    shop.attempt(work);
    memory = MessageWindowChatMemory.builder().build();
    shop.attempt(work);

    assertThat(shop.requests().get(3)).isEqualTo(shop.requests().get(2));
    assertThat(remembered()).containsExactly("Q1", "A1", "Q2", "A2", "Q3", "A3");
  }

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void anAttemptThatEndsAroundTheWriteLeavesEachMessageOnce(boolean isWritten) {
    chat("Hello", "Hi");
    ChatMemory kept = memory;
    AtomicBoolean fails = new AtomicBoolean(true);
    memory =
        new ChatMemory() {
          @Override
          public void add(String id, List<Message> messages) {
            if (isWritten || !fails.get()) {
              kept.add(id, messages);
            }
            if (fails.getAndSet(false)) {
              throw new IllegalStateException("The database has gone");
            }
          }

          @Override
          public List<Message> get(String id) {
            return kept.get(id);
          }

          @Override
          public void clear(String id) {
            kept.clear(id);
          }
        };
    shop.newRun(text("A1"));

    assertThatThrownBy(() -> shop.attempt(() -> ask("Q1"))).hasMessage("The database has gone");
    shop.attempt(() -> ask("Q1"));

    assertThat(remembered()).containsExactly("Hello", "Hi", "Q1", "A1");
  }

  @Test
  void answersThatTheTaskRejectedAreReplaced() {
    chat("Hello", "Hi");
    shop.newRun(text("bad 1"), text("bad 2"), text("good 1"), text("good 2"));

    shop.submit(() -> check(ask("Q1") + ask("Q2")));

    assertThat(shop.awaitRest().state()).isEqualTo(TaskState.DONE);
    assertThat(shop.requests().get(2)).isEqualTo(shop.requests().get(0));
    assertThat(shop.requests().get(3)).isEqualTo(shop.requests().get(1).replace("bad", "good"));
    assertThat(remembered()).containsExactly("Hello", "Hi", "Q1", "good 1", "Q2", "good 2");
  }

  private static void check(String answer) {
    if (answer.contains("bad")) {
      throw new IllegalStateException("Not good enough");
    }
  }

  @Test
  void aClientThatWasMadeByHandGoesOnAlthoughItsMemoryRepeatsTheQuestion() {
    chat("Hello", "Hi");
    shop.newRun(refunding("k4"), OUTAGE, text("Refunded."));
    ChatClient client = ChatClient.create(shop.app.get(ChatModel.class));
    Supplier<String> work =
        () -> remembering(client.prompt("Refund").tools(shop.tools())).call().content();

    shop.attempt(work);

    assertThat(shop.attempt(work)).isEqualTo("Refunded.");
    assertThat(shop.done).containsExactly("refund k4");
    assertThat(shop.requests()).hasSize(3).last().asString().contains("refund k4 #1");
  }

  static final class Agent {
    private final ChatClient client;

    Agent(ChatModel model) {
      client = ChatClient.create(model);
    }
  }

  @Test
  void aClientThatABeanMakesByHandStoresTheQuestionOnceAndReadsItsName() {
    shop.newRun(refunding("k4"), OUTAGE, text("Refunded."));
    Agent agent = shop.app.get(Agent.class);
    Function<String, Supplier<String>> work =
        question ->
            () ->
                remembering(agent.client.prompt(question).tools(shop.tools()))
                    .advisors(all -> all.param(AgentRun.STEP, "ticket"))
                    .call()
                    .content();

    shop.attempt(work.apply("Refund at 9:00"));

    assertThat(shop.attempt(work.apply("Refund at 9:01"))).isEqualTo("Refunded.");
    assertThat(shop.done).containsExactly("refund k4");
    assertThat(shop.requests()).hasSize(3);
    assertThat(remembered()).containsExactly("Refund at 9:01", "Refunded.");
  }
}
