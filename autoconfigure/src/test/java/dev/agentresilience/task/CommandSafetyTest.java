package dev.agentresilience.task;

import static dev.agentresilience.TaskState.DONE;
import static dev.agentresilience.TaskState.WAITING;
import static dev.agentresilience.task.NotedProcesses.living;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.agentresilience.AgentScope;
import dev.agentresilience.AgentTasks;
import dev.agentresilience.task.command.ProcessTree;
import dev.agentresilience.testing.App;
import dev.agentresilience.testing.ChildJvm;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledOnOs;
import org.junit.jupiter.api.condition.OS;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.api.io.TempDir;

@EnabledOnOs(OS.LINUX)
class CommandSafetyTest {
  /** Half of a surrogate pair, which no locale has. */
  private static final String UNKNOWN_TO_THE_LOCALE = "a\ud800b";

  @RegisterExtension final Site site = new Site();
  @TempDir Path directory;

  /** A JVM that runs one command. */
  static final class Runner {
    public static void main(String[] command) throws Exception {
      ProcessTree tree = ProcessTree.start(new ProcessBuilder(command));
      System.out.println("started");
      tree.awaitExit();
    }
  }

  @Test
  void aCommandEndsWithAJvmThatIsKilled() throws Exception {
    String deafWithAnOrphan =
        "trap '' TERM; (sleep 120 & echo $! >> pids); sleep 120 & echo $! >> pids; echo $$ >> pids; wait";
    Process jvm =
        ChildJvm.of(Runner.class, "sh", "-c", deafWithAnOrphan)
            .directory(directory.toFile())
            .start();
    List<ProcessHandle> command = new ArrayList<>();
    try {
      assertThat(jvm.inputReader().readLine()).isEqualTo("started");
      Site.soon().until(() -> living(directory).size() == 3);
      command.addAll(living(directory));

      jvm.destroyForcibly().waitFor();

      Site.soon().atMost(Duration.ofSeconds(30)).until(() -> living(directory).isEmpty());
    } finally {
      jvm.destroyForcibly();
      command.forEach(ProcessHandle::destroyForcibly);
    }
  }

  @Test
  void anArgumentOrAVariableThatWouldLoseACharacterFailsStartUp() {
    for (String key : List.of("command[1]", "environment.CITY")) {
      App app =
          site.app()
              .settings(
                  "tasks.job.command[0]=echo", "tasks.job." + key + "=" + UNKNOWN_TO_THE_LOCALE);
      assertThatThrownBy(app::start).hasStackTraceContaining("LANG=C.UTF-8");
    }
  }

  @Test
  void aCommandDoesNotRunUnderAnIdThatWouldLoseACharacter() {
    App app =
        site.app()
            .settings("tasks.job.command=touch,ran", "tasks.job.directory=" + directory)
            .start();

    app.get(AgentTasks.class).submit("job", UNKNOWN_TO_THE_LOCALE, null);

    site.pass(0);
    assertThat(directory).isEmptyDirectory();
    assertThat(site.await(UNKNOWN_TO_THE_LOCALE, WAITING, 1).lastError()).contains("LANG=C.UTF-8");
  }

  @Test
  void aCommandKnowsItsTenant() {
    App app =
        site.app()
            .bean(AgentScope.class, () -> "acme")
            .settings("tasks.job.command=sh,-c,echo $AGENT_SCOPE")
            .start();

    app.get(AgentTasks.class).submit("job", "j-1", null);

    assertThat(site.await("j-1", DONE, 1).output()).isEqualTo("acme\n");
  }
}
