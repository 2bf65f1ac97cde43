package dev.agentresilience.store;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.catchThrowable;
import static org.awaitility.Awaitility.await;

import dev.agentresilience.store.StoreSettings.JdbcSettings;
import dev.agentresilience.store.StoreSettings.SchemaCreation;
import dev.agentresilience.testing.ManualTime;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.function.BooleanSupplier;

public final class TestStores {

  /** Long enough for a loaded machine. Tests of the timeout move a manual clock. */
  public static final Duration TIMEOUT = Duration.ofSeconds(20);

  private TestStores() {}

  public static StoreSettings settings(String prefix) {
    return settings(prefix, SchemaCreation.ALWAYS);
  }

  public static StoreSettings settings(String prefix, SchemaCreation schema) {
    return settings(prefix, schema, TIMEOUT);
  }

  public static StoreSettings settings(String prefix, SchemaCreation schema, Duration timeout) {
    return new StoreSettings(
        null, prefix, timeout, new JdbcSettings(null, null, null, schema), List.of());
  }

  public static StoreUnavailableException outageOf(CompletableFuture<?> call) {
    Throwable thrown = catchThrowable(() -> call.get(30, TimeUnit.SECONDS));
    assertThat(thrown).cause().isInstanceOf(StoreUnavailableException.class);
    return (StoreUnavailableException) thrown.getCause();
  }

  /** Moves the clock in steps that let probes start, while they run on their own thread. */
  public static void advanceUntil(ManualTime clock, BooleanSupplier condition) {
    await()
        .pollInterval(Duration.ofMillis(20))
        .atMost(Duration.ofSeconds(60))
        .until(
            () -> {
              clock.advance(Duration.ofMillis(250));
              return condition.getAsBoolean();
            });
  }
}
