package dev.agentresilience.store.backend;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.catchThrowableOfType;

import dev.agentresilience.AgentTool;
import dev.agentresilience.CallRejectedException;
import dev.agentresilience.Effect;
import dev.agentresilience.RejectionReason;
import dev.agentresilience.actuate.ResilienceHealthIndicator;
import dev.agentresilience.store.RecordStore.RecordKey;
import dev.agentresilience.store.RecordStore.Write;
import dev.agentresilience.store.setup.Stores;
import dev.agentresilience.testing.App;
import dev.agentresilience.testing.ManualTime;
import java.time.Duration;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import org.springframework.boot.health.contributor.Status;
import org.springframework.boot.test.system.CapturedOutput;
import org.springframework.boot.test.system.OutputCaptureExtension;

@ExtendWith(OutputCaptureExtension.class)
class FullMemoryStoreTest {

  static class Bank {
    @AgentTool(effect = Effect.ONCE, key = "#order")
    public int pay(int order) {
      return order;
    }
  }

  @Test
  void itSaysThatItIsFullAndIsDownUntilRecordsExpire(CapturedOutput log) {
    ManualTime time = new ManualTime();
    try (App app =
        App.of(Bank.class).time(time).settings("store.type=memory", "scheduler.enabled=false")) {
      ResilienceHealthIndicator health = app.start().get(ResilienceHealthIndicator.class);
      // They share one text, so this reaches the limit of 128 MiB with hardly any heap.
      Write filler = new Write("r", "1".repeat((1 << 20) - 1), null, Duration.ofHours(1));
      for (int n = 0; n < 64; n++) {
        app.get(Stores.class).records().putIfAbsent(new RecordKey("effect", "n" + n), filler);
      }

      for (int order = 0; order < 3; order++) {
        CallRejectedException rejection =
            catchThrowableOfType(CallRejectedException.class, () -> app.get(Bank.class).pay(1));
        assertThat(rejection.reason()).isEqualTo(RejectionReason.STORE_UNAVAILABLE);
        assertThat(rejection).hasMessageEndingWith("is full");
      }

      assertThat(health.health().getStatus()).isEqualTo(Status.DOWN);
      assertThat(health.health().getDetails().get("storeProblem").toString()).contains("is full");
      assertThat(log).containsOnlyOnce("The memory store is full");
      time.advance(Duration.ofHours(1));
      assertThat(health.health().getStatus()).isEqualTo(Status.UP);
      assertThat(app.get(Bank.class).pay(1)).isEqualTo(1);
    }
  }
}
