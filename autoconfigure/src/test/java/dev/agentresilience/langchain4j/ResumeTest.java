package dev.agentresilience.langchain4j;

import static dev.agentresilience.langchain4j.Shop.refunding;
import static dev.agentresilience.testing.ModelReply.text;
import static dev.agentresilience.testing.ScriptedRuns.OUTAGE;
import static dev.agentresilience.testing.ScriptedRuns.calling;
import static dev.agentresilience.testing.ScriptedRuns.withoutIds;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import dev.agentresilience.AgentRun;
import dev.agentresilience.Approvals;
import dev.agentresilience.CallRejectedException;
import dev.agentresilience.RejectionReason;
import dev.agentresilience.RunHistory;
import dev.agentresilience.Runs;
import dev.agentresilience.TaskState;
import dev.agentresilience.TransientToolException;
import dev.agentresilience.langchain4j.Shop.Clerk;
import dev.agentresilience.langchain4j.Shop.Receipt;
import dev.agentresilience.langchain4j.Shop.Style;
import dev.agentresilience.testing.ModelReply;
import dev.langchain4j.agent.tool.CompensateFor;
import dev.langchain4j.agent.tool.Tool;
import dev.langchain4j.data.message.AiMessage;
import dev.langchain4j.data.message.ChatMessage;
import dev.langchain4j.data.message.ChatMessageDeserializer;
import dev.langchain4j.data.message.ChatMessageSerializer;
import dev.langchain4j.data.message.SystemMessage;
import dev.langchain4j.data.message.ToolExecutionResultMessage;
import dev.langchain4j.data.message.UserMessage;
import dev.langchain4j.guardrail.OutputGuardrail;
import dev.langchain4j.guardrail.OutputGuardrailResult;
import dev.langchain4j.invocation.InvocationParameters;
import dev.langchain4j.memory.ChatMemory;
import dev.langchain4j.memory.chat.MessageWindowChatMemory;
import dev.langchain4j.observability.api.listener.AiServiceStartedListener;
import dev.langchain4j.service.AiServices;
import dev.langchain4j.service.MemoryId;
import dev.langchain4j.service.tool.ToolErrorHandlerResult;
import dev.langchain4j.store.memory.chat.ChatMemoryStore;
import java.lang.ref.WeakReference;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Function;
import java.util.function.Supplier;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.ValueSource;

class ResumeTest {
  @AutoClose private static final Shop shop = new Shop();

  private static final List<ModelReply> TURNS =
      List.of(
          calling("unannotated").thinking("Look first.", "c2ln"),
          text("One ", "moment.").andToolCall("stock", "{}").andToolCall("broken", "{}"),
          calling("cancel").thinking("Try to cancel.", "c2lnMg").usage(20, 7),
          refunding("k4", "late"),
          text("Refun", "ded.").thinking("That is all.", "c2lnMw"));

  interface Named {
    String chat(
        @dev.langchain4j.service.UserMessage String question, InvocationParameters parameters);
  }

  interface Chats {
    String chat(@MemoryId String chat, @dev.langchain4j.service.UserMessage String question);
  }

  interface Receipts {
    Receipt receipt(String question);
  }

