package dev.agentresilience.store.redis;

import static org.assertj.core.api.Assertions.assertThat;
import static org.mockito.ArgumentMatchers.any;
import static org.mockito.Mockito.mock;
import static org.mockito.Mockito.when;
import static org.mockito.Mockito.withSettings;

import dev.agentresilience.testing.ManualTime;
import java.time.Duration;
import java.util.Collections;
import java.util.List;
import org.junit.jupiter.api.Test;

class RedisRetentionTest {
  @Test
  void startUpDoesNotWaitForAScanThatFindsNothing() throws Exception {
    RedisProbe probe = mock();
    when(probe.eviction()).thenReturn(Eviction.UNKNOWN);
    // A cache so large that its scan never ends. A sweep has a command for each shard.
    RedisDriver driver = mock(withSettings().stubOnly());
    when(driver.evalAll(any()))
        .thenAnswer(
            sent -> {
              int commands = sent.<List<?>>getArgument(0).size();
              return Collections.nCopies(commands, commands == 1 ? List.of("7") : List.of());
            });

    try (RedisRetention retention =
        new RedisRetention(driver, new RedisKeys("shop"), probe, new ManualTime())) {
      assertThat(retention.start()).succeedsWithin(Duration.ofSeconds(20));
    }
  }
}
