package dev.agentresilience.springai.resume;

import static dev.agentresilience.springai.ChatApps.ask;
import static dev.agentresilience.springai.resume.Shop.refunding;
import static dev.agentresilience.testing.ModelReply.text;
import static dev.agentresilience.testing.ScriptedRuns.OUTAGE;
import static dev.agentresilience.testing.ScriptedRuns.calling;
import static dev.agentresilience.testing.ScriptedRuns.withoutIds;
import static org.assertj.core.api.Assertions.assertThat;

import dev.agentresilience.AgentRun;
import dev.agentresilience.RunHistory;
import dev.agentresilience.Runs;
import dev.agentresilience.testing.ModelReply;
import java.util.List;
import java.util.function.Supplier;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.MethodSource;
import org.springframework.ai.chat.client.ChatClient;
import org.springframework.ai.chat.client.advisor.MessageChatMemoryAdvisor;
import org.springframework.ai.chat.memory.ChatMemory;
import org.springframework.ai.chat.memory.MessageWindowChatMemory;
import org.springframework.ai.chat.messages.AssistantMessage;
import org.springframework.ai.chat.messages.UserMessage;
import org.springframework.ai.chat.model.ChatModel;

/** A conversation is broken off at each of its turns, and sends what an unbroken one does. */
class SameRequestTest {
  @AutoClose private static final Shop anthropic = new Shop("anthropic");
  @AutoClose private static final Shop openai = new Shop("openai");

  private static final List<ModelReply> TURNS =
      List.of(
          calling("unannotated").andToolCall("unannotated", "{}").thinking("Look first.", "c2ln"),
          text("One ", "moment.").andToolCall("stock", "{}").andToolCall("broken", "{}"),
          calling("cancel").thinking("Try to cancel.", "c2lnMg").usage(20, 7),
          refunding("k4"),
          text("Refun", "ded.").thinking("That is all.", "c2lnMw"));

  enum Client {
    INJECTED,
    MADE_BY_HAND,
    WITH_A_FULL_MEMORY,
    WITH_MEMORY_IN_THE_LOOP
  }

  static Stream<Arguments> ways() {
    return Stream.of("anthropic", "openai")
        .flatMap(
            sdk ->
                Stream.of(Client.values())
                    .flatMap(
                        client ->
                            Stream.of(
                                Arguments.of(sdk, client, false),
                                Arguments.of(sdk, client, true))));
  }

  @ParameterizedTest(name = "{0}, {1}, streamed: {2}")
  @MethodSource("ways")
  void theRequestAfterAResumeEqualsThatOfAnUnbrokenRun(
      String sdk, Client client, boolean streamed) {
    Shop shop = sdk.equals("openai") ? openai : anthropic;
    shop.newRun(TURNS.toArray(ModelReply[]::new));
    ChatMemory unbrokenMemory = memoryFor(client);
    String answer;
    try (AgentRun ignored = shop.app.resilience().openRun(shop.runId())) {
      answer = conversation(shop, client, unbrokenMemory, streamed).get();
    }
    List<String> unbroken = shop.requests();
    List<String> done = List.copyOf(shop.done);
    assertThat(unbroken).hasSize(TURNS.size());
    assertThat(unbroken.get(4)).contains(sdk.equals("openai") ? "Try to cancel." : "c2lnMg");

    shop.newRun(TURNS.stream().flatMap(turn -> Stream.of(OUTAGE, turn)).toArray(ModelReply[]::new));
    ChatMemory memory = memoryFor(client);
    Supplier<String> conversation = conversation(shop, client, memory, streamed);
    TURNS.forEach(turn -> assertThat(shop.attempt(conversation)).isNull());
    assertThat(shop.attempt(conversation)).isEqualTo(answer);
    assertThat(shop.attempt(conversation)).as("wholly replayed").isEqualTo(answer);

    List<String> sent = shop.requests();
    assertThat(sent).hasSize(2 * TURNS.size());
    List<String> brokenOff = IntStream.range(0, 5).mapToObj(turn -> sent.get(2 * turn)).toList();
    List<String> resumed = IntStream.range(0, 5).mapToObj(turn -> sent.get(2 * turn + 1)).toList();
    assertThat(resumed).isEqualTo(brokenOff);
    assertThat(withoutIds(resumed)).isEqualTo(withoutIds(unbroken));
    assertThat(shop.done).isEqualTo(done).hasSize(6);
    assertThat(textsIn(memory)).isEqualTo(textsIn(unbrokenMemory));
    assertThat(shop.app.get(Runs.class).find(shop.runId()).orElseThrow())
        .extracting(RunHistory::inputTokens, RunHistory::outputTokens)
        .containsExactly(60L, 27L);
  }

  private static ChatMemory memoryFor(Client client) {
    ChatMemory memory =
        MessageWindowChatMemory.builder()
            .maxMessages(client == Client.WITH_A_FULL_MEMORY ? 4 : 100)
            .build();
    for (String earlier : List.of("Hello", "Where is it?")) {
      memory.add("chat", List.of(new UserMessage(earlier), new AssistantMessage("Re: " + earlier)));
    }
    return memory;
  }

  private static List<String> textsIn(ChatMemory memory) {
    return memory.get("chat").stream().map(each -> each.getMessageType() + each.getText()).toList();
  }

  private static Supplier<String> conversation(
      Shop shop, Client client, ChatMemory memory, boolean streamed) {
    ChatClient.Builder builder =
        client == Client.MADE_BY_HAND
            ? ChatClient.builder(shop.app.get(ChatModel.class))
            : shop.app.get(ChatClient.Builder.class);
    MessageChatMemoryAdvisor.Builder remembering = MessageChatMemoryAdvisor.builder(memory);
    if (client == Client.WITH_A_FULL_MEMORY) {
      builder.defaultAdvisors(remembering.build());
    } else if (client == Client.WITH_MEMORY_IN_THE_LOOP) {
      builder.defaultAdvisors(remembering.order(0).build());
    }
    ChatClient built = builder.build();
    return () ->
        ask(
            built
                .prompt("Refund k4")
                .system("You are a clerk.")
                .advisors(all -> all.param(ChatMemory.CONVERSATION_ID, "chat"))
                .tools(shop.tools()),
            streamed);
  }
}
