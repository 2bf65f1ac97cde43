package dev.agentresilience.time;

import static org.assertj.core.api.Assertions.assertThat;

import dev.agentresilience.store.StoreUnavailableException;
import dev.agentresilience.testing.ManualTime;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.Test;

class PeriodicJobTest {

  private static final Duration WAIT = Duration.ofSeconds(1);

  private final ManualTime time = new ManualTime();
  private final List<CompletableFuture<Boolean>> steps = new ArrayList<>();
  private final PeriodicJob job =
      PeriodicJob.ofAsync(
          time,
          WAIT,
          () -> {
            steps.add(new CompletableFuture<>());
            return steps.get(steps.size() - 1);
          });

  @Test
  void theWaitBeginsWhenAStepHasEndedEvenInFailure() {
    job.start();
    job.start();
    time.advance(WAIT.multipliedBy(5));
    assertThat(steps).hasSize(1);

    steps.get(0).completeExceptionally(new StoreUnavailableException("down", null, false));
    time.advance(WAIT);

    assertThat(steps).hasSize(2);
  }

  @Test
  void aStepThatEndsAfterTheStopHasNoSuccessor() {
    job.start();
    job.stop();
    steps.get(0).complete(true);
    time.advance(WAIT.multipliedBy(5));

    assertThat(steps).hasSize(1);
  }
}
