package dev.agentresilience.tool;

import static java.util.concurrent.CompletableFuture.completedFuture;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.catchThrowable;

import dev.agentresilience.AgentTool;
import dev.agentresilience.Effect;
import dev.agentresilience.testing.App;
import dev.agentresilience.testing.Apps;
import io.github.resilience4j.retry.annotation.Retry;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.Callable;
import java.util.concurrent.Future;
import java.util.concurrent.atomic.AtomicInteger;
import kotlin.coroutines.Continuation;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.springframework.ai.chat.model.ToolContext;
import org.springframework.ai.tool.annotation.Tool;
import org.springframework.context.annotation.Lazy;
import org.springframework.resilience.annotation.Retryable;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;

class MistakesTest {
  @RegisterExtension final Apps apps = new Apps();

  @SuppressWarnings({"UnusedMethod", "UnusedVariable"})
  static class Wrong {
    @AgentTool(domain = "nowhere", effect = Effect.NONE)
    public void unknownDomain() {}

    @AgentTool(effect = Effect.NONE, fallback = "absent")
    public void missingFallback() {}

    @AgentTool(effect = Effect.NONE, fallback = "takesText")
    public String otherParameters(int number) {
      return "";
    }

    @AgentTool(effect = Effect.NONE, fallback = "takesText")
    public Integer otherResult(String text) {
      return 0;
    }

    @AgentTool(effect = Effect.NONE, fallback = "numbers")
    public List<String> otherElements(String text) {
      return List.of();
    }

    @AgentTool(effect = Effect.ONCE, key = "#text", reconcile = "takesText")
    public String noReconciliation(String text) {
      return text;
    }

    @AgentTool(effect = Effect.ONCE, key = "#orderID")
    public void misspelt(String orderId) {}

    @AgentTool(effect = Effect.ONCE, key = "orderId")
    public void noHash(String orderId) {}

    @AgentTool(effect = Effect.ONCE, key = "'always'")
    public void constant(String orderId) {}

    @AgentTool(effect = Effect.NONE, tokens = "#text +")
    public void malformed(String text) {}

    @AgentTool(effect = Effect.ONCE, key = "#text", ignoreArguments = "note")
    public void ignoresNothing(String text) {}

    @AgentTool(effect = Effect.NONE, key = "#text")
    public void keyWithoutEffect(String text) {}

    @AgentTool(effect = Effect.NONE)
    private void hidden() {}

    @AgentTool(effect = Effect.NONE)
    public final void sealed() {}

    @AgentTool(effect = Effect.NONE)
    public static void shared() {}

    @Retry(name = "other")
    @AgentTool(effect = Effect.NONE)
    public void resilience4j() {}

    @Retryable
    @AgentTool(effect = Effect.NONE)
    public void spring() {}

    @AgentTool(effect = Effect.KEYED, key = "#text")
    public Flux<String> streams(String text) {
      return Flux.empty();
    }

    @AgentTool(effect = Effect.ONCE, key = "#text")
    public Callable<String> deferred(String text) {
      return () -> text;
    }

    @AgentTool(effect = Effect.ONCE, key = "#text")
    public Optional<Mono<String>> wrapped(String text) {
      return Optional.empty();
    }

    @Tool
    @AgentTool(effect = Effect.ONCE)
    public void forModels(String text) {}

    @AgentTool(effect = Effect.NONE)
    public Future<String> plainFuture() {
      return completedFuture("");
    }

    @AgentTool(effect = Effect.NONE)
    public Object suspending(Continuation<String> continuation) {
      return "";
    }

    @AgentTool(effect = Effect.NONE, approveWhen = "#nothing > 5")
    public void approved() {}

    @AgentTool(effect = Effect.NONE, fallback = "pong")
    public void ping() {}

    @AgentTool(effect = Effect.NONE, fallback = "ping")
    public void pong() {}

    @AgentTool(name = "twice", effect = Effect.NONE)
    public void twinA() {}

    @AgentTool(name = "twice", effect = Effect.NONE)
    public void twinB() {}

    String takesText(String text) {
      return text;
    }

    List<Integer> numbers(String text) {
      return List.of();
    }
  }

  static final class Final {
    @AgentTool(effect = Effect.NONE)
    public void inFinalClass() {}
  }

