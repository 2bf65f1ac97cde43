package dev.agentresilience.fleet;

import static dev.agentresilience.testing.CallStyle.inBackground;
import static dev.agentresilience.testing.CallStyle.outcomeOf;
import static dev.agentresilience.testing.Rejected.assertRejected;
import static java.util.concurrent.CompletableFuture.completedFuture;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.catchThrowable;
import static org.awaitility.Awaitility.await;

import dev.agentresilience.AgentTool;
import dev.agentresilience.CallRejectedException;
import dev.agentresilience.Effect;
import dev.agentresilience.RejectionReason;
import dev.agentresilience.effect.Effects;
import dev.agentresilience.fleet.Ledger.Trap;
import dev.agentresilience.store.setup.Stores;
import dev.agentresilience.testing.App;
import dev.agentresilience.testing.ManualTime;
import dev.agentresilience.testing.RedisServer;
import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Future;
import java.util.concurrent.TimeUnit;
import org.awaitility.core.ConditionFactory;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.boot.data.redis.autoconfigure.DataRedisAutoConfiguration;
import org.springframework.boot.health.contributor.HealthIndicator;
import org.springframework.boot.health.contributor.Status;
import org.springframework.boot.test.system.CapturedOutput;
import org.springframework.boot.test.system.OutputCaptureExtension;
import org.springframework.context.support.DefaultLifecycleProcessor;

/** What an application's callers see while its Redis is frozen or has lost its scripts. */
@Timeout(value = 3, unit = TimeUnit.MINUTES)
class RedisOutageTest {
  private static final ConditionFactory SOON = await().atMost(Duration.ofMinutes(1));

  private static final Duration LONG_TIMEOUT = Duration.ofSeconds(30);

  @AutoClose private final RunningTime running = new RunningTime();
  private final RedisServer redis = RedisServer.start();
  private final List<App> apps = new ArrayList<>();
  private Ledger ledger;

  static class Shop {
    private final LedgerClient ledger;

    Shop(LedgerClient ledger) {
      this.ledger = ledger;
    }

    @AgentTool(effect = Effect.NONE)
    public String price() {
      return "price";
    }

    @AgentTool(domain = "limited", effect = Effect.NONE)
    public String search() {
      return "found";
    }

    @AgentTool(effect = Effect.ONCE, key = "#key")
    public CompletableFuture<String> chargeLater(String key) throws IOException {
      return completedFuture(ledger.charge(key));
    }
  }

  @BeforeEach
  void startLedger() throws IOException {
    ledger = new Ledger();
  }

  @AfterEach
  void stop() throws IOException {
    redis.thaw();
    apps.forEach(App::close);
    ledger.close();
    redis.close();
  }

  private App app(String storeTimeout, String rate) {
    App app =
        App.of(DataRedisAutoConfiguration.class, Payments.class, Shop.class)
            .bean(LedgerClient.class, new LedgerClient(ledger.port()))
            .properties(redis.properties())
            .settings("store.key-prefix=shop", "store.timeout=" + storeTimeout, "shutdown.grace=0")
            .domain("limited", "rate-limit.requests=" + rate, "rate-limit.max-wait=10s");
    apps.add(app);
    return app;
  }

  /** Its store times out only through {@link #timeOutUntil}, and its calls not at all. */
  private App onRunningTime() {
    return app(LONG_TIMEOUT.toString(), "100/s")
        .time(running)
        .settings("defaults.timeout.attempt=1d")
        .startConnected();
  }

  private void timeOutUntil(Callable<Boolean> condition) {
    SOON.until(
        () -> {
          running.advance(LONG_TIMEOUT);
          return condition.call();
        });
  }

  private static void awaitHealth(App app, Status status) {
    SOON.untilAsserted(() -> assertThat(health(app)).isEqualTo(status));
  }

  private static Status health(App app) {
    return app.get(HealthIndicator.class).health().getStatus();
  }

  @Test
  void anEffectIsRejectedWhenTheStoresTimeoutEnds() throws IOException {
    ManualTime time = new ManualTime();
    App app = app(LONG_TIMEOUT.toString(), "100/s").time(time).startConnected();
    app.get(Payments.class).charge("before");

    redis.freeze();
    CompletableFuture<String> charge = app.get(Shop.class).chargeLater("during");
    time.advance(LONG_TIMEOUT.minusMillis(1));
    assertThat(charge).isNotDone();
    time.advance(Duration.ofMillis(1));

    // The clock stands still from here, so no further wait can be part of the answer.
    Throwable failure = catchThrowable(() -> charge.get(1, TimeUnit.MINUTES));
    assertThat(failure)
        .cause()
        .isInstanceOfSatisfying(
            CallRejectedException.class,
            rejected -> assertThat(rejected.reason()).isEqualTo(RejectionReason.STORE_UNAVAILABLE));
    assertThat(health(app)).isEqualTo(Status.DOWN);
    assertThat(ledger.receipts("during")).isEmpty();
  }

