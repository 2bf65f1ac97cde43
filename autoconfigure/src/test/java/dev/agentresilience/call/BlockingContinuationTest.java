package dev.agentresilience.call;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.agentresilience.testing.Apps;
import dev.agentresilience.testing.ManualTime;
import dev.agentresilience.testing.Script;
import dev.agentresilience.testing.Tools;
import java.io.IOException;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

class BlockingContinuationTest {
  @RegisterExtension final Apps apps = new Apps();
  private final ManualTime time = new ManualTime();

  @Test
  void moreCallersThanThreadsMayBlockOnAnotherCallAfterARetry() {
    Tools tools =
        apps.of(Tools.class)
            .time(time)
            .domain("service", "breaker.enabled=false", "timeout.attempt=1h", "timeout.total=1h")
            .start()
            .get(Tools.class);
    List<CompletableFuture<Object>> calls =
        IntStream.range(0, 100)
            .mapToObj(
                number ->
                    tools
                        .future(Script.of(new IOException(), number))
                        .thenApply(
                            first -> tools.mono(Script.of(new IOException(), first)).block()))
            .toList();

    await()
        .atMost(Duration.ofSeconds(30))
        .pollInterval(Duration.ofMillis(10))
        .until(
            () -> {
              time.advance(Duration.ofMillis(100));
              return calls.stream().allMatch(CompletableFuture::isDone);
            });

    assertThat(calls.stream().map(CompletableFuture::join))
        .containsExactlyElementsOf(IntStream.range(0, 100).boxed().toList());
  }
}
