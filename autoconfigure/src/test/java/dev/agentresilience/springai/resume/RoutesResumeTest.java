package dev.agentresilience.springai.resume;

import static dev.agentresilience.springai.ChatApps.ask;
import static dev.agentresilience.springai.resume.Shop.refunding;
import static dev.agentresilience.testing.ModelReply.text;
import static dev.agentresilience.testing.ScriptedRuns.OUTAGE;
import static dev.agentresilience.testing.ScriptedRuns.calling;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.agentresilience.AgentRun;
import dev.agentresilience.TaskState;
import dev.agentresilience.ToolRefusedException;
import dev.agentresilience.springai.RepairAdvisor;
import dev.agentresilience.springai.provider.MessageParts;
import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.CyclicBarrier;
import java.util.concurrent.Semaphore;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Supplier;
import java.util.function.UnaryOperator;
import java.util.stream.Collectors;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.ai.chat.client.ChatClient;
import org.springframework.ai.chat.client.ChatClientRequest;
import org.springframework.ai.chat.client.ChatClientResponse;
import org.springframework.ai.chat.client.advisor.api.AdvisorChain;
import org.springframework.ai.chat.client.advisor.api.BaseAdvisor;
import org.springframework.ai.chat.messages.AssistantMessage;
import org.springframework.ai.chat.model.ChatModel;
import org.springframework.ai.chat.model.ChatResponse;
import org.springframework.ai.chat.model.Generation;
import org.springframework.ai.chat.prompt.ChatOptions;
import org.springframework.ai.chat.prompt.Prompt;
import org.springframework.ai.model.chat.client.autoconfigure.ChatClientBuilderConfigurer;
import org.springframework.ai.model.tool.ToolCallingChatOptions;
import org.springframework.ai.model.tool.ToolCallingManager;
import org.springframework.ai.support.ToolCallbacks;
import org.springframework.ai.tool.execution.ToolExecutionException;
import org.springframework.ai.tool.execution.ToolExecutionExceptionProcessor;
import org.springframework.beans.factory.annotation.Qualifier;
import org.springframework.boot.test.system.CapturedOutput;
import org.springframework.boot.test.system.OutputCaptureExtension;
import org.springframework.context.annotation.Bean;
import org.springframework.core.Ordered;
import reactor.core.publisher.Flux;

/** Each way to a model or a tool leads through the journal. */
class RoutesResumeTest {
  @AutoClose private static final Shop shop = new Shop("openai");

  record Verdict(int score) {}

  /** Changes each request before the loop of tool calls. */
  record Before(UnaryOperator<Prompt> change) implements BaseAdvisor {
    @Override
    public ChatClientRequest before(ChatClientRequest request, AdvisorChain chain) {
      return request.mutate().prompt(change.apply(request.prompt())).build();
    }

    @Override
    public ChatClientResponse after(ChatClientResponse response, AdvisorChain chain) {
      return response;
    }

    @Override
    public int getOrder() {
      return Ordered.HIGHEST_PRECEDENCE + 10;
    }
  }

  private static ChatClient client() {
    return shop.app.get(ChatClient.Builder.class).build();
  }

  private static ChatModel model() {
    return shop.app.get(ChatModel.class);
  }

  /** The last request but one has failed. */
  private static void assertResumes(Supplier<String> work, String answer, int requests) {
    try {
      assertThat(shop.attempt(work)).isNull();
    } catch (IllegalStateException ofBaseAdvisor) {
      assertThat(ofBaseAdvisor).hasStackTraceContaining("503");
    }
    assertThat(shop.attempt(work)).isEqualTo(answer);
    assertThat(shop.requests()).hasSize(requests);
    assertThat(shop.requests().get(requests - 1)).isEqualTo(shop.requests().get(requests - 2));
  }

  @Test
  void aRepairIsATurn() {
    shop.newRun(calling("stock"), text("{\"score\": \"high\"}"), OUTAGE, text("{\"score\": 9}"));

    assertResumes(
        () ->
            "Score "
                + shop.prompt("Buy?")
                    .advisors(RepairAdvisor.of(Verdict.class))
                    .call()
                    .entity(Verdict.class)
                    .score(),
        "Score 9",
        4);
    assertThat(shop.done).containsExactly("stock");
  }