  @Test
  void onlyEffectsStopWhileRedisIsFrozenAndAllRecoversUnaided() throws IOException {
    App app = onRunningTime();
    Payments payments = app.get(Payments.class);
    Shop shop = app.get(Shop.class);
    awaitHealth(app, Status.UP);
    String earlier = payments.charge("before");

    redis.freeze();
    // The first claim is sent, and arrives after the thaw. The second is never sent.
    Future<String> sent = inBackground(() -> payments.charge("sent"));
    SOON.until(() -> app.get(Effects.class).activeClaims() == 1);
    timeOutUntil(sent::isDone);
    assertRejected(RejectionReason.STORE_UNAVAILABLE, () -> outcomeOf(sent));
    assertRejected(RejectionReason.STORE_UNAVAILABLE, () -> payments.charge("not-sent"));
    assertThat(health(app)).isEqualTo(Status.DOWN);
    assertThat(shop.price()).isEqualTo("price");
    assertThat(shop.search()).isEqualTo("found");

    redis.thaw();
    awaitHealth(app, Status.UP);
    for (String key : List.of("sent", "not-sent")) {
      assertThat(ledger.receipts(key)).isEmpty();
      String receipt = payments.charge(key);
      assertThat(ledger.receipts(key)).containsExactly(receipt);
    }
    assertThat(payments.charge("before")).isEqualTo(earlier);
    assertThat(app.outcomes().unknown()).isEmpty();
  }

  @Test
  void aRateLimitedToolThatIsFirstToMeetTheFreezeStillRuns() {
    App app = app("1s", "100/s").start();
    awaitHealth(app, Status.UP);

    redis.freeze();

    assertThat(app.get(Shop.class).search()).isEqualTo("found");
  }

  /** Once the outage is known the first write is not even sent, so only a retry can store it. */
  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void aFreezeAfterTheBodyGivesTheCallerTheResultAndStoresItLater(boolean outageKnown)
      throws Exception {
    App app = onRunningTime();
    awaitHealth(app, Status.UP);
    Trap trap = ledger.trap("order", Point.BEFORE_STORE);
    Future<String> charge = inBackground(() -> app.get(Payments.class).charge("order"));
    SOON.until(trap.reached()::isDone);

    redis.freeze();
    if (outageKnown) {
      timeOutUntil(() -> health(app).equals(Status.DOWN));
    }
    trap.release();
    SOON.until(() -> app.attempts("success") == 1);
    timeOutUntil(charge::isDone);
    String receipt = outcomeOf(charge);
    redis.thaw();

    App other = app("30s", "100/s").startConnected();
    assertThat(other.get(Payments.class).charge("order")).isEqualTo(receipt);
    assertThat(ledger.receipts("order")).containsExactly(receipt);
  }

  @Test
  void flushedScriptsFailNoCallAndLeaveTheLimitShared() throws IOException {
    App first = app("30s", "3/h").startConnected();
    App second = app("30s", "3/h").startConnected();
    first.get(Shop.class).search();
    String receipt = first.get(Payments.class).charge("order");

    assertThat(redis.command("SCRIPT", "FLUSH")).isEqualTo("OK");

    assertThat(first.get(Shop.class).search()).isEqualTo("found");
    assertThat(second.get(Shop.class).search()).isEqualTo("found");
    assertRejected(RejectionReason.QUOTA, first.get(Shop.class)::search);
    assertRejected(RejectionReason.QUOTA, second.get(Shop.class)::search);
    assertThat(second.get(Payments.class).charge("order")).isEqualTo(receipt);
    assertThat(health(first)).isEqualTo(Status.UP);
    assertThat(health(second)).isEqualTo(Status.UP);
  }

  @Test
  @ExtendWith(OutputCaptureExtension.class)
  void aConnectionThatTheApplicationHasStoppedIsNoOutage(CapturedOutput output) {
    App app = app("30s", "10/s").start();
    app.get(DefaultLifecycleProcessor.class).stop();
    SOON.until(() -> !app.get(Stores.class).status().reachable());
    assertThat(output).doesNotContain("is unavailable", "are not shared");
  }
}
