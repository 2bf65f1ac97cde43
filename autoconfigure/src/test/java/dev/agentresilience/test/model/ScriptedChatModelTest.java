package dev.agentresilience.test.model;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;
import static org.assertj.core.api.Assertions.assertThatIllegalStateException;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.agentresilience.AgentRun;
import dev.agentresilience.AgentTask;
import dev.agentresilience.AgentTasks;
import dev.agentresilience.AgentTool;
import dev.agentresilience.Effect;
import dev.agentresilience.Runs;
import dev.agentresilience.TaskRun;
import dev.agentresilience.TaskState;
import dev.agentresilience.springai.RepairAdvisor;
import dev.agentresilience.test.AgentTest;
import dev.agentresilience.test.AgentTester;
import dev.agentresilience.test.ScriptedChatModel;
import dev.agentresilience.testing.ModelProvider;
import dev.langchain4j.model.chat.StreamingChatModel;
import dev.langchain4j.model.openai.OpenAiChatModel;
import dev.langchain4j.service.AiServices;
import dev.langchain4j.service.TokenStream;
import java.io.IOException;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.RepeatedTest;
import org.junit.jupiter.api.Test;
import org.springframework.ai.chat.client.ChatClient;
import org.springframework.ai.chat.client.advisor.MessageChatMemoryAdvisor;
import org.springframework.ai.chat.memory.ChatMemory;
import org.springframework.ai.chat.memory.MessageWindowChatMemory;
import org.springframework.ai.chat.model.ChatModel;
import org.springframework.ai.embedding.EmbeddingModel;
import org.springframework.ai.image.ImageModel;
import org.springframework.ai.image.ImagePrompt;
import org.springframework.ai.tool.annotation.Tool;
import org.springframework.beans.factory.annotation.Autowired;
import org.springframework.boot.autoconfigure.EnableAutoConfiguration;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Configuration;
import org.springframework.context.annotation.Import;
import org.springframework.test.context.DynamicPropertyRegistry;
import org.springframework.test.context.DynamicPropertySource;

/** The real starters of two providers in a chain, with no key, and LangChain4j beside them. */
@AgentTest(
    properties = {
      "spring.main.web-application-type=none",
      "spring.autoconfigure.exclude=org.springframework.boot.jdbc.autoconfigure.DataSourceAutoConfiguration",
      "spring.config.name=none",
      "agent.resilience.domains.claude.preset=model",
      "agent.resilience.domains.gpt.preset=model",
      "agent.resilience.domains.notes.preset=interactive",
      "agent.resilience.chat.models[0].bean=anthropicChatModel",
      "agent.resilience.chat.models[0].domain=claude",
      "agent.resilience.chat.models[1].bean=openAiChatModel",
      "agent.resilience.chat.models[1].domain=gpt"
    })
class ScriptedChatModelTest {

  @Autowired AgentTester agent;
  @Autowired ScriptedChatModel model;
  @Autowired ChatClient.Builder builder;
  @Autowired Notes notes;
  @Autowired Job job;
  @Autowired AgentTasks tasks;
  @Autowired Runs runs;

  ChatClient chat;

  private static final ModelProvider provider = new ModelProvider();

  @DynamicPropertySource
  static void addresses(DynamicPropertyRegistry properties) {
    properties.add("spring.ai.anthropic.base-url", provider::url);
    properties.add("spring.ai.openai.base-url", provider::url);
  }

  @AfterAll
  static void noProviderWasReached() throws IOException {
    provider.close();
    assertThat(provider.requests()).isEmpty();
  }

  @Configuration(proxyBeanMethods = false)
  @EnableAutoConfiguration
  @Import({Notes.class, Job.class})
  static class Application {

    @Bean
    Credentials credentials() {
      throw new IllegalStateException("No key");
    }

    @Bean
    OpenAiChatModel langChain4j(Credentials credentials) {
      throw new IllegalStateException("No key");
    }
  }

  record Credentials(String key) {}

  static class Notes {
    private final List<String> written = new CopyOnWriteArrayList<>();

    @Tool(description = "Writes a note")
    @dev.langchain4j.agent.tool.Tool("Writes a note")
    @AgentTool(domain = "notes", effect = Effect.NONE)
    public String note(String text) {
      written.add(text);
      return "noted " + text;
    }

    List<String> written() {
      return written;
    }
  }

  static class Job {
    volatile Callable<String> work = () -> "";

    void does(Callable<String> given) {
      work = given;
    }

    @AgentTask
    String job() throws Exception {
      return work.call();
    }
  }

  interface Assistant {
    String ask(String question);
  }

  interface StreamingAssistant {
    TokenStream ask(String question);
  }

  record Verdict(int score) {}

  @BeforeEach
  void setUp() {
    chat = builder.build();
    notes.written().clear();
  }

  private String ask(String question) {
    return chat.prompt(question).tools(notes).call().content();
  }

  private String resultOf(Callable<String> work) {
    job.does(work);
    TaskRun run = agent.run("job", null);
    assertThat(run.state()).as(run.lastError()).isEqualTo(TaskState.DONE);
    return tasks.result(run.id(), String.class).orElseThrow();
  }

