package dev.agentresilience.fleet;

import static dev.agentresilience.task.NotedProcesses.living;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import java.io.File;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.concurrent.TimeUnit;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledOnOs;
import org.junit.jupiter.api.condition.OS;
import org.junit.jupiter.api.io.TempDir;
import org.springframework.boot.SpringApplication;
import org.springframework.boot.autoconfigure.EnableAutoConfiguration;

/** An {@code application.yml} and an empty main class, in a JVM with 64 MB of heap. */
@EnabledOnOs(OS.LINUX)
class CronRunnerTest {
  /** The starter, H2 and HikariCP. */
  private static final Pattern NEEDED =
      Pattern.compile(
          "(spring-(boot|boot-autoconfigure|aop|beans|context|core|expression)|commons-logging"
              + "|jspecify|slf4j-api|logback-[a-z]+|snakeyaml|context-propagation|h2|HikariCP"
              + "|resilience4j-(core|retry|circuitbreaker|bulkhead|micrometer)"
              + "|micrometer-(core|commons|observation)|jackson-(core|databind|annotations))"
              + "-\\d.*\\.jar");

  private static final String SETTINGS =
      """
      spring.application.name: nightly
      agent.resilience:
        store:
          type: jdbc
          jdbc.url: jdbc:h2:file:./data/agent
          timeout: 10s
        shutdown.grace: 0
        tasks:
          check:
            cron: "* * * * * *"
            command: [sh, check.sh]
            failure-pattern: '"is_error":\\s*true'
            retry.initial-delay: 0
      """;

  /** Exits 0 after an error and a gigabyte, and in its second attempt forks and hangs. */
  private static final String SCRIPT =
      """
      if [ "$AGENT_ATTEMPT" = 1 ]; then
        echo '{"is_error": true}'
        yes 0123456789 | head -c 1073741824
      else
        (sleep 300 & echo $! >> noting)
        sleep 300 & echo $! >> noting
        echo $$ >> noting
        mv noting pids
        wait
      fi
      """;

  @EnableAutoConfiguration
  static class Main {
    public static void main(String[] args) {
      SpringApplication.run(Main.class, args);
    }
  }

  @Test
  void itRunsACommandThatFloodsThenHangsAndLeavesNoProcess(@TempDir Path home) throws Exception {
    Files.writeString(home.resolve("application.yml"), SETTINGS);
    Files.writeString(home.resolve("check.sh"), SCRIPT);
    Process jvm = start(home);
    try {
      await()
          .atMost(Duration.ofMinutes(2))
          .until(() -> Files.exists(home.resolve("pids")) || !jvm.isAlive());
      assertThat(home.resolve("log")).content().contains("matches failure-pattern");
      assertThat(living(home)).hasSize(3);

      jvm.destroy();
      assertThat(jvm.waitFor(1, TimeUnit.MINUTES)).isTrue();
      // A killed process stays until it is next scheduled.
      await().untilAsserted(() -> assertThat(living(home)).isEmpty());
      assertThat(home.resolve("log")).content().doesNotContain("OutOfMemoryError", "is over");
    } finally {
      jvm.descendants().forEach(ProcessHandle::destroyForcibly);
      jvm.destroyForcibly();
    }
  }

  private static Process start(Path home) throws IOException {
    String classPath =
        Stream.of(System.getProperty("java.class.path").split(File.pathSeparator, -1))
            .map(File::new)
            .filter(entry -> entry.isDirectory() || NEEDED.matcher(entry.getName()).matches())
            .map(File::getAbsolutePath)
            .collect(Collectors.joining(File.pathSeparator));
    String java = Path.of(System.getProperty("java.home"), "bin", "java").toString();
    return new ProcessBuilder(
            java, "-Xmx64m", "-XX:+UseSerialGC", "-cp", classPath, Main.class.getName())
        .directory(home.toFile())
        .redirectErrorStream(true)
        .redirectOutput(home.resolve("log").toFile())
        .start();
  }
}