  @Test
  void answersThatCouldNotBeRepairedAreAskedAfresh() {
    shop.newRun(refunding("k4"), text("no"), text("never"), text("{\"score\": 9}"));

    shop.submit(
        () ->
            shop.prompt("Buy?")
                .advisors(RepairAdvisor.of(Verdict.class).maxRepairs(1))
                .call()
                .entity(Verdict.class));

    assertThat(shop.awaitRest().state()).isEqualTo(TaskState.DONE);
    assertThat(shop.requests().get(3)).isEqualTo(shop.requests().get(1));
  }

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void aChainSendsEachModelWhatItWouldHave(boolean streamed) throws IOException {
    try (Shop chain = new Shop("both")) {
      chain.newRun(OUTAGE, calling("stock").thinking("GPT thinks.", ""));
      chain.then(calling("unannotated").thinking("Claude thinks.", "c2ln"));
      chain.then(OUTAGE, OUTAGE, OUTAGE, text("Done."));
      Supplier<String> work = () -> ask(chain.prompt("Go"), streamed);

      assertThat(chain.attempt(work)).isNull();
      assertThat(chain.attempt(work)).isEqualTo("Done.");

      List<String> sent = chain.requests();
      assertThat(sent.subList(5, 7)).isEqualTo(sent.subList(3, 5));
      assertThat(sent.get(5)).contains("c2ln");
      assertThat(sent.get(6)).contains("GPT thinks.").doesNotContain("c2ln");
      assertThat(chain.done).containsExactly("stock", "unannotated");
    }
  }

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void toolsThatAnAdvisorAddsAreRecorded(boolean streamed) {
    shop.newRun(calling("unannotated"), OUTAGE, text("Done."));
    Before adding =
        new Before(
            prompt ->
                new Prompt(
                    prompt.getInstructions(),
                    ((ToolCallingChatOptions) prompt.getOptions())
                        .mutate()
                        .toolCallbacks(ToolCallbacks.from(shop.tools()))
                        .build()));

    assertResumes(() -> ask(client().prompt("Go").advisors(adding), streamed), "Done.", 3);
    assertThat(shop.done).containsExactly("unannotated");
  }

  static class OwnProcessor implements ToolExecutionExceptionProcessor {
    @Override
    public String process(ToolExecutionException failure) {
      if (failure.getCause() instanceof ToolRefusedException refusal) {
        throw refusal;
      }
      return "Sorry: " + failure.getCause().getMessage();
    }
  }

  @Test
  void whatIsRecordedOfAFailureIsWhatTheApplicationsProcessorLetTheModelSee() throws IOException {
    try (Shop own = new Shop("openai", OwnProcessor.class)) {
      own.newRun(calling("broken"), OUTAGE, calling("cancel"));
      Supplier<String> work = () -> own.prompt("Go").call().content();

      own.attempt(work);
      assertThatThrownBy(() -> own.attempt(work)).hasMessage("already shipped #2");
      assertThatThrownBy(() -> own.attempt(work)).hasMessage("already shipped #3");

      assertThat(own.requests()).hasSize(3).last().isEqualTo(own.requests().get(1));
      assertThat(own.requests().get(2)).contains("Sorry: broken #1");
    }
  }

  @Test
  void whatRetrievalAddsIsNoPartOfTheQuestion() {
    shop.newRun(calling("stock"), OUTAGE, text("Done."));
    AtomicInteger documents = new AtomicInteger();
    Before retrieval =
        new Before(prompt -> prompt.augmentUserMessage("Go, by " + documents.incrementAndGet()));
    Supplier<String> work = () -> shop.prompt("Go").advisors(retrieval).call().content();

    shop.attempt(work);

    assertThat(shop.attempt(work)).isEqualTo("Done.");
    assertThat(shop.requests()).hasSize(3).last().asString().contains("Go, by 2", "stock #1");
  }

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void aConversationInsideAToolGoesOnToo(boolean streamed) {
    shop.newRun(calling("research"), calling("stock"), OUTAGE, text("Found."), text("Done."));
    shop.inTool = () -> ask(shop.prompt("Go"), streamed);

    shop.submit(() -> ask(shop.prompt("Go"), streamed));

    assertThat(shop.awaitRest().state()).isEqualTo(TaskState.DONE);
    assertThat(shop.requests()).hasSize(5).last().asString().contains("Found.");
    assertThat(shop.requests().get(3)).isEqualTo(shop.requests().get(2));
    assertThat(shop.done).containsExactly("stock");
  }

