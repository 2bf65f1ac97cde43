package dev.agentresilience.springai;

import static dev.agentresilience.springai.ChatApps.toldToModel;
import static dev.agentresilience.testing.ModelReply.text;
import static dev.agentresilience.testing.ModelReply.toolCall;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.catchThrowableOfType;

import dev.agentresilience.AgentRun;
import dev.agentresilience.AgentScope;
import dev.agentresilience.AgentTool;
import dev.agentresilience.CallRejectedException;
import dev.agentresilience.Effect;
import dev.agentresilience.RejectionReason;
import dev.agentresilience.ToolInterruptedException;
import dev.agentresilience.UnknownOutcome;
import dev.agentresilience.testing.App;
import dev.agentresilience.testing.Apps;
import dev.agentresilience.testing.ManualTime;
import dev.agentresilience.testing.ModelProvider;
import java.io.IOException;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;
import org.slf4j.MDC;
import org.springframework.ai.chat.client.ChatClient;
import org.springframework.ai.chat.client.ChatClient.ChatClientRequestSpec;
import org.springframework.ai.chat.model.ChatModel;
import org.springframework.ai.chat.model.ToolContext;
import org.springframework.ai.tool.annotation.Tool;
import org.springframework.ai.tool.execution.ToolExecutionException;
import org.springframework.ai.tool.execution.ToolExecutionExceptionProcessor;
import org.springframework.security.authentication.TestingAuthenticationToken;
import org.springframework.security.core.Authentication;
import org.springframework.security.core.context.SecurityContextHolder;
import reactor.core.publisher.Flux;
import reactor.core.scheduler.Schedulers;

class ConversationTest {
  static final String LEAK = "GET https://pay.example/v1?key=sk-live-123 " + "body ".repeat(10_240);

  private static final ThreadLocal<String> tenant = new ThreadLocal<>();

  @RegisterExtension final Apps apps = new Apps();
  @AutoClose private final ModelProvider provider = new ModelProvider();
  private final AtomicInteger runs = new AtomicInteger();
  private final List<String> users = new CopyOnWriteArrayList<>();
  private final ManualTime time = new ManualTime();
  private App app;

  class Shop {
    @Tool
    @AgentTool(effect = Effect.NONE)
    public String price(int sku) throws IOException {
      runs.incrementAndGet();
      throw new IOException(LEAK);
    }

    @Tool(name = "stock_level")
    @AgentTool(name = "stock", effect = Effect.NONE)
    public int stock(int sku) {
      return runs.incrementAndGet();
    }

    @Tool
    @AgentTool(effect = Effect.ONCE, key = "#orderId")
    public String charge(String orderId, ToolContext context) {
      return "receipt " + runs.incrementAndGet();
    }

    @Tool
    @AgentTool(effect = Effect.ONCE, key = "#what + ' in ' + (#run ?: 'no run')")
    public String note(String what) throws IOException {
      Authentication user = SecurityContextHolder.getContext().getAuthentication();
      users.add(user == null ? "nobody" : user.getName());
      throw new IOException("which leaves its key and tenant on show");
    }

    @Tool(returnDirect = true)
    @AgentTool(effect = Effect.NONE)
    public String receipt() {
      throw new IllegalStateException("no printer");
    }

    @Tool
    public String unguarded(int sku) throws IOException {
      runs.incrementAndGet();
      throw new IOException(LEAK);
    }

    @Tool
    @AgentTool(effect = Effect.NONE)
    public void hang(boolean interrupted) throws InterruptedException {
      if (interrupted) {
        Thread.currentThread().interrupt();
      } else {
        time.advance(Duration.ofMillis(500));
      }
      new CountDownLatch(1).await();
    }

    @Tool
    public String chargeAndSummarise() {
      runs.incrementAndGet();
      return app.get(ChatModel.class).call("long ".repeat(10_000));
    }

    @Tool
    public String trace() {
      return String.valueOf(MDC.get("request"));
    }

    @Tool
    public int count(int sku) {
      return runs.incrementAndGet();
    }
  }

  @AfterEach
  void leaveTheThreadClean() {
    tenant.remove();
    SecurityContextHolder.clearContext();
  }

  private App app(String... settings) {
    app =
        apps.of(ChatApps.class)
            .bean(Shop.class, new Shop())
            .properties(provider.properties())
            .settings("defaults.retry.initial-delay=1ms", "defaults.breaker.enabled=false")
            .settings(settings);
    return app;
  }

  private ChatClientRequestSpec prompt() {
    return ChatApps.client(app)
        .prompt("Go")
        .tools(app.get(Shop.class))
        .toolContext(Map.of("request", new Object()));
  }