  /**
   * A window of 0 is no memory, one of 9 is full from the second turn, and one of 6 loses the
   * question.
   */
  @ParameterizedTest(name = "{0}, {1}, window: {2}, concurrent tools: {3}")
  @CsvSource({
    "anthropic, BLOCKING, 0, false",
    "anthropic, BLOCKING, 9, true",
    "anthropic, STREAM, 0, true",
    "anthropic, STREAM, 100, false",
    "anthropic, FUTURE, 9, false",
    "anthropic, PUBLISHER, 100, false",
    "openai, BLOCKING, 6, false",
    "openai, STREAM, 9, true",
    "openai, FUTURE, 0, false",
    "openai, PUBLISHER, 0, false"
  })
  void theRequestAfterAResumeEqualsThatOfAnUnbrokenRun(
      String client, Style style, int window, boolean concurrent) {
    Function<ChatMemory, Supplier<String>> conversationWith =
        memory -> {
          AiServices<Clerk> service =
              client.equals("openai") ? shop.openAi(Clerk.class) : shop.anthropic(Clerk.class);
          if (window > 0) {
            service.chatMemory(memory);
          }
          if (concurrent) {
            service.executeToolsConcurrently();
          }
          Clerk clerk = service.systemMessageProvider(id -> "You are a clerk.").build();
          return () -> style.ask(clerk, "Refund k4");
        };
    shop.newRun(TURNS.toArray(ModelReply[]::new));
    ChatMemory unbrokenMemory = chatSoFar(window);
    String answer;
    try (AgentRun ignored = shop.app.resilience().openRun(shop.runId())) {
      answer = conversationWith.apply(unbrokenMemory).get();
    }
    List<String> unbroken = shop.requests();
    List<String> done = List.copyOf(shop.done);
    assertThat(unbroken).hasSize(TURNS.size());
    assertThat(unbroken.get(4)).contains(client.equals("openai") ? "Try to cancel." : "c2lnMg");

    shop.newRun(TURNS.stream().flatMap(turn -> Stream.of(OUTAGE, turn)).toArray(ModelReply[]::new));
    ChatMemory memory = chatSoFar(window);
    Supplier<String> conversation = conversationWith.apply(memory);
    TURNS.forEach(turn -> assertThat(shop.attempt(conversation)).isNull());
    assertThat(shop.attempt(conversation)).isEqualTo(answer);
    assertThat(shop.attempt(conversation)).as("wholly replayed").isEqualTo(answer);

    List<String> sent = shop.requests();
    assertThat(sent).hasSize(2 * TURNS.size());
    List<String> brokenOff = IntStream.range(0, 5).mapToObj(turn -> sent.get(2 * turn)).toList();
    List<String> resumed = IntStream.range(0, 5).mapToObj(turn -> sent.get(2 * turn + 1)).toList();
    assertThat(resumed).isEqualTo(brokenOff);
    assertThat(withoutIds(resumed)).isEqualTo(withoutIds(unbroken));
    assertThat(shop.done).containsExactlyInAnyOrderElementsOf(done).hasSize(5);
    assertThat(withoutIds(memory.messages())).isEqualTo(withoutIds(unbrokenMemory.messages()));
    assertThat(shop.app.get(Runs.class).find(shop.runId()).orElseThrow())
        .extracting(RunHistory::inputTokens, RunHistory::outputTokens)
        .containsExactly(60L, 27L);
  }

  private static ChatMemory chatSoFar(int window) {
    ChatMemory memory = MessageWindowChatMemory.withMaxMessages(Math.max(1, window));
    memory.add(SystemMessage.from("You are a clerk."));
    for (String earlier : List.of("Hello", "Where is it?")) {
      memory.add(UserMessage.from(earlier), AiMessage.from("Re: " + earlier));
    }
    return memory;
  }

  /** Keeps a chat as JSON, as a database does. */
  private static final class JsonStore implements ChatMemoryStore {
    private volatile String json = "[]";

    @Override
    public List<ChatMessage> getMessages(Object id) {
      return ChatMessageDeserializer.messagesFromJson(json);
    }

    @Override
    public void updateMessages(Object id, List<ChatMessage> messages) {
      json = ChatMessageSerializer.messagesToJson(messages);
    }

    @Override
    public void deleteMessages(Object id) {
      json = "[]";
    }

    ChatMemory memory(int window) {
      return MessageWindowChatMemory.builder().maxMessages(window).chatMemoryStore(this).build();
    }

    List<String> texts() {
      return textsOf(getMessages(""));
    }
  }

  private static List<String> textsOf(List<ChatMessage> chat) {
    return chat.stream().map(ResumeTest::textOf).toList();
  }

  private static String textOf(ChatMessage message) {
    if (message instanceof AiMessage answer) {
      return answer.hasToolExecutionRequests()
          ? answer.toolExecutionRequests().get(0).name() + "?"
          : answer.text();
    }
    return message instanceof UserMessage user
        ? user.singleText()
        : ((ToolExecutionResultMessage) message).text();
  }