  /** A model that is no bean, and says what it was asked and how many requests came before. */
  private static ChatClient echoing(AtomicInteger requests, Runnable onRequest) {
    ChatModel model =
        prompt -> {
          onRequest.run();
          String text = prompt.getContents() + " " + requests.incrementAndGet();
          return new ChatResponse(List.of(new Generation(new AssistantMessage(text))));
        };
    return configured(model);
  }

  private static ChatClient configured(ChatModel model) {
    return shop.app
        .get(ChatClientBuilderConfigurer.class)
        .configure(ChatClient.builder(model))
        .build();
  }

  @Test
  void conversationsOnParallelThreadsKeepTheirOwnAnswersInAnyOrder() {
    shop.newRun();
    AtomicInteger requests = new AtomicInteger();
    CyclicBarrier together = new CyclicBarrier(4);
    ChatClient client = echoing(requests, () -> awaitAll(together));
    Map<String, String> first =
        shop.attempt(() -> inParallel(client, List.of("a:x", "b:x", "a:y", "b:y")));

    ChatClient later = echoing(requests, () -> {});
    Map<String, String> second =
        shop.attempt(
            () -> {
              Map<String, String> all = new HashMap<>();
              List.of("b:y", "a:y", "b:x", "a:x")
                  .forEach(each -> all.putAll(inParallel(later, List.of(each))));
              return all;
            });

    assertThat(second).isEqualTo(first).hasSize(4);
    assertThat(requests).hasValue(4);
  }

  /** Each is a system prompt and a question. */
  private static Map<String, String> inParallel(ChatClient client, List<String> asked) {
    AgentRun run = AgentRun.current();
    Map<String, CompletableFuture<String>> answers = new HashMap<>();
    for (String each : asked) {
      Supplier<String> work =
          () ->
              client
                  .prompt(each.substring(2))
                  .system(each.substring(0, 2))
                  .advisors(all -> all.param(AgentRun.ID, run))
                  .call()
                  .content();
      answers.put(each, CompletableFuture.supplyAsync(work, job -> new Thread(job).start()));
    }
    return asked.stream().collect(Collectors.toMap(each -> each, each -> answers.get(each).join()));
  }

  private static void awaitAll(CyclicBarrier barrier) {
    try {
      barrier.await();
    } catch (Exception broken) {
      throw new IllegalStateException(broken);
    }
  }

  @Test
  void theSameQuestionTwiceHasTwoAnswers() {
    shop.newRun(text("Heads"), text("Tails"), OUTAGE, text("Edge"));
    Supplier<String> toss = () -> client().prompt("Toss").call().content();

    assertResumes(() -> toss.get() + toss.get() + toss.get(), "HeadsTailsEdge", 4);
  }

  @Test
  void directCallsAndAClientWithoutToolsThatWasMadeByHandAreRecorded() {
    shop.newRun(text("A"), text("B"), text("C"), OUTAGE, text("D"));

    assertResumes(
        () ->
            model().call("One")
                + model().stream("Two").collect(Collectors.joining()).block()
                + ask(ChatClient.create(model()).prompt("Three"), true)
                + ask(ChatClient.create(model()).prompt("Four"), false),
        "ABCD",
        5);
  }

  /** Changes each answer, so that it differs from that of the model inside. */
  static class Wrappers {
    @Bean
    ChatModel wrapper(@Qualifier("openAiChatModel") ChatModel inner) {
      return new ChatModel() {
        @Override
        public ChatOptions getOptions() {
          return inner.getOptions();
        }

        @Override
        public ChatResponse call(Prompt prompt) {
          return marked(inner.call(prompt));
        }

        @Override
        public Flux<ChatResponse> stream(Prompt prompt) {
          return inner.stream(prompt).map(Wrappers::marked);
        }
      };
    }

    private static ChatResponse marked(ChatResponse answer) {
      return answer.getResult() != null && "Done.".equals(answer.getResult().getOutput().getText())
          ? new ChatResponse(
              List.of(
                  new Generation(new AssistantMessage("Done!"), answer.getResult().getMetadata())),
              answer.getMetadata())
          : answer;
    }
  }

  @Test
  void aRequestThroughTwoGuardedModelsIsOneTurn() throws IOException {
    List<String> domains =
        List.of(
            "chat.models[0].bean=wrapper",
            "chat.models[0].domain=model",
            "domains.open-ai-chat-model.retry.max-attempts=1");
    try (Shop own = new Shop("openai", domains, Wrappers.class)) {
      ChatClient client = ChatClient.create(own.app.get(ChatModel.class));
      for (boolean streamed : List.of(false, true)) {
        own.newRun(calling("unannotated"), text("Done."));
        Supplier<String> work = () -> ask(client.prompt("Go").tools(own.tools()), streamed);

        assertThat(own.attempt(work)).isEqualTo("Done!");
        assertThat(own.attempt(work)).isEqualTo("Done!");
        assertThat(own.requests()).hasSize(2);
        assertThat(own.done).containsExactly("unannotated");
      }
    }
  }