  private static Map<String, String> text(String text) {
    return Map.of("text", text);
  }

  @RepeatedTest(2)
  void eachTestGetsAnEmptyScript() {
    assertThat(model.requests()).isZero();
    model.callTool("note", text("a")).andCallTool("note", text("b")).callTool("note", text("c"));
    model.answer("Done.");

    assertThat(ask("Go")).isEqualTo("Done.");

    assertThat(notes.written()).containsExactly("a", "b", "c");
    assertThat(model.requests()).isEqualTo(3);
    assertThat(model.prompts().get(1)).contains("USER: Go", "noted a", "noted b");
  }

  @Test
  void streamsWordByWord() {
    model.callTool("note", text("a")).answer("It is done.");

    assertThat(chat.prompt("Go").tools(notes).stream().content().collectList().block())
        .containsExactly("It ", "is ", "done.");
    assertThat(notes.written()).containsExactly("a");
  }

  @Test
  void reportsTokens() throws Exception {
    model.callTool("note", text("a")).tokens(100, 7).answer("Done.").tokens(120, 3);

    agent.runDurably("run", () -> ask("Go"));

    assertThat(runs.find("run").orElseThrow().inputTokens()).isEqualTo(220);
    assertThat(runs.find("run").orElseThrow().outputTokens()).isEqualTo(10);
  }

  @Test
  void goesOnInTheSecondConversationAfterACrash() {
    model.answer("one").callTool("note", text("a")).answer("two").answer("three");
    agent.faults().on("note").crashBefore();

    assertThat(resultOf(() -> ask("A") + ask("B") + ask("C"))).isEqualTo("onetwothree");
    assertThat(model.requests()).isEqualTo(4);
  }

  @Test
  void aQuestionThatIsAskedTwiceMovesOnOnlyOnceItsAnswerHasArrived() {
    model.answer("one").answer("two");
    agent.faults().on("anthropicChatModel").crashAfter();

    assertThat(resultOf(() -> ask("Next") + ask("Next"))).isEqualTo("onetwo");
    assertThat(model.requests()).isEqualTo(3);
  }

  @Test
  void soItDoesOutsideARun() {
    model.answer("one").answer("two");
    agent.faults().on("anthropicChatModel").loseReply();

    assertThat(ask("Next") + ask("Next")).isEqualTo("onetwo");
  }

  @Test
  void aTaskThatRejectsAnAnswerGetsTheNext() {
    model.answer("bad").answer("good");

    assertThat(
            resultOf(
                () -> {
                  String answer = ask("Go");
                  if (answer.equals("bad")) {
                    throw new IllegalStateException("Not good");
                  }
                  return answer;
                }))
        .isEqualTo("good");
  }

  @Test
  void aRepairGetsTheNextAnswer() {
    model.answer("not JSON").answerJson(new Verdict(3));

    assertThat(
            chat.prompt("Judge")
                .advisors(RepairAdvisor.of(Verdict.class))
                .call()
                .entity(Verdict.class))
        .isEqualTo(new Verdict(3));
  }

  @Test
  void earlierTurnsInAChatMemoryDoNotCount() {
    ChatMemory memory = MessageWindowChatMemory.builder().build();
    chat =
        builder
            .clone()
            .defaultAdvisors(MessageChatMemoryAdvisor.builder(memory).build())
            .defaultAdvisors(advisor -> advisor.param(ChatMemory.CONVERSATION_ID, "chat"))
            .build();
    model.callTool("note", text("a")).answer("one").callTool("note", text("b")).answer("two");
    agent.faults().on("note").onCall(2).crashBefore();

    assertThat(resultOf(() -> ask("Yes") + ask("Yes"))).isEqualTo("onetwo");
    assertThat(notes.written()).containsExactly("a", "b");
    assertThat(model.prompts().get(3)).contains("ASSISTANT: one");
  }

  @Test
  void aCueChoosesTheConversationWhateverTheOrder() {
    model.when("French").answer("oui").when("German").callTool("note", text("a")).answer("ja");

    assertThat(ask("In German") + ask("In French") + ask("In German again")).isEqualTo("jaouija");
  }

  @Test
  void anotherRunStartsFromTheTopWhenNothingIsLeft() {
    model.answer("one").answer("two");

    assertThat(resultOf(() -> ask("A"))).isEqualTo("one");
    assertThat(resultOf(() -> ask("A"))).isEqualTo("two");
    assertThat(resultOf(() -> ask("A") + ask("B"))).isEqualTo("onetwo");
  }

  @Test
  void aNamedConversationMayChangeItsQuestion() {
    model.callTool("note", text("a")).reword("text").answer("Done.");
    agent.faults().on("note").crashAfter();

    assertThat(
            resultOf(
                () ->
                    chat.prompt("At " + System.nanoTime())
                        .advisors(advisor -> advisor.param(AgentRun.STEP, "triage"))
                        .tools(notes)
                        .call()
                        .content()))
        .isEqualTo("Done.");
    assertThat(notes.written()).containsExactly("a", "a (wording 2)");
  }