  @ParameterizedTest
  @EnumSource(names = {"BLOCKING", "STREAM"})
  void aTaskGoesOnFromTheCallThatWasApproved(Style style) {
    JsonStore chat = new JsonStore();
    shop.newRun(
        calling("stock"),
        refunding("big", "it came late"),
        text("Refunded."),
        refunding("big", "the delay"));
    shop.submit(
        () ->
            style.ask(
                shop.anthropic(Clerk.class).chatMemory(chat.memory(100)).build(), "Refund big"));
    shop.await(TaskState.NEEDS_APPROVAL);
    Approvals approvals = shop.app.get(Approvals.class);
    assertThat(approvals.pending()).hasSize(1);
    chat.memory(100).add(UserMessage.from("Any news?"), AiMessage.from("Not yet."));

    approvals.approve(approvals.pending().get(0).id(), "ann");
    shop.await(TaskState.DONE);

    assertThat(approvals.pending()).isEmpty();
    assertThat(shop.done).containsExactly("stock", "refund big for it came late");
    assertThat(shop.requests())
        .hasSize(3)
        .doesNotHaveDuplicates()
        .last()
        .asString()
        .doesNotContain("Any news?");
    assertThat(chat.texts())
        .containsExactly(
            "Any news?",
            "Not yet.",
            "Refund big",
            "stock?",
            "stock #1",
            "refund?",
            "refund big for it came late #1",
            "Refunded.");
  }

  @ParameterizedTest
  @ValueSource(ints = {100, 3})
  void anAnswerThatATaskRefusesIsAskedAfreshAndReplacedInMemory(int window) {
    JsonStore chat = new JsonStore();
    chat.memory(window).add(UserMessage.from("Hello"), AiMessage.from("Hi"));
    shop.newRun(refunding("k5", "late"), text("Bad"), text("Good"));

    shop.submit(
        () -> {
          if (shop.anthropic(Clerk.class)
              .chatMemory(chat.memory(window))
              .build()
              .chat("Refund k5")
              .equals("Bad")) {
            throw new TransientToolException("Not good enough");
          }
        });
    shop.await(TaskState.DONE);

    List<String> whole =
        List.of("Hello", "Hi", "Refund k5", "refund?", "refund k5 for late #1", "Good");
    assertThat(chat.texts()).isEqualTo(whole.subList(Math.max(0, 6 - window), 6));
    assertThat(shop.requests()).hasSize(3).last().isEqualTo(shop.requests().get(1));
  }

  @ParameterizedTest
  @EnumSource
  void aCallThatHasEndedIsNotKeptInMemory(Style style) {
    List<WeakReference<UUID>> ids = new CopyOnWriteArrayList<>();
    AiServiceStartedListener listener =
        start -> ids.add(new WeakReference<>(start.invocationContext().invocationId()));
    Clerk clerk =
        shop.anthropic(Clerk.class)
            .chatMemory(MessageWindowChatMemory.withMaxMessages(20))
            .registerListener(listener)
            .build();
    shop.newRun(calling("stock"), text("Done"), calling("broken"), OUTAGE, text("Done"));

    style.ask(clerk, "Outside a run");
    assertThat(shop.attempt(() -> style.ask(clerk, "Go"))).isNull();
    assertThat(shop.attempt(() -> style.ask(clerk, "Go"))).isEqualTo("Done");
    // An idle connection may still refer to its last exchange.
    shop.newRun(text("Done"));
    style.ask(shop.anthropic(Clerk.class).build(), "Another");

    assertThat(ids).hasSize(3);
    await()
        .atMost(Duration.ofSeconds(10))
        .untilAsserted(
            () -> {
              System.gc();
              assertThat(ids).allMatch(id -> id.refersTo(null));
            });
  }

  static class Seats {
    final List<String> held = new CopyOnWriteArrayList<>();

    @Tool
    public void hold(String seat) {
      held.add(seat);
    }

    @CompensateFor("hold")
    public void release(String seat) {
      held.remove(seat);
    }
  }

  @Test
  void waitingForApprovalCompensatesNothing() {
    Seats seats = new Seats();
    Clerk clerk = shop.anthropic(Clerk.class).tools(seats).compensateOnToolErrors(true).build();
    shop.newRun(
        ModelReply.toolCall("hold", "{\"seat\":\"4A\"}"),
        refunding("big2", "moved"),
        text("Moved."));
    shop.submit(() -> clerk.chat("Move me"));
    shop.await(TaskState.NEEDS_APPROVAL);

    Approvals approvals = shop.app.get(Approvals.class);
    approvals.approve(approvals.pending().get(0).id(), "ann");
    shop.await(TaskState.DONE);

    assertThat(seats.held).containsExactly("4A");
  }

