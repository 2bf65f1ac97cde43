package dev.agentresilience.call;

import static dev.agentresilience.testing.CallStyle.inBackground;
import static dev.agentresilience.testing.CallStyle.outcomeOf;
import static dev.agentresilience.testing.Payments.RECEIPT;
import static dev.agentresilience.testing.Rejected.assertRejected;
import static dev.agentresilience.testing.Script.http;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.agentresilience.AgentRun;
import dev.agentresilience.AgentScope;
import dev.agentresilience.AgentTool;
import dev.agentresilience.Effect;
import dev.agentresilience.RejectionReason;
import dev.agentresilience.ToolCall;
import dev.agentresilience.testing.App;
import dev.agentresilience.testing.Apps;
import dev.agentresilience.testing.CallStyle;
import dev.agentresilience.testing.Payments;
import dev.agentresilience.testing.Script;
import dev.agentresilience.testing.SkippingTime;
import dev.agentresilience.testing.Tools;
import io.micrometer.context.ContextRegistry;
import io.micrometer.context.ContextSnapshotFactory;
import java.io.IOException;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Callable;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import reactor.core.publisher.Mono;
import reactor.core.scheduler.Schedulers;

class RunTest {
  private static final ThreadLocal<String> TENANT = ThreadLocal.withInitial(() -> "default");
  private static final ThreadLocal<String> TRACE = new ThreadLocal<>();

  @RegisterExtension final Apps apps = new Apps();
  private final SkippingTime time = new SkippingTime();
  private App app;
  private Tools tools;
  private Payments payments;

  /** Tools whose arguments can be compared. */
  static class Search {
    @AgentTool(effect = Effect.NONE, tokens = "#query")
    public String search(String query) {
      if (query.startsWith("bad")) {
        throw new IllegalArgumentException();
      }
      return query;
    }
  }

  private void start(String... settings) {
    app =
        apps.of(Tools.class, Payments.class, Search.class)
            .time(time)
            .bean(AgentScope.class, TENANT::get)
            .domain("service")
            .domain("payments")
            .settings(settings)
            .start();
    tools = app.get(Tools.class);
    payments = app.get(Payments.class);
  }

  @AfterEach
  void forgetThreadLocals() {
    TENANT.remove();
    TRACE.remove();
    ContextRegistry.getInstance().removeThreadLocalAccessor("trace");
  }

  private AgentRun open(String id) {
    return app.resilience().openRun(id);
  }

  @Test
  void callsShareMaxRetriesAndOpeningAgainStartsAnew() {
    start("run.max-retries=4", "defaults.breaker.enabled=false");
    Script body = Script.outage();
    try (AgentRun ignored = open("run")) {
      for (int call = 0; call < 3; call++) {
        assertThatThrownBy(() -> tools.blocking(body)).isInstanceOf(IOException.class);
      }
    }
    assertThat(body.runs()).isEqualTo(3 + 4);
    try (AgentRun ignored = open("run")) {
      assertThatThrownBy(() -> tools.blocking(body)).isInstanceOf(IOException.class);
    }
    assertThat(body.runs()).isEqualTo(7 + 4);
  }

  @ParameterizedTest
  @EnumSource
  void maxCallsEndsARunWithoutAFallback(CallStyle style) throws Exception {
    start("run.max-calls=2");
    try (AgentRun ignored = open("run")) {
      style.call(tools, () -> "one");
      style.call(tools, () -> "two");
      assertThat(
              assertRejected(
                  RejectionReason.RUN_BUDGET,
                  () -> style.callWithFallbacks(tools, () -> "three", failure -> "cached", null)))
          .hasMessageContaining("run.max-calls");
    }
    assertThat(style.call(tools, () -> "outside")).isEqualTo("outside");
  }

  @Test
  void nestedCallsWithoutARunGetOneOfTheirOwn() {
    start("run.max-calls=5");
    Script inner = Script.of("ok");
    assertRejected(
        RejectionReason.RUN_BUDGET,
        () ->
            tools.blocking(
                () -> {
                  while (true) {
                    tools.blocking(inner);
                  }
                }));
    assertThat(inner.runs()).isEqualTo(5);
  }

  @Test
  void reportedOrElseEstimatedTokensCount() throws Exception {
    start("run.max-tokens=100");
    Search search = app.get(Search.class);
    try (AgentRun ignored = open("run")) {
      tools.blocking(
          () -> {
            ToolCall.current().recordUsage(60, 30);
            return "ok";
          });
      search.search("x".repeat(36));
      search.search("four");
      assertRejected(RejectionReason.RUN_BUDGET, () -> search.search("more"));
    }
  }