  private String answer(boolean streams) {
    return ChatApps.ask(prompt(), streams);
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          price     | false | 4 | Tool price failed (IOException). Try again later.
          price     | true  | 4 | Tool price failed (IOException). Try again later.
          unguarded | false | 1 | Tool unguarded failed (IOException). It may have taken effect; try again later only if that is harmless.
          """)
  void aUrlAKeyAndALargeBodyReachTheModelAsOneShortLineWithNoneOfThem(
      String tool, boolean streams, int attempts, String line) {
    app().start();
    provider.answer(toolCall(tool, "{\"sku\":1}"), text("Sorry"));

    assertThat(answer(streams)).isEqualTo("Sorry");

    assertThat(runs).hasValue(attempts);
    assertThat(toldToModel(provider)).containsExactly(line);
    assertThat(provider.requests().get(1).body()).doesNotContain("pay.example", "sk-live", "body ");
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          charge      | {}
          charge      | {"orderId":" "}
          stock_level | {}
          stock_level | {"sku":"many"}
          stock_level | {"sku":
          """)
  void theModelIsToldToFixArgumentsThatAreMissingOrUnfit(String tool, String arguments) {
    app().start();
    provider.answer(toolCall(tool, arguments), text("Oh"));

    answer(false);

    assertThat(runs).hasValue(0);
    assertThat(toldToModel(provider)).singleElement().asString().contains("Fix the arguments");
  }

