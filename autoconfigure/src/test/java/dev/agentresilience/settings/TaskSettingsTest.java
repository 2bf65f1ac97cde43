package dev.agentresilience.settings;

import static dev.agentresilience.settings.TestSettings.environment;
import static dev.agentresilience.settings.TestSettings.withVariables;
import static dev.agentresilience.settings.TestSettings.yaml;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.entry;

import dev.agentresilience.AgentTask;
import dev.agentresilience.AgentTool;
import dev.agentresilience.Effect;
import dev.agentresilience.task.command.CommandSettings;
import dev.agentresilience.task.definition.TaskSettings;
import dev.agentresilience.testing.Apps;
import dev.agentresilience.tool.Mistake;
import dev.agentresilience.tool.MistakesException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.springframework.mock.env.MockEnvironment;
import org.springframework.scheduling.annotation.Async;
import reactor.core.publisher.Mono;

class TaskSettingsTest {
  @RegisterExtension final Apps apps = new Apps();

  private static Map<String, TaskSettings> tasks(MockEnvironment environment) {
    ResilienceSettings settings = ResilienceSettings.read(environment);
    assertThat(settings.mistakes()).isEmpty();
    return settings.scheduler().tasks();
  }

  @Test
  void aVariableOverridesAFileAndKeepsItsSpelling() {
    MockEnvironment environment =
        yaml(
            """
            agent.resilience.tasks:
              code-quality:
                cron: "0 9 * * *"
                command: [claude, -p, "Check, then fix", -v, -v]
                environment: {CLAUDE_CODE_MAX_RETRIES: 2, no_proxy: ""}
            """);
    withVariables(
        environment,
        "TASKS_CODE_QUALITY_CRON=-",
        "TASKS_CODE_QUALITY_RETRY_MAX_ATTEMPTS=2",
        "TASKS_CODE_QUALITY_ENVIRONMENT_CLAUDE_CODE_MAX_RETRIES=3",
        "TASKS_CODE_QUALITY_ENVIRONMENT_API_KEY=k",
        "TASKS_PING_COMMAND=echo, a b");
    Map<String, TaskSettings> tasks = tasks(environment);

    TaskSettings quality = tasks.get("code-quality");
    assertThat(quality.schedule()).isNull();
    assertThat(quality.retry().maxAttempts()).isEqualTo(2);
    assertThat(quality.command().arguments())
        .containsExactly("claude", "-p", "Check, then fix", "-v", "-v");
    assertThat(quality.command().environment())
        .containsOnly(
            entry("CLAUDE_CODE_MAX_RETRIES", "3"), entry("API_KEY", "k"), entry("no_proxy", ""));
    assertThat(tasks.get("ping").command().arguments()).containsExactly("echo", "a b");
  }

  @Test
  void theManualsRecipeIsValidAndItsDefaultsAreTheReaders() throws Exception {
    String manual = Files.readString(Path.of("../docs/tasks.md"));
    String recipe =
        manual.substring(manual.indexOf("## The claude CLI")).split("```(yaml)?", -1)[1];
    CommandSettings claude = tasks(yaml(recipe)).get("code-quality").command();
    String failedToolCall =
        """
        {"type":"user","message":{"content":[{"type":"tool_result","content":"No such file",\
        "is_error":true,"tool_use_id":"toolu_1"}]}}""";
    for (String result :
        List.of(
            """
            {"type":"result","subtype":"success","is_error":%s,"duration_ms":5,"num_turns":2,\
            "result":"\\"is_error\\":true,\\"num_turns\\":1","usage":{"input_tokens":1}}""",
            """
            {"usage":{"input_tokens":1},"num_turns": 2, "is_error": %s, "type":"result"}""")) {
      for (String shape : List.of("%s", "[" + failedToolCall + ",%s]")) {
        assertThat(shape.formatted(result.formatted(true)))
            .containsPattern(claude.failurePattern());
        assertThat(shape.formatted(result.formatted(false)))
            .doesNotContainPattern(claude.failurePattern());
      }
    }

    String[] documented =
        manual
            .lines()
            .dropWhile(line -> !line.equals("## Keys of a task"))
            .dropWhile(line -> !line.startsWith("| `"))
            .takeWhile(line -> line.startsWith("| `"))
            .map(line -> line.replace("`", "").split("\\|", -1))
            .map(cells -> cells[1].strip() + "=" + cells[2].strip())
            .toArray(String[]::new);
    assertThat(documented).hasSize(16);
    assertThat(tasks(environment("tasks.job.", documented)).get("job"))
        .isEqualTo(ResilienceSettings.read(new MockEnvironment()).scheduler().defaults());
  }