  @Test
  void anApplicationsOwnLoopGoesOn() {
    shop.newRun(calling("unannotated"), calling("stock"), OUTAGE, text("Done."));

    assertResumes(
        () -> {
          ToolCallingChatOptions options =
              ((ToolCallingChatOptions) model().getOptions())
                  .mutate()
                  .toolCallbacks(ToolCallbacks.from(shop.tools()))
                  .build();
          ToolCallingManager manager = ToolCallingManager.builder().build();
          Prompt prompt = new Prompt("Go", options);
          ChatResponse answer = model().call(prompt);
          while (answer.hasToolCalls()) {
            prompt =
                new Prompt(manager.executeToolCalls(prompt, answer).conversationHistory(), options);
            answer = model().call(prompt);
          }
          return answer.getResult().getOutput().getText();
        },
        "Done.",
        4);
    assertThat(shop.done).containsExactly("unannotated", "stock");
  }

  @Test
  void aCallThatWasCutOffDoesNotRunWhenItsAnswerIsReplayed() {
    shop.newRun(
        calling("research").andToolCall("refund", "{\"orderId\":\"k\"}").atTokenLimit(),
        OUTAGE,
        text("Found."),
        text("Done."));
    shop.inTool = () -> client().prompt("Find").call().content();

    shop.submit(() -> shop.prompt("Go").call().content());

    assertThat(shop.awaitRest().state()).isEqualTo(TaskState.DONE);
    assertThat(shop.requests()).hasSize(4);
    assertThat(shop.done).isEmpty();
  }

  @Test
  void aStreamPassesThroughLiveAndOneThatWasLeftIsNotRecorded() {
    Semaphore cues = new Semaphore(1);
    shop.newRun(text("Half ", "of it").onCue(cues), text("All ", "of it"));

    String first =
        shop.attempt(
            () -> client().prompt("Go").stream().content().blockFirst(Duration.ofMinutes(1)));

    assertThat(first).isEqualTo("Half ");
    assertThat(shop.attempt(() -> ask(client().prompt("Go"), true))).isEqualTo("All of it");
    assertThat(shop.attempt(() -> ask(client().prompt("Go"), true))).isEqualTo("All of it");
    assertThat(shop.requests()).hasSize(2);
  }

  @Test
  void ofTwoAttemptsThatAskAtOnceTheSecondGoesOnWithTheAnswerOfTheFirst() {
    shop.newRun();
    AtomicInteger requests = new AtomicInteger();
    List<String> answers = new CopyOnWriteArrayList<>();
    ChatClient quick = echoing(requests, () -> {});
    Supplier<String> other = () -> shop.attempt(() -> quick.prompt("Go").call().content());
    ChatClient slow =
        echoing(
            requests,
            () ->
                answers.add(
                    CompletableFuture.supplyAsync(other, job -> new Thread(job).start()).join()));

    answers.add(shop.attempt(() -> slow.prompt("Go").call().content()));

    assertThat(answers).containsExactly("Go 1", "Go 1");
    assertThat(requests).hasValue(2);
  }

  static final class SignedMessage extends AssistantMessage {
    final byte[] signature = {1};

    SignedMessage(String text) {
      super(text);
    }
  }

  @Test
  @ExtendWith(OutputCaptureExtension.class)
  void anAnswerThatCannotBeRecordedWholeIsAskedAfreshWithAWarning(CapturedOutput output) {
    shop.newRun();
    List<String> texts = new ArrayList<>(List.of("secret 1", "secret 2"));
    ChatClient client =
        configured(
            prompt ->
                new ChatResponse(List.of(new Generation(new SignedMessage(texts.remove(0))))));

    assertThat(shop.attempt(() -> client.prompt("Go").call().content())).isEqualTo("secret 1");
    assertThat(shop.attempt(() -> client.prompt("Go").call().content())).isEqualTo("secret 2");

    assertThat(output.getAll())
        .containsOnlyOnce("cannot be recorded whole")
        .doesNotContain("secret");
    assertThat(output.getAll().contains("Spring AI 2.1")).isEqualTo(!MessageParts.exist());
  }
}