  @Test
  void aProvidersFailuresPassTheRealRules() {
    model.throttle(Duration.ofSeconds(3)).fail(529).answer("Done.");
    Instant before = agent.now();

    assertThat(ask("Go")).isEqualTo("Done.");

    assertThat(model.requests()).isEqualTo(3);
    assertThat(Duration.between(before, agent.now())).isGreaterThanOrEqualTo(Duration.ofSeconds(3));
  }

  @Test
  void aFailureThatEndsTheScriptLastsForEachModelOfTheChain() {
    model.fail(503);

    assertThatThrownBy(() -> ask("Go")).hasStackTraceContaining("status 503");
    assertThat(model.requests()).isGreaterThan(2);
  }

  @Test
  void anotherModelOfTheChainGoesOnFromTheSameTurn() {
    model.callTool("note", text("a")).callTool("note", text("b")).answer("Done.");
    agent.faults().on("anthropicChatModel").onCall(2).outage();

    assertThat(resultOf(() -> ask("Go"))).isEqualTo("Done.");
    assertThat(notes.written()).containsExactly("a", "b");
  }

  @Test
  void aStreamBreaksOffHalfway() {
    model.breakOff().answer("one two three four");
    List<String> seen = new CopyOnWriteArrayList<>();

    assertThatThrownBy(() -> chat.prompt("Go").stream().content().doOnNext(seen::add).blockLast())
        .hasStackTraceContaining("Connection reset");
    assertThat(seen).containsExactly("one ", "two ");
  }

  @Test
  void aCallThatBreaksOffIsRetried() {
    model.breakOff().answer("Done.");

    assertThat(ask("Go")).isEqualTo("Done.");
    assertThat(model.requests()).isEqualTo(2);
  }

  @Test
  void failsWhenAConversationHasNoAnswer() {
    model.callTool("note", text("a"));

    assertThatThrownBy(() -> ask("Go"))
        .isInstanceOf(AssertionError.class)
        .hasMessageContainingAll("script has run out", "1 turn(s)", "Go");
  }

  @Test
  void failsTheTestWhenATaskAsksMoreThanTheScriptHas() {
    model.answer("one");
    job.does(() -> ask("A") + ask("B"));

    assertThatThrownBy(() -> agent.run("job", null))
        .isInstanceOf(AssertionError.class)
        .hasMessageContainingAll("script has run out", "The question was: B");
  }

  @Test
  void refusesAScriptThatMakesNoSense() {
    assertThatIllegalStateException().isThrownBy(() -> model.reword("text"));
    assertThatIllegalArgumentException()
        .isThrownBy(() -> model.callTool("note", text("a")).reword("txt"))
        .withMessageContaining("'txt'");
  }

  @Test
  void servesALangChain4jModelThatIsInjectedByItsClass(@Autowired OpenAiChatModel bean) {
    Assistant assistant = AiServices.builder(Assistant.class).chatModel(bean).tools(notes).build();
    model.fail(500).callTool("note", text("a")).answer("Done.");
    agent.faults().on("note").crashBefore();

    assertThat(resultOf(() -> assistant.ask("Go"))).isEqualTo("Done.");
    assertThat(notes.written()).containsExactly("a");
    assertThat(model.requests()).isEqualTo(3);
  }

  @Test
  void servesALangChain4jStream(@Autowired StreamingChatModel bean) {
    model.callTool("note", text("a")).answer("It is done.");
    List<String> seen = new CopyOnWriteArrayList<>();
    CompletableFuture<String> whole = new CompletableFuture<>();

    AiServices.builder(StreamingAssistant.class)
        .streamingChatModel(bean)
        .tools(notes)
        .build()
        .ask("Go")
        .onPartialResponse(seen::add)
        .onCompleteResponse(response -> whole.complete(response.aiMessage().text()))
        .onError(whole::completeExceptionally)
        .start();

    assertThat(whole).succeedsWithin(Duration.ofSeconds(30)).isEqualTo("It is done.");
    assertThat(seen).containsExactly("It ", "is ", "done.");
    assertThat(notes.written()).containsExactly("a");
  }

  @Test
  void eachBeanOfTheChainIsScriptedToo(@Autowired List<ChatModel> beans) {
    model.answer("Hello.");

    assertThat(beans).hasSize(3).allMatch(bean -> bean.call("Hi").equals("Hello."));
  }

  @Test
  void textsThatShareWordsHaveNearEmbeddings(@Autowired EmbeddingModel embeddings) {
    float[] question = embeddings.embed("How do refunds work?");

    assertThat(similarity(question, embeddings.embed("Refunds take a week")))
        .isGreaterThan(similarity(question, embeddings.embed("We ship on Monday")));
    assertThat(embeddings.dimensions()).isEqualTo(1536);
  }

  @Test
  void aModelThatNoScriptAnswersSaysSo(@Autowired ImageModel images) {
    assertThatThrownBy(() -> images.call(new ImagePrompt("A cat")))
        .hasMessageContainingAll("openAiImageModel", "@MockitoBean");
  }

  private static double similarity(float[] first, float[] second) {
    double sum = 0;
    for (int i = 0; i < first.length; i++) {
      sum += first[i] * second[i];
    }
    return sum;
  }
}