  @Test
  void theLeaseFollowsThatOfEffectsUnlessItIsSet() {
    String effects = "defaults.idempotency.lease=2s";
    assertThat(ResilienceSettings.read(environment("", effects)).scheduler().lease())
        .isEqualTo(Duration.ofSeconds(2));
    assertThat(
            ResilienceSettings.read(environment("", effects, "scheduler.lease=1m"))
                .scheduler()
                .lease())
        .isEqualTo(Duration.ofMinutes(1));
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      value = {
        "cron=0 9 * *|five fields",
        "cron=0 0 30 2 *|a time that comes",
        "zone=Zurich|Europe/Zurich",
        "command=claude -p hunter2|no shell reads it",
        "command[0]=-p|not a program",
        "command[0]=${hunter2}|placeholder",
        "directory=/tmp|only for a command",
        "failure-pattern=(|regular expression",
        "permanent-exit-codes=0|out of range",
        "domain=nowhere|not a configured domain",
        "timeout=30|has no unit",
        "retry.max-atempts=3|retry.max-attempts?"
      })
  void aMistakeNamesItsCauseAndNoArgument(String key, String told) {
    List<Mistake> mistakes = ResilienceSettings.read(environment("tasks.job.", key)).mistakes();
    assertThat(mistakes)
        .singleElement()
        .asString()
        .contains("agent.resilience.tasks.job.", told)
        .doesNotContain("hunter2");
  }

  static class Faulty {
    @AgentTask
    void two(String one, String other) {}

    @AgentTask
    CompletableFuture<String> future() {
      return new CompletableFuture<>();
    }

    @AgentTask
    Mono<String> mono() {
      return Mono.empty();
    }

    @Async
    @AgentTask
    void async() {}

    @AgentTask(name = "same")
    void first() {}

    @AgentTask(name = "Same")
    void second() {}

    @AgentTask
    final void unreachable() {}

    @AgentTask
    void both() {}

    @AgentTool(effect = Effect.NONE, fallback = "missing")
    public void tool() {}
  }

  @Test
  void mistakesOnTasksAreListedWithAllOthers() {
    assertThatThrownBy(
            () ->
                apps.of(Faulty.class)
                    .settings("tasks.both.command=true", "tasks.neither.cron=@daily", "typo=1")
                    .start())
        .isInstanceOfSatisfying(
            MistakesException.class, found -> assertThat(found.mistakes()).hasSize(10))
        .hasMessageContainingAll(
            "Faulty.two: A task takes one payload",
            "Faulty.future: It can return before",
            "Faulty.mono: It can return before",
            "Faulty.async: It can return before",
            "is taken by",
            "Faulty.unreachable: The bean has a proxy",
            "tasks.both.command: The task is a method already",
            "tasks.neither: It has no command");
  }

  static class Plain {
    @AgentTask
    void report() {}
  }

  @Test
  void aTaskMultipliesTheWorstCaseOfItsDomainAndACommandOnlyTheLayersBeyondIt() {
    assertThatThrownBy(
            () ->
                apps.of(Plain.class)
                    .domain("claude", "inner-layers.cli=3")
                    .settings(
                        "tasks.report.domain=claude",
                        "tasks.check.domain=claude",
                        "tasks.check.command=true",
                        "envelope.max-calls=12")
                    .start())
        .isInstanceOfSatisfying(
            MistakesException.class, found -> assertThat(found.mistakes()).hasSize(2))
        .hasMessageContainingAll(
            "task:check (task 5 x cli 3) is 15 calls",
            "task:report (task 5 -> claude) is 60 calls");
  }
}