  @Lazy
  static class Later {
    @AgentTool(domain = "nowhere", effect = Effect.NONE)
    public void inLazyBean() {}
  }

  private static List<Mistake> mistakesOf(App app) {
    Throwable thrown = catchThrowable(app::start);
    assertThat(thrown).isInstanceOf(MistakesException.class);
    return ((MistakesException) thrown).mistakes();
  }

  @Test
  void allAreListedAtOnceEachWithItsPlaceAndFix() {
    List<Mistake> mistakes =
        mistakesOf(
            apps.of(Wrong.class, Final.class, Later.class)
                .settings("defaults.retry.max-atempts=3", "store.type=redis"));

    Map<String, String> expected = new HashMap<>();
    """
    max-atempts: max-attempts
    store.type: Redis
    store.key-prefix: spring.application.name
    unknownDomain: agent.resilience.domains.nowhere
    missingFallback: Declare absent()
    otherParameters: Declare takesText(int)
    otherResult: Let it return java.lang.Integer
    otherElements: Let it return java.util.List<java.lang.String>
    noReconciliation: Reconciliation<String>
    misspelt: The parameters are: orderId
    noHash: Write # before
    constant: names no parameter
    malformed: not valid SpEL
    ignoresNothing: ignoreArguments lists note
    keyWithoutEffect: no meaning with Effect.NONE
    hidden: is private
    sealed: is final
    shared: is static
    resilience4j: @Retry,
    spring: @Retryable,
    streams: cannot return a stream
    deferred: before its work is done
    wrapped: before its work is done
    forModels: A model can call
    plainFuture: Declare CompletableFuture
    suspending: suspend function
    approved: approveWhen
    ping: lead back
    pong: lead back
    twinB: is taken by
    inFinalClass: final class
    inLazyBean: is not configured
    """
        .lines()
        .map(line -> line.split(": ", 2))
        .forEach(pair -> expected.put(pair[0], pair[1]));

    expected.forEach(
        (place, words) ->
            assertThat(mistakes)
                .as(place)
                .anySatisfy(
                    mistake -> {
                      assertThat(mistake.where()).containsPattern("\\." + place + "(\\(|$)");
                      assertThat(mistake.cause() + " " + mistake.fix()).contains(words);
                    }));
    assertThat(mistakes)
        .allSatisfy(
            mistake ->
                assertThat(mistake.where())
                    .containsAnyOf(expected.keySet().toArray(String[]::new)));
  }

  static class Partly implements Runnable {
    @Override
    public void run() {}

    @AgentTool(effect = Effect.NONE)
    public void notOnTheInterface() {}
  }

  @Test
  void aJdkProxyThatLacksTheMethodIsOne() {
    assertThat(mistakesOf(apps.of(Partly.class).properties("spring.aop.proxy-target-class=false")))
        .singleElement()
        .satisfies(mistake -> assertThat(mistake.cause()).contains("JDK proxy"));
  }

  @Test
  void aWorstCaseAboveTheLimitIsOne() {
    App app =
        apps.of().domain("outer", "calls=inner").domain("inner").settings("envelope.max-calls=15");
    assertThat(mistakesOf(app))
        .singleElement()
        .satisfies(mistake -> assertThat(mistake.cause()).contains("outer", "16"));
  }

  @Test
  void aTypoDoesNotSwitchTheLibraryOff() {
    assertThat(mistakesOf(apps.of().settings("enabled=ture")))
        .singleElement()
        .satisfies(mistake -> assertThat(mistake.where()).endsWith("enabled"));
  }

  static class Right {
    private final AtomicInteger runs = new AtomicInteger();

    @Tool(name = "send_mail")
    @AgentTool(effect = Effect.ONCE, key = "#ids.![#this.trim()]")
    public int send(List<String> ids, ToolContext context) {
      return runs.incrementAndGet();
    }
  }

  @Test
  void aModelsToolKeepsItsNameAndItsContextIsNotCompared() {
    App app = apps.of(Right.class).start();
    app.get(Right.class).send(List.of("a"), new ToolContext(Map.of("call", 1)));
    assertThat(app.get(Right.class).send(List.of("a"), new ToolContext(Map.of("call", 2))))
        .isEqualTo(1);
    assertThat(app.domainNamed("send_mail").permits().available()).isEqualTo(100);
  }
}
