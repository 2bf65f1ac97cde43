package dev.agentresilience.call;

import static java.util.concurrent.CompletableFuture.completedFuture;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.agentresilience.AgentRun;
import dev.agentresilience.Effect;
import dev.agentresilience.call.driver.AsyncDriver;
import dev.agentresilience.call.driver.BlockingDriver;
import dev.agentresilience.call.spec.Invocation;
import dev.agentresilience.call.spec.ReturnStyle;
import dev.agentresilience.call.spec.ToolSpec;
import dev.agentresilience.engine.Engine;
import dev.agentresilience.testing.App;
import dev.agentresilience.testing.Apps;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.TimeUnit;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.core.ResolvableType;
import org.springframework.test.util.ReflectionTestUtils;

/** The way out of a call, where a stage or an exit throws. */
class CallExitTest {
  @RegisterExtension final Apps apps = new Apps();

  private final List<String> events = new CopyOnWriteArrayList<>();
  private final Error first = new LinkageError("first");
  private final RuntimeException second = new IllegalStateException("second");
  private final Invocation body =
      new Invocation() {
        @Override
        public Object run() {
          events.add("body");
          return "paid";
        }

        @Override
        public Map<String, Object> arguments() {
          return Map.of("order", "o-1");
        }
      };
  private App app;

  @BeforeEach
  void start() {
    app = apps.of().settings("scheduler.enabled=false").domain("service").start();
  }

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void afterAStageThrowsTheExitsRunOnceNewestFirst(boolean async) {
    CallStage throwing =
        call -> {
          throw first;
        };
    CallPlan plan = planWith(Effect.NONE, leaving("a"), leaving("b"), throwing, leaving("c"));

    assertThatThrownBy(() -> call(plan, async)).isSameAs(first);

    assertThat(events).containsExactly("b FAILURE", "a FAILURE");
    assertThat(app.calls("failure")).isOne();
  }

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void afterAnExitThrowsTheOthersStillRunOnce(boolean async) {
    CallPlan plan =
        planWith(
            Effect.NONE,
            leaving("a"),
            leaving("b", this::throwSecond),
            leaving("c", this::throwFirst),
            leaving("d"));

    assertThatThrownBy(() -> call(plan, async)).isSameAs(first).hasSuppressedException(second);

    assertThat(events).containsExactly("body", "d SUCCESS", "c SUCCESS", "b FAILURE", "a FAILURE");
    assertThat(app.calls("failure")).isOne();
    assertThat(app.calls("success")).isZero();
  }

  @Test
  void anEffectsResultIsStoredAlthoughAnExitBeforeItsOwnThrows() throws Throwable {
    CallPlan plan = planWith(Effect.ONCE, leaving("a", this::throwFirst));

    try (AgentRun ignored = app.resilience().openRun("run-1")) {
      assertThatThrownBy(() -> call(plan, false)).isSameAs(first);
      assertThat(call(plan, false)).isEqualTo("paid");
    }

    assertThat(events).containsExactly("body", "a SUCCESS");
    assertThat(app.outcomes().unknown()).isEmpty();
  }

  private Object call(CallPlan plan, boolean async) throws Throwable {
    if (!async) {
      return BlockingDriver.call(plan, body);
    }
    try {
      return AsyncDriver.future(plan, body).get(1, TimeUnit.MINUTES);
    } catch (ExecutionException failed) {
      throw failed.getCause();
    }
  }

  private Step throwFirst(Call call, CallResult result) {
    throw first;
  }

  private Step throwSecond(Call call, CallResult result) {
    throw second;
  }

  /** Its exit waits for the store, as most do. */
  private CallStage leaving(String name) {
    return leaving(
        name,
        (call, result) -> Await.store(completedFuture(true), (done, down) -> call.finish(result)));
  }

  private CallStage leaving(String name, CallStage.Exit exit) {
    return call -> {
      call.onExit(
          (same, result) -> {
            events.add(name + " " + result.outcome());
            return exit.exit(call, result);
          });
      return call.proceed();
    };
  }

  /** A real plan, with these stages just before its attempts. */
  private CallPlan planWith(Effect effect, CallStage... added) {
    ToolSpec spec =
        new ToolSpec(
            "pay",
            "service",
            effect,
            ReturnStyle.BLOCKING,
            ResolvableType.forClass(String.class),
            false,
            false,
            List.of(),
            List.of(),
            null,
            null,
            false,
            false);
    CallPlan plan =
        (CallPlan) ReflectionTestUtils.getField(app.get(Engine.class).guard(spec), "plan");
    List<CallStage> stages = new ArrayList<>(plan.stages());
    stages.addAll(stages.size() - 1, List.of(added));
    return new CallPlan(
        spec,
        plan.domain(),
        stages,
        false,
        plan.classifier(),
        plan.failures(),
        plan.meters(),
        plan.costs(),
        plan.contexts(),
        plan.time(),
        plan.watchdog(),
        plan.threads(),
        plan.shutdown(),
        null);
  }
}