  /** Keeps every message, and has no store. */
  private record Transcript(Object id, List<ChatMessage> kept) implements ChatMemory {
    @Override
    public List<ChatMessage> messages() {
      return new ArrayList<>(kept);
    }

    @Override
    public void add(ChatMessage message) {
      kept.add(message);
    }

    @Override
    public void clear() {
      kept.clear();
    }
  }

  static class Polite implements OutputGuardrail {
    @Override
    public OutputGuardrailResult validate(AiMessage answer) {
      return answer.text().equals("No") ? reprompt("Rude", "Be polite") : success();
    }
  }

  @ParameterizedTest
  @EnumSource(names = {"BLOCKING", "STREAM"})
  void aGuardrailsSecondRequestIsReplayedIntoAMemoryOfTheApplications(Style style) {
    Function<ChatMemory, Clerk> clerkWith =
        memory ->
            shop.anthropic(Clerk.class).chatMemory(memory).outputGuardrails(new Polite()).build();
    ChatMemory unbroken = new Transcript("chat", new ArrayList<>());
    shop.newRun(calling("stock"), text("No"), text("Sorry, no"));
    String answer = style.ask(clerkWith.apply(unbroken), "Go");

    ChatMemory memory = new Transcript("chat", new ArrayList<>());
    Supplier<String> conversation = () -> style.ask(clerkWith.apply(memory), "Go");
    shop.newRun(calling("stock"), text("No"), OUTAGE, text("Sorry, no"));
    assertThat(shop.attempt(conversation)).isNull();
    assertThat(shop.attempt(conversation)).isEqualTo(answer);
    assertThat(shop.attempt(conversation)).isEqualTo(answer);

    assertThat(shop.requests()).hasSize(4).last().isEqualTo(shop.requests().get(2));
    assertThat(textsOf(memory.messages())).isEqualTo(textsOf(unbroken.messages()));
  }

  static class Expert {
    @Tool
    public String consult() {
      return shop.anthropic(Clerk.class).build().chat("Refund big3");
    }
  }

  @ParameterizedTest
  @EnumSource(names = {"BLOCKING", "STREAM"})
  void aServiceInsideAToolGoesOnAfterItsApproval(Style style) {
    Clerk clerk = shop.anthropic(Clerk.class).tools(new Expert()).build();
    shop.newRun(calling("consult"), refunding("big3", "late"), text("Inner"), text("Outer"));
    shop.submit(() -> style.ask(clerk, "Ask the expert"));
    shop.await(TaskState.NEEDS_APPROVAL);

    Approvals approvals = shop.app.get(Approvals.class);
    approvals.approve(approvals.pending().get(0).id(), "ann");
    shop.await(TaskState.DONE);

    assertThat(shop.done).containsExactly("refund big3 for late");
    assertThat(shop.requests())
        .hasSize(4)
        .doesNotHaveDuplicates()
        .last()
        .asString()
        .contains("Inner");
  }

  @Test
  void aMemoryThatDiedWithItsProcessIsFilledAgain() {
    shop.newRun(calling("stock"), text("Done"));
    for (int attempt = 0; attempt < 2; attempt++) {
      ChatMemory memory = MessageWindowChatMemory.withMaxMessages(10);
      shop.attempt(() -> shop.anthropic(Clerk.class).chatMemory(memory).build().chat("Go"));

      assertThat(textsOf(memory.messages())).containsExactly("Go", "stock?", "stock #1", "Done");
    }
  }

  @Test
  void theSameWordsInAnotherChatAreAnotherQuestion() {
    Chats chats =
        shop.anthropic(Chats.class)
            .chatMemoryProvider(id -> MessageWindowChatMemory.withMaxMessages(10))
            .build();
    shop.newRun(text("For Ann"), text("For Bob"));

    shop.attempt(() -> chats.chat("ann", "Hi") + chats.chat("bob", "Hi"));

    assertThat(shop.attempt(() -> chats.chat("bob", "Hi") + ", " + chats.chat("ann", "Hi")))
        .isEqualTo("For Bob, For Ann");
  }