  @Test
  void theDeadlineBoundsCallsAndInnerRuns() throws Exception {
    start("run.deadline=10s");
    try (AgentRun ignored = open("outer")) {
      time.advance(Duration.ofSeconds(7));
      try (AgentRun alsoIgnored = open("inner")) {
        assertThat(tools.blocking(() -> ToolCall.current().remaining()))
            .isEqualTo(Duration.ofSeconds(3));
      }
      time.advance(Duration.ofSeconds(3));
      assertRejected(RejectionReason.RUN_BUDGET, () -> tools.blocking(() -> "late"));
    }
  }

  @Test
  void aCallThatKeepsFailingIsRejectedInItsRunOnly() {
    start();
    Search search = app.get(Search.class);
    try (AgentRun ignored = open("run")) {
      assertThatThrownBy(() -> search.search("bad")).isInstanceOf(IllegalArgumentException.class);
      assertThatThrownBy(() -> search.search("bad")).isInstanceOf(IllegalArgumentException.class);
      assertRejected(RejectionReason.REPEATED, () -> search.search("bad"));
      assertThatThrownBy(() -> search.search("bad too"))
          .isInstanceOf(IllegalArgumentException.class);
    }
    assertThatThrownBy(() -> search.search("bad")).isInstanceOf(IllegalArgumentException.class);
  }

  private Object notifyAll(Script sent) throws Exception {
    payments.body(sent);
    payments.notify(Map.of());
    return String.valueOf(TRACE.get());
  }

  @ParameterizedTest
  @EnumSource
  void theRunTheScopeAndThreadLocalsFollowRetriesAndFallbacks(CallStyle style) throws Exception {
    start("domains.service.timeout.isolation=thread");
    ContextRegistry.getInstance().registerThreadLocalAccessor("trace", TRACE);
    TRACE.set("trace-1");
    TENANT.set("acme");
    Script sent = Script.of("sent");
    try (AgentRun ignored = open("run")) {
      notifyAll(sent);
      assertThat(
              style.call(
                  tools, Script.of(new IOException(), (Callable<Object>) () -> notifyAll(sent))))
          .isEqualTo("trace-1");
      assertThat(
              style.callWithFallbacks(
                  tools, Script.of(http(402)), failure -> notifyAll(sent), null))
          .isEqualTo("trace-1");
    }
    assertThat(sent.runs()).isEqualTo(1);
  }

  @Test
  void wrapAndMicrometerCarryTheRunAndLeaveNothingBehind() throws Exception {
    start();
    TENANT.set("acme");
    Script sent = Script.of("sent");
    ExecutorService pool = Executors.newSingleThreadExecutor();
    try (AgentRun run = open("run")) {
      notifyAll(sent);
      outcomeOf(pool.submit(run.wrap(() -> notifyAll(sent))));
      outcomeOf(
          pool.submit(
              ContextSnapshotFactory.builder()
                  .build()
                  .captureAll()
                  .wrap((Callable<Object>) () -> notifyAll(sent))));
      assertThat(sent.runs()).isEqualTo(1);
      assertRejected(RejectionReason.NO_KEY, () -> outcomeOf(pool.submit(() -> notifyAll(sent))));
    } finally {
      pool.shutdown();
    }
  }

  @Test
  void aMonoKeepsTheRunAndTenantOfItsCallerOnAnotherThread() throws Exception {
    start();
    TENANT.set("acme");
    Script sent = Script.of("sent");
    Mono<Object> later;
    try (AgentRun ignored = open("run")) {
      notifyAll(sent);
      later = tools.mono(() -> notifyAll(sent));
    }
    later.subscribeOn(Schedulers.boundedElastic()).block();
    assertThat(sent.runs()).isEqualTo(1);
  }

  @Test
  void aBodyMaySwitchTenantsOnABorrowedThread() throws Exception {
    start("domains.service.timeout.isolation=thread");
    TENANT.set("admin");
    Script body = payments.body(Script.of(RECEIPT));
    tools.blocking(
        () -> {
          for (String tenant : List.of("a", "b")) {
            TENANT.set(tenant);
            payments.once("o-1", 1);
          }
          return "done";
        });
    assertThat(body.runs()).isEqualTo(2);
  }

  @Test
  void runsMayBeClosedOutOfOrderOrElsewhere() throws Exception {
    start();
    AgentRun first = open("first");
    AgentRun second = open("second");
    first.close();
    outcomeOf(inBackground(Executors.callable(second::close)));
    assertRejected(RejectionReason.NO_KEY, () -> payments.notify(Map.of()));
  }

  @Test
  void workThatOutlivesItsAttemptIsNotBoundByIt() throws Exception {
    start();
    try (AgentRun run = open("run")) {
      Callable<?> later =
          (Callable<?>) tools.blocking(() -> run.wrap(() -> tools.blocking(() -> "ok")));
      time.advance(Duration.ofMinutes(5));
      assertThat(later.call()).isEqualTo("ok");
    }
  }
}
