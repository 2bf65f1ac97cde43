package dev.agentresilience.call;

import static dev.agentresilience.testing.CallStyle.inBackground;
import static dev.agentresilience.testing.CallStyle.outcomeOf;
import static dev.agentresilience.testing.Script.http;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.catchThrowable;

import dev.agentresilience.AgentRun;
import dev.agentresilience.CallRejectedException;
import dev.agentresilience.TransientToolException;
import dev.agentresilience.engine.Engine;
import dev.agentresilience.envelope.Envelopes;
import dev.agentresilience.testing.App;
import dev.agentresilience.testing.Apps;
import dev.agentresilience.testing.CallStyle;
import dev.agentresilience.testing.Script;
import dev.agentresilience.testing.SkippingTime;
import dev.agentresilience.testing.Tools;
import dev.agentresilience.tool.ToolCatalog;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.stream.Collectors;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import org.springframework.http.ResponseEntity;
import reactor.core.publisher.Mono;
import reactor.core.scheduler.Schedulers;

class NestedFailureTrackerTest {
  @RegisterExtension final Apps apps = new Apps();
  private final Script outage = Script.outage();
  private App app;
  private Tools tools;

  private void start(String... settings) {
    app =
        apps.of(Tools.class)
            .time(new SkippingTime())
            .domain("service", "retry.max-attempts=3", "breaker.consecutive-failures=1000")
            .domain("middle", "retry.max-attempts=3", "calls=inner")
            .domain("inner", "retry.max-attempts=3")
            .settings(settings)
            .start();
    tools = app.get(Tools.class);
  }

  private Object inner() throws Exception {
    return app.resilience().call("inner", outage);
  }

  @ParameterizedTest
  @EnumSource
  void threeLayersSendThreeRequestsAndOnlyTheOwnersBreakerCounts(CallStyle style) {
    start("domains.service.breaker.consecutive-failures=1");
    assertThatThrownBy(
            () ->
                style.call(
                    tools,
                    () ->
                        app.resilience()
                            .call(
                                "middle",
                                () -> {
                                  try {
                                    return inner();
                                  } catch (IOException failure) {
                                    throw new TransientToolException(
                                        "wrapped", new UncheckedIOException(failure));
                                  }
                                })))
        .isInstanceOf(TransientToolException.class);

    assertThat(outage.runs()).isEqualTo(3);
    assertThat(app.attempts("spent")).isEqualTo(2);
    assertThat(app.domainNamed("service").breaker().isOpen()).isFalse();
    assertThat(app.domainNamed("service").undeclaredCalls()).containsExactly("middle");
    assertThat(app.domainNamed("middle").undeclaredCalls()).isEmpty();
  }

  @Test
  void aFailureStaysSpentOnOtherThreads() {
    start();
    try (AgentRun run = app.resilience().openRun("run")) {
      assertThatThrownBy(() -> tools.blocking(() -> inBackground(run.wrap(this::inner)).get()))
          .hasRootCauseInstanceOf(IOException.class);
    }
    assertThatThrownBy(() -> tools.blocking(() -> inBackground(this::inner).get()))
        .hasRootCauseInstanceOf(IOException.class);
    assertThatThrownBy(
            () ->
                tools
                    .monoFrom(
                        () ->
                            Mono.just(1)
                                .publishOn(Schedulers.boundedElastic())
                                .flatMap(one -> tools.mono(outage)))
                    .block())
        .hasRootCauseInstanceOf(IOException.class);
    assertThatThrownBy(
            () ->
                outcomeOf(
                    tools
                        .stageFrom(() -> tools.future(outage).thenApply(value -> value))
                        .toCompletableFuture()))
        .isInstanceOf(IOException.class);
    assertThat(outage.runs()).isEqualTo(4 * 3);
  }

  @Test
  void anExceptionThatIsThrownAgainByAnotherCallIsNotSpent() {
    start();
    Script sameInstance = Script.of(new IOException());
    assertThatThrownBy(() -> app.resilience().call("inner", sameInstance))
        .isInstanceOf(IOException.class);
    assertThatThrownBy(() -> tools.blocking(sameInstance)).isInstanceOf(IOException.class);
    assertThat(sameInstance.runs()).isEqualTo(6);
  }