  @Test
  void anEffectThatTheModelAsksForAgainIsReplayedWhateverTheToolContext() {
    app().start();
    for (int conversation = 0; conversation < 2; conversation++) {
      provider.answer(toolCall("charge", "{\"orderId\":\"7\"}"), text("Paid"));
      answer(false);
      assertThat(toldToModel(provider)).containsExactly("\"receipt 1\"");
    }
    assertThat(runs).hasValue(1);
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          price       | {"sku":1}   | false | 8 | the same call keeps failing
          price       | {"sku":1}   | true  | 8 | the same call keeps failing
          unguarded   | {"sku":1}   | false | 2 | the same call keeps failing
          stock_level | {"sku":"x"} | false | 0 | Fix the arguments
          """)
  void aModelThatRepeatsAFailedCallIsToldOnceAndThenStopped(
      String tool, String arguments, boolean streams, int attempts, String lastLine) {
    app().start();
    provider.always(toolCall(tool, arguments));

    CallRejectedException end =
        catchThrowableOfType(CallRejectedException.class, () -> answer(streams));

    assertThat(end.reason()).isEqualTo(RejectionReason.REPEATED);
    assertThat(provider.requests()).hasSize(4);
    assertThat(runs).hasValue(attempts);
    assertThat(toldToModel(provider)).hasSize(3).last().asString().contains(lastLine);
  }

  @ParameterizedTest
  @ValueSource(strings = {"stock_level", "count"})
  void aModelThatRepeatsASuccessfulCallEndsAtTheRunsBudget(String tool) {
    app("run.max-calls=5").start();
    provider.always(toolCall(tool, "{\"sku\":1}"));

    CallRejectedException end =
        catchThrowableOfType(CallRejectedException.class, () -> answer(false));

    assertThat(end.reason()).isEqualTo(RejectionReason.RUN_BUDGET);
    assertThat(provider.requests().size() + runs.get()).isEqualTo(5);
  }

  @Test
  void aTimeoutIsToldToTheModelAndAnInterruptEndsTheCall() {
    app("domains.hang.timeout.attempt=500ms", "domains.hang.retry.max-attempts=1")
        .time(time)
        .start();
    provider.answer(
        toolCall("hang", "{\"interrupted\":false}"), toolCall("hang", "{\"interrupted\":true}"));

    assertThatThrownBy(() -> answer(false)).isInstanceOf(ToolInterruptedException.class);

    assertThat(Thread.interrupted()).isTrue();
    assertThat(provider.requests()).hasSize(2);
    assertThat(toldToModel(provider)).containsExactly("Tool hang timed out. Try again later.");
  }

  @Test
  void anUnlistedToolThatARejectionStopsHalfWayIsNotSaidNeverToHaveRun() {
    app("domains.model.rate-limit.input-tokens=10000/m").start();
    provider.answer(toolCall("chargeAndSummarise", "{}"), text("Sorry"));

    answer(false);

    assertThat(runs).hasValue(1);
    assertThat(toldToModel(provider))
        .containsExactly(
            "Tool chargeAndSummarise failed (QUOTA). It may have taken effect; try again later only if that is harmless.");
  }

  @Test
  void theLineOfADirectToolIsNeverTheAnswer() {
    app().start();
    provider.answer(toolCall("receipt", "{}"));

    assertThatThrownBy(() -> answer(false)).hasMessage("no printer");
  }

  @Test
  void aStreamsToolLogsWithTheCallersMdc() {
    app().start();
    provider.answer(toolCall("trace", "{}"), text("Done"));

    try (MDC.MDCCloseable ignored = MDC.putCloseable("request", "r-7")) {
      answer(true);
    }

    assertThat(toldToModel(provider)).singleElement().asString().contains("r-7");
  }

  @Test
  void aStreamsToolSeesTheOpenRunTheTenantAndTheUserAndALaterStreamNone() {
    app().bean(AgentScope.class, tenant::get).start();
    provider.answer(
        toolCall("note", "{\"what\":\"a\"}"),
        toolCall("note", "{\"what\":\"b\"}"),
        text("Done"),
        toolCall("note", "{\"what\":\"c\"}"),
        text("Done"));

    tenant.set("acme");
    SecurityContextHolder.getContext().setAuthentication(new TestingAuthenticationToken("ann", ""));
    try (AgentRun run = app.resilience().openRun("run-1")) {
      answer(true);
    }
    tenant.set("globex");
    SecurityContextHolder.clearContext();
    answer(true);

    assertThat(users).containsExactly("ann", "ann", "nobody");
    tenant.remove();
    assertThat(app.outcomes().unknown())
        .extracting(outcome -> outcome.scope() + ": " + outcome.key())
        .containsExactlyInAnyOrder("acme: a in run-1", "acme: b in run-1", "globex: c in no run");
    assertThat(toldToModel(provider))
        .singleElement()
        .asString()
        .contains("may or may not have taken effect");
  }

  @Test
  void theAdvisorParameterNamesTheRunOfACallOrOfAStreamSubscribedToElsewhere() {
    app().start();
    for (String what : List.of("call", "stream", "object")) {
      provider.answer(toolCall("note", "{\"what\":\"" + what + "\"}"), text("Done"));
    }

    prompt().advisors(advisor -> advisor.param(AgentRun.ID, 41)).call().content();
    prompt().advisors(advisor -> advisor.param(AgentRun.ID, "42")).stream()
        .content()
        .subscribeOn(Schedulers.boundedElastic())
        .blockLast();
    Flux<String> later;
    try (AgentRun run = app.resilience().openRun("43")) {
      later = prompt().advisors(advisor -> advisor.param(AgentRun.ID, run)).stream().content();
    }
    later.blockLast();

    assertThat(app.outcomes().unknown())
        .extracting(UnknownOutcome::key)
        .containsExactlyInAnyOrder("call in 41", "stream in 42", "object in 43");
    assertThatThrownBy(
            () -> prompt().advisors(advisor -> advisor.param(AgentRun.ID, " ")).call().content())
        .hasMessageContaining("AgentRun.ID is blank");
  }

  @Test
  void callsInOneOpenRunShareItsCountOfRepeats() {
    app("run.max-repeats=1").start();
    try (AgentRun run = app.resilience().openRun("run-1")) {
      for (int conversation = 0; conversation < 3; conversation++) {
        provider.answer(toolCall("unguarded", "{\"sku\":1}"), text("Sorry"));
        assertThat(answer(false)).isEqualTo("Sorry");
      }
    }
    assertThat(runs).hasValue(1);
  }

  @Test
  void springAisSettingToThrowStillHolds() {
    app().properties("spring.ai.tools.throw-exception-on-error=true").start();
    provider.answer(toolCall("unguarded", "{\"sku\":1}"));

    assertThatThrownBy(() -> answer(false))
        .isInstanceOf(ToolExecutionException.class)
        .hasRootCauseInstanceOf(IOException.class);
  }

  @Test
  void anApplicationsOwnProcessorGetsTheLineAndTheCause() {
    app()
        .bean(
            ToolExecutionExceptionProcessor.class,
            failed -> failed.getMessage() + " " + failed.getCause().getClass().getSimpleName())
        .start();
    provider.answer(toolCall("charge", "{\"orderId\":\"\"}"), text("Oh"));

    answer(false);

    assertThat(toldToModel(provider))
        .singleElement()
        .asString()
        .startsWith("Tool charge did not run")
        .endsWith("CallRejectedException");
  }

  @Test
  void aMissingToolContextIsTheCallersMistakeAndNotTheModels() {
    ChatClient client = ChatApps.client(app().start());
    provider.answer(toolCall("charge", "{\"orderId\":\"7\"}"));

    assertThatThrownBy(() -> client.prompt("Go").tools(app.get(Shop.class)).call().content())
        .hasMessageContaining("ToolContext is required");
  }
}
