package dev.agentresilience.time;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.Test;

class SystemTimekeeperTest {
  private static final ThreadLocal<String> tenant = new InheritableThreadLocal<>();

  @Test
  void theTimerDoesNotKeepTheTenantOfTheCallThatStartsIt() {
    CompletableFuture<String> seen = new CompletableFuture<>();
    tenant.set("acme");
    try (SystemTimekeeper time = new SystemTimekeeper()) {
      time.schedule(0, () -> seen.complete(tenant.get()));
      assertThat(seen.join()).isNull();
    } finally {
      tenant.remove();
    }
  }
}