  @Test
  void aReturnedResponseIsSpentToo() throws Exception {
    start();
    Script unavailable = Script.doing(() -> ResponseEntity.status(503).build());
    tools.blocking(() -> app.resilience().call("inner", unavailable));
    assertThat(unavailable.runs()).isEqualTo(3);
  }

  @Test
  void aDomainOfOneAttemptLeavesItsFailuresToTheOuterOneAlsoInARun() {
    start("domains.service.retry.max-attempts=1");
    try (AgentRun ignored = app.resilience().openRun("run")) {
      assertThatThrownBy(() -> app.resilience().call("middle", () -> tools.blocking(outage)))
          .isInstanceOf(IOException.class);
    }
    assertThat(outage.runs()).isEqualTo(3);
  }

  @Test
  void nestedRetriesMayBeAskedFor() {
    start("domains.service.retry.nested=true");
    assertThatThrownBy(() -> tools.blocking(this::inner)).isInstanceOf(IOException.class);
    assertThat(outage.runs()).isEqualTo(9);
  }

  @Test
  void aSpentFailureOrAnInnerRejectionFallsBack() throws Exception {
    start("domains.inner.breaker.consecutive-failures=3");
    Script outer = Script.doing(this::inner);
    assertThat(tools.blockingOrElse(outer, Object::getClass, null)).isEqualTo(IOException.class);
    assertThat(tools.blockingOrElse(outer, Object::getClass, null))
        .isEqualTo(CallRejectedException.class);
    assertThat(outer.runs()).isEqualTo(2);
  }

  @Test
  void anInnerThrottleDoesNotPauseTheOuterDomain() throws Exception {
    start();
    assertThatThrownBy(
            () ->
                tools.blocking(
                    () ->
                        app.resilience().call("inner", Script.of(http(429, "Retry-After", "200")))))
        .hasMessage("HTTP 429");
    assertThat(tools.blocking(() -> "ok")).isEqualTo("ok");
  }

  @Property(tries = 40, seed = "4711")
  void noDomainOfATreeGetsMoreAttemptsThanTheRootsWorstCase(@ForAll long seed) {
    Random random = new Random(seed);
    int size = 2 + random.nextInt(5);
    Map<Integer, List<Integer>> callees = new HashMap<>();
    for (int child = 1; child < size; child++) {
      callees.computeIfAbsent(random.nextInt(child), parent -> new ArrayList<>()).add(child);
    }
    App tree = App.of().time(new SkippingTime());
    for (int node = 0; node < size; node++) {
      tree.domain(
          "d" + node,
          "retry.max-attempts=" + (1 + random.nextInt(3)),
          "retry.nested=" + random.nextBoolean(),
          "retry.budget.enabled=false",
          "breaker.enabled=false");
      if (callees.containsKey(node)) {
        tree.domain(
            "d" + node,
            "calls="
                + callees.get(node).stream()
                    .map(child -> "d" + child)
                    .collect(Collectors.joining(",")));
      }
    }
    try (App started = tree.start()) {
      long worstCase =
          Envelopes.of(started.get(Engine.class), started.get(ToolCatalog.class))
              .domains()
              .get(0)
              .worstCase()
              .atLeast();
      for (double failing : new double[] {0.3, 0.6, 0.9, 1}) {
        int[] attempts = new int[size];
        var unused = catchThrowable(() -> visit(started, 0, callees, attempts, random, failing));
        assertThat(Arrays.stream(attempts).max().orElseThrow()).isBetween(1, (int) worstCase);
      }
    }
  }

  /**
   * Each body calls each of its callees once, may swallow their failures, and may then fail itself.
   */
  private static void visit(
      App tree,
      int node,
      Map<Integer, List<Integer>> callees,
      int[] attempts,
      Random random,
      double failing)
      throws Exception {
    tree.resilience()
        .call(
            "d" + node,
            () -> {
              attempts[node]++;
              for (int child : callees.getOrDefault(node, List.of())) {
                Throwable failure =
                    catchThrowable(() -> visit(tree, child, callees, attempts, random, failing));
                if (failure instanceof Exception passedOn && random.nextInt(3) == 0) {
                  throw passedOn;
                }
              }
              if (random.nextDouble() < failing) {
                throw new IOException();
              }
              return "ok";
            });
  }
}
