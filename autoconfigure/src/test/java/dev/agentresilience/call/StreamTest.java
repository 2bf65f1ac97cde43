package dev.agentresilience.call;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.agentresilience.ToolTimeoutException;
import dev.agentresilience.testing.App;
import dev.agentresilience.testing.Apps;
import dev.agentresilience.testing.SkippingTime;
import dev.agentresilience.testing.Tools;
import java.io.IOException;
import java.time.Duration;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicLong;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;
import reactor.core.publisher.Sinks;
import reactor.test.StepVerifier;

class StreamTest {
  private static final Duration PATIENCE = Duration.ofSeconds(60);

  @RegisterExtension final Apps apps = new Apps();
  private final SkippingTime time = new SkippingTime();
  private final Sinks.Many<Object> source = Sinks.many().unicast().onBackpressureBuffer();
  private final AtomicInteger subscriptions = new AtomicInteger();
  private App app;
  private Tools tools;

  @BeforeEach
  void start() {
    app = apps.of(Tools.class).time(time).domain("service").start();
    tools = app.get(Tools.class);
  }

  private Flux<Object> stream() {
    return tools.fluxFrom(
        () -> source.asFlux().doOnSubscribe(subscription -> subscriptions.incrementAndGet()));
  }

  private void pass(int seconds) {
    time.advance(Duration.ofSeconds(seconds));
  }

  @Test
  void itIsRetriedOnlyBeforeItsFirstElement() {
    Flux<Object> stream =
        tools.fluxFrom(
            () ->
                subscriptions.incrementAndGet() == 1
                    ? Flux.error(new IOException())
                    : Flux.<Object>just("a", "b").concatWith(Mono.error(new IOException())));
    StepVerifier.create(stream)
        .expectNext("a", "b")
        .expectError(IOException.class)
        .verify(PATIENCE);
    assertThat(subscriptions).hasValue(2);
  }

  @Test
  void aGapEndsIt() {
    StepVerifier.create(stream())
        .then(() -> source.tryEmitNext("a").orThrow())
        .expectNext("a")
        .then(() -> pass(30))
        .expectError(ToolTimeoutException.class)
        .verify(PATIENCE);
    assertThat(subscriptions).hasValue(1);
    assertThat(source.currentSubscriberCount()).isZero();
  }

  @Test
  void aSlowSteadyStreamLivesUntilTheTotalTimeoutAlsoWhenNested() {
    StepVerifier.create(tools.fluxFrom(this::stream))
        .then(
            () -> {
              for (int element = 0; element < 4; element++) {
                pass(25);
                source.tryEmitNext(element).orThrow();
              }
              pass(20);
            })
        .expectNext(0, 1, 2, 3)
        .expectError(ToolTimeoutException.class)
        .verify(PATIENCE);
  }

  @Test
  void timeWithoutDemandIsNoGap() {
    source.tryEmitNext("a").orThrow();
    StepVerifier.create(stream(), 1)
        .expectNext("a")
        .then(() -> pass(80))
        .thenRequest(1)
        .then(
            () -> {
              pass(29);
              source.tryEmitNext("b").orThrow();
              source.tryEmitComplete().orThrow();
            })
        .expectNext("b")
        .expectComplete()
        .verify(PATIENCE);
  }

  @Test
  void demandReachesTheSourceAndAnEndlessOneCanBeCancelled() {
    AtomicLong produced = new AtomicLong();
    Flux<Object> endless =
        tools.fluxFrom(() -> Flux.generate(sink -> sink.next(produced.incrementAndGet())));
    StepVerifier.create(endless, 3).expectNextCount(3).thenCancel().verify(PATIENCE);
    assertThat(produced).hasValue(3);
    assertThat(endless.take(5, false).count().block(PATIENCE)).isEqualTo(5);
  }

  @Test
  void aStreamThatItsSubscriberLeavesAfterAnElementHasSucceeded() {
    Flux<Object> flaky =
        tools.fluxFrom(
            () ->
                subscriptions.incrementAndGet() % 2 == 1
                    ? Flux.error(new IOException())
                    : Flux.<Object>just("a").concatWith(Flux.never()));
    for (int call = 0; call < 30; call++) {
      assertThat(flaky.blockFirst(PATIENCE)).isEqualTo("a");
    }
    await().until(() -> app.calls("success") == 30);
    assertThat(app.domainNamed("service").breaker().state()).isEqualTo("CLOSED");
  }

  @Test
  void aStreamThatIsLeftBeforeAnElementHasNot() {
    stream().subscribe().dispose();
    assertThat(app.attempts("cancelled")).isEqualTo(1);
    assertThat(app.calls("success")).isZero();
  }

  @Test
  void theSubscribersContextReachesTheSource() {
    Flux<Object> stream =
        tools.fluxFrom(
            () -> Flux.deferContextual(context -> Flux.just(context.<Object>get("user"))));
    assertThat(stream.contextWrite(context -> context.put("user", "ada")).blockLast(PATIENCE))
        .isEqualTo("ada");
  }
}
