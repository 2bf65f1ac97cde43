package dev.agentresilience.task.command;

import static org.assertj.core.api.Assertions.assertThat;

import java.time.Duration;
import java.util.concurrent.TimeUnit;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledOnOs;
import org.junit.jupiter.api.condition.OS;

@EnabledOnOs(OS.LINUX)
class ProcessTreeTest {
  @Test
  void aCommandIsKilledEvenIfTheTimeForThatIsUpAtOnce() throws Exception {
    ProcessTree tree =
        ProcessTree.start(
            new ProcessBuilder("sh", "-c", "trap '' TERM; echo deaf; exec sleep 300"));
    try {
      assertThat(tree.root().inputReader().readLine()).isEqualTo("deaf");

      tree.kill(Duration.ZERO, Duration.ZERO);

      assertThat(tree.root().waitFor(60, TimeUnit.SECONDS)).isTrue();
    } finally {
      tree.root().destroyForcibly();
    }
  }
}
