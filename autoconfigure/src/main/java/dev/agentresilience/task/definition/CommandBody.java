package dev.agentresilience.task.definition;

import static java.util.Objects.requireNonNullElse;

import dev.agentresilience.call.spec.Domain;
import dev.agentresilience.domain.Breaker;
import dev.agentresilience.task.attempt.RunningAttempt;
import dev.agentresilience.task.command.CommandOutput;
import dev.agentresilience.task.command.CommandSettings;
import dev.agentresilience.task.command.ProcessTree;
import dev.agentresilience.value.StoredValue;
import java.io.IOException;
import java.nio.charset.Charset;
import java.nio.file.Path;
import java.util.Map;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** A program with its arguments. No process that it starts outlives the attempt. */
final class CommandBody implements TaskBody {
  /** A payload travels in one variable, and Windows takes no longer one. */
  private static final int MAX_PAYLOAD = 32_000;

  private final CommandSettings command;
  private final @Nullable Domain domain;

  CommandBody(CommandSettings command, @Nullable Domain domain) {
    this.command = command;
    this.domain = domain;
  }

  @Override
  public @Nullable Object invoke(Input input, RunningAttempt attempt)
      throws IOException, InterruptedException, BodyFailedException {
    ProcessTree tree = ProcessTree.start(processFor(input));
    CommandOutput output = new CommandOutput(command.failurePattern());
    int exitCode;
    try {
      tree.root().getOutputStream().close();
      output.startReading(tree.root().getInputStream());
      exitCode = tree.awaitExit();
    } catch (InterruptedException stopped) {
      // A cancellation, a shutdown or a lost lease says nothing of the service.
      if (attempt.cancellation().hasTimedOut()) {
        tellBreaker(input, true);
      }
      throw stopped;
    } finally {
      tree.kill();
      output.awaitEnd();
      input.output().accept(output.tail());
    }
    if (command.permanentExitCodes().contains(exitCode)) {
      throw new BodyFailedException("Exit code " + exitCode + ", which is permanent", true);
    }
    tellBreaker(input, exitCode != 0 || output.matched());
    if (exitCode != 0) {
      throw new BodyFailedException("Exit code " + exitCode, false);
    }
    if (output.matched()) {
      throw new BodyFailedException("Exit code 0, but the output matches failure-pattern", false);
    }
    return null;
  }

  @Override
  public void checkPayload(StoredValue payload) {
    if (asVariable(payload.json()).length() > MAX_PAYLOAD) {
      throw new IllegalArgumentException(
          "A command gets its payload in a variable, which holds 32,000 characters at most");
    }
  }

  private ProcessBuilder processFor(Input input) throws BodyFailedException {
    String scope = requireNonNullElse(input.scope(), "");
    // Two ids that lose their characters would be one key to the command.
    if (!Stream.of(input.task(), input.id(), scope).allMatch(CommandSettings::arrivesWhole)) {
      throw new BodyFailedException(
          "Not started: this JVM's locale lacks a character of the run's task, id or tenant. Set LANG=C.UTF-8.",
          false);
    }
    ProcessBuilder process = new ProcessBuilder(command.arguments()).redirectErrorStream(true);
    Path directory = command.directory();
    if (directory != null) {
      process.directory(directory.toFile());
    }
    Map<String, String> environment = process.environment();
    environment.putAll(command.environment());
    environment.put("AGENT_TASK", input.task());
    environment.put("AGENT_RUN_ID", input.id());
    environment.put("AGENT_SCOPE", scope);
    environment.put("AGENT_ATTEMPT", Integer.toString(input.attempt()));
    StoredValue payload = input.payload();
    environment.put("AGENT_PAYLOAD", payload == null ? "" : asVariable(payload.json()));
    return process;
  }

  static String asVariable(String json) {
    return asVariable(json, CommandSettings.charsetOfProcesses());
  }

  /** Escapes what would arrive as a question mark, as all but ASCII does with no locale set. */
  static String asVariable(String json, Charset charset) {
    if (charset.newEncoder().canEncode(json)) {
      return json;
    }
    return json.chars()
        .mapToObj(unit -> unit < 128 ? Character.toString(unit) : "\\u%04x".formatted(unit))
        .collect(Collectors.joining());
  }

  /**
   * The ticket is taken at the end, so that a long command does not hold the domain's one probe.
   */
  private void tellBreaker(Input input, boolean failed) {
    // A tenant's own key says nothing of the service for the tasks of others.
    if (domain != null
        && (input.scope() == null || !domain.definition().scopes().hasOwnCredentials())) {
      Breaker breaker = domain.breaker();
      breaker.record(breaker.admit(), failed, 0);
    }
  }
}