  @Test
  void whatRetrievalAddsIsNoPartOfTheQuestion() {
    AtomicInteger found = new AtomicInteger();
    JsonStore chat = new JsonStore();
    Clerk clerk =
        shop.anthropic(Clerk.class)
            .chatMemory(chat.memory(10))
            .contentRetriever(
                query ->
                    List.of(
                        dev.langchain4j.rag.content.Content.from(
                            "Page " + found.incrementAndGet())))
            .build();
    shop.newRun(text("Found"));

    shop.attempt(() -> clerk.chat("Go"));

    assertThat(shop.attempt(() -> clerk.chat("Go"))).isEqualTo("Found");
    assertThat(found).hasValue(2);
    assertThat(chat.texts()).hasSize(2);
  }

  private static Supplier<String> on(String day) {
    return () ->
        shop.anthropic(Clerk.class).systemMessageProvider(id -> "It is " + day).build().chat("Go");
  }

  @Test
  void aChangedSettingGoesOnOnlyWhereAnEffectRestsOnIt() {
    shop.newRun(text("Monday's"), text("Tuesday's"));
    shop.attempt(on("Monday"));
    assertThat(shop.attempt(on("Tuesday"))).isEqualTo("Tuesday's");

    shop.newRun(refunding("k6", "late"), OUTAGE, text("Refunded."));
    shop.attempt(on("Monday"));
    assertThat(shop.attempt(on("Tuesday"))).isEqualTo("Refunded.");
    assertThat(shop.requests()).last().asString().contains("Tuesday", "refund k6 for late #1");
  }

  @Test
  void aChangedQuestionStopsTheRunUnlessItIsNamed() {
    Named named = shop.anthropic(Named.class).build();
    shop.newRun(refunding("k7", "late"), OUTAGE, refunding("K-7", "late"));
    shop.attempt(() -> named.chat("At 9:00", new InvocationParameters()));
    assertThatThrownBy(() -> shop.attempt(() -> named.chat("At 9:05", new InvocationParameters())))
        .isInstanceOfSatisfying(
            CallRejectedException.class,
            stop -> assertThat(stop.reason()).isEqualTo(RejectionReason.QUESTION_CHANGED));
    assertThat(shop.done).hasSize(1);

    InvocationParameters triage = InvocationParameters.from(AgentRun.STEP, "triage");
    shop.newRun(refunding("k7", "late"), OUTAGE, text("Refunded."));
    shop.attempt(() -> named.chat("At 9:00", triage));
    assertThat(shop.attempt(() -> named.chat("At 9:05", triage))).isEqualTo("Refunded.");
    assertThat(shop.requests()).last().asString().contains("refund k7 for late #1");
  }

  @Test
  void aResultThatTheServiceReturnsItselfIsReplayedAsTheObject() {
    Receipts receipts = shop.anthropic(Receipts.class).build();
    shop.newRun(calling("receipt"));

    shop.attempt(() -> receipts.receipt("Go"));

    assertThat(shop.attempt(() -> receipts.receipt("Go"))).isEqualTo(new Receipt("receipt #1", 7));
  }

  @Test
  void aStreamThatWasCancelledIsAskedAgain() {
    Clerk clerk = shop.anthropic(Clerk.class).build();
    shop.newRun(text("Ha", "lf").thenHang(), text("Who", "le"));

    String second =
        shop.attempt(
            () -> {
              CompletableFuture<Boolean> cancelled = new CompletableFuture<>();
              clerk.stream("Go")
                  .onPartialResponseWithContext(
                      (part, context) -> {
                        context.streamingHandle().cancel();
                        cancelled.complete(true);
                      })
                  .onError(cancelled::completeExceptionally)
                  .start();
              cancelled.join();
              return Style.STREAM.ask(clerk, "Go");
            });

    assertThat(second).isEqualTo("Whole");
    assertThat(shop.attempt(() -> Style.STREAM.ask(clerk, "Go"))).isEqualTo("Whole");
  }

  @Test
  void aFailureIsReplayedAsTheApplicationsHandlerWordedIt() {
    Clerk clerk =
        shop.anthropic(Clerk.class)
            .toolExecutionErrorHandler(
                (error, context) -> ToolErrorHandlerResult.text("Sorry: " + error.getMessage()))
            .build();
    shop.newRun(calling("broken"), OUTAGE, text("Done"));

    shop.attempt(() -> clerk.chat("Go"));
    shop.attempt(() -> clerk.chat("Go"));

    assertThat(shop.requests()).hasSize(3).last().asString().contains("Sorry: broken #1");
    assertThat(shop.done).hasSize(1);
  }
}
