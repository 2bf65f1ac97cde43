package dev.agentresilience.task;

import static dev.agentresilience.TaskState.CANCELLED;
import static dev.agentresilience.TaskState.DEAD;
import static dev.agentresilience.TaskState.DONE;
import static dev.agentresilience.TaskState.WAITING;
import static dev.agentresilience.task.NotedProcesses.living;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;

import dev.agentresilience.AgentTasks;
import dev.agentresilience.TaskRun;
import dev.agentresilience.task.command.CommandOutput;
import dev.agentresilience.testing.App;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledOnOs;
import org.junit.jupiter.api.condition.OS;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

@EnabledOnOs(OS.LINUX)
class CommandTest {
  /** A child, an orphan, and one in a session of its own. */
  private static final String FORKS =
      "sleep 300 & echo $! >> pids; (sleep 300 > /dev/null 2>&1 & echo $! >> pids);"
          + " setsid sleep 300 & echo $! >> pids; echo forked;";

  @RegisterExtension final Site site = new Site();
  @TempDir Path directory;
  private App app;
  private AgentTasks tasks;

  private void start(List<String> command, String... keys) {
    app = site.app().settings("tasks.job.directory=" + directory);
    for (int i = 0; i < command.size(); i++) {
      app.settings("tasks.job.command[" + i + "]=" + command.get(i));
    }
    tasks = app.settings(keys).start().get(AgentTasks.class);
  }

  private void run(String script, String... keys) {
    start(List.of("sh", "-c", script), keys);
    tasks.submit("job", "j-1", null);
  }

  @Test
  void argumentsReachTheProgramAsTheyAre() {
    start(List.of("printf", "%s|", "a, b", "$(touch x); *", "", "a, b"));
    tasks.submit("job", "j-1", null);
    assertThat(site.await("j-1", DONE, 1).output()).isEqualTo("a, b|$(touch x); *||a, b|");
    assertThat(directory).isEmptyDirectory();
  }

  @Test
  void aCommandKnowsItsRunAndHasNoInputToWaitFor() {
    start(
        List.of(
            "sh",
            "-c",
            "cat; echo $AGENT_TASK $AGENT_RUN_ID $AGENT_ATTEMPT $AGENT_PAYLOAD $MY_Flag $PWD >&2;"
                + " test $AGENT_ATTEMPT = 2"),
        "tasks.job.environment.MY_Flag=on",
        "tasks.job.retry.initial-delay=0");
    tasks.submit("job", "j;1", Map.of("n", 1));
    TaskRun run = site.await("j;1", DONE, 2);
    assertThat(run.output()).isEqualTo("job j;1 2 {\"n\":1} on " + directory + "\n");
    assertThat(run.lastError()).isEqualTo("Exit code 1");
    assertThatIllegalArgumentException()
        .isThrownBy(() -> tasks.submit("job", "j-2", "x".repeat(32_000)));
  }

  @Test
  void aPermanentExitCodeIsADeadLetterAtOnce() {
    run("echo bad flag; exit 2", "tasks.job.permanent-exit-codes=2,127");
    assertThat(site.await("j-1", DEAD, 1).output()).isEqualTo("bad flag\n");
  }

  @Test
  void aProgramThatIsMissingSaysSo() {
    start(List.of("no-such-program-here"));
    tasks.submit("job", "j-1", null);
    TaskRun run = site.await("j-1", WAITING, 1);
    assertThat(run.lastError() + run.output()).contains("no-such-program-here");
  }

  @Test
  void aLongOutputLeavesItsTailAndIsSearchedToItsStart() {
    run(
        "echo '{\"is_error\": true}'; yes 0123456789 | head -c 5000000; echo; echo the end",
        "tasks.job.failure-pattern=\"is_error\": ?true");
    TaskRun run = site.await("j-1", WAITING, 1);
    assertThat(run.lastError()).contains("Exit code 0", "failure-pattern");
    assertThat(run.output()).hasSize(CommandOutput.TAIL).endsWith("\nthe end\n");
  }

  @ParameterizedTest
  @ValueSource(strings = {"timeout", "shutdown"})
  void aCommandThatForksAndHangsLeavesNoProcess(String end) throws Exception {
    String deaf = end.equals("timeout") ? " trap '' TERM;" : "";
    run(
        FORKS + deaf + " echo $$ >> pids; sleep 300 & echo $! >> pids; wait",
        "tasks.job.timeout=1m");
    Site.soon().until(() -> living(directory).size() == 5);
    if (end.equals("timeout")) {
      // A worker does not rest while its command runs.
      site.time.advance(Duration.ofMinutes(1));
    } else {
      app.close();
    }

    TaskRun run = site.await("j-1", WAITING, 1);
    assertThat(living(directory)).isEmpty();
    assertThat(run.output()).startsWith("forked");
    assertThat(run.lastError()).startsWith(end.equals("timeout") ? "Timed out" : "Stopped");
  }

  @Test
  void whatACommandLeavesBehindEndsWithIt() throws Exception {
    run("sleep 300 & echo $! >> pids; echo left");
    assertThat(site.await("j-1", DONE, 1).output()).isEqualTo("left\n");
    assertThat(directory.resolve("pids")).isNotEmptyFile();
    assertThat(living(directory)).isEmpty();
  }

  @Test
  void failingCommandsOpenTheirDomainsBreakerAndOneThatSucceedsClosesIt() throws Exception {
    run(
        "test -e fixed",
        "tasks.job.domain=claude",
        "tasks.job.retry.initial-delay=0",
        "domains.claude.breaker.consecutive-failures=2",
        "domains.claude.breaker.open-for=5m");
    site.await("j-1", WAITING, 2);
    site.pass(299);
    Files.createFile(directory.resolve("fixed"));
    site.pass(2);
    site.await("j-1", DONE, 3);
    assertThat(app.domainNamed("claude").breaker().isOpen()).isFalse();
  }

  @ParameterizedTest
  @ValueSource(booleans = {true, false})
  void aCommandThatTimesOutCountsForTheBreakerAndOneThatIsCancelledDoesNot(boolean timesOut) {
    run(
        "echo $$ >> pids; exec sleep 300",
        "tasks.job.timeout=1s",
        "tasks.job.domain=claude",
        "domains.claude.breaker.consecutive-failures=1");
    Site.soon().until(() -> living(directory).size() == 1);

    if (timesOut) {
      site.time.advance(Duration.ofSeconds(1));
    } else {
      tasks.cancel("j-1", "ada");
    }
    site.await("j-1", timesOut ? WAITING : CANCELLED, 1);

    assertThat(app.domainNamed("claude").breaker().isOpen()).isEqualTo(timesOut);
  }
}
