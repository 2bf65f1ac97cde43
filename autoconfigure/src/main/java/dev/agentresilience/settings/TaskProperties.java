package dev.agentresilience.settings;

import static java.util.Objects.requireNonNullElse;

import dev.agentresilience.settings.annotation.Format;
import dev.agentresilience.settings.annotation.Range;
import dev.agentresilience.settings.annotation.Secret;
import dev.agentresilience.task.command.CommandSettings;
import dev.agentresilience.task.definition.CronSchedule;
import dev.agentresilience.task.definition.TaskSettings;
import java.nio.file.Path;
import java.time.Duration;
import java.time.ZoneId;
import java.util.List;
import java.util.Map;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;
import org.springframework.boot.context.properties.NestedConfigurationProperty;
import org.springframework.boot.context.properties.bind.DefaultValue;

/**
 * The keys under {@code tasks.<name>}.
 *
 * @param cron When it starts by itself, in five fields, or six with the second first.
 * @param zone Time zone of the cron expression. If unset, that of the JVM.
 * @param command Program and its arguments. If unset, the task is the AgentTask method of its name.
 * @param directory Directory in which the command starts.
 * @param environment Variables for the command, on top of those of the application.
 * @param permanentExitCodes Exit codes that make a dead letter at once.
 * @param failurePattern Regular expression that marks a failure anywhere in the output.
 * @param timeout Time for one attempt.
 * @param domain Domain for whose open breaker or cooldown the task waits.
 * @param retention How long a run that is done keeps its id known, and its history.
 * @param resume Whether its conversations are recorded, so that the next attempt goes on with them.
 */
public record TaskProperties(
    @Format(Format.Kind.TEXT_OR_OFF) @Nullable String cron,
    @Nullable ZoneId zone,
    @DefaultValue @Secret @Format(Format.Kind.PROCESS_TEXT) List<String> command,
    @Nullable Path directory,
    @DefaultValue @Secret @Format(Format.Kind.PROCESS_TEXT) Map<String, String> environment,
    @DefaultValue @Range(min = "1", max = "255") List<Integer> permanentExitCodes,
    @Nullable Pattern failurePattern,
    @DefaultValue("30m") @Range(min = "1ms", max = "365d") Duration timeout,
    @Format(Format.Kind.DOMAIN) @Nullable String domain,
    @DefaultValue("7d") @Range(min = "1ms", max = "365d") Duration retention,
    @DefaultValue("true") boolean resume,
    @DefaultValue @NestedConfigurationProperty TaskSettings.Retry retry) {

  TaskSettings toSettings(String prefix, SettingValues values) {
    return new TaskSettings(
        schedule(prefix, values),
        commandSettings(prefix, values),
        timeout,
        domain,
        retention,
        resume,
        retry);
  }

  /** A dash switches it off, as in Spring's own annotation. */
  private @Nullable CronSchedule schedule(String prefix, SettingValues values) {
    try {
      return cron == null || cron.equals("-")
          ? null
          : new CronSchedule(cron, requireNonNullElse(zone, ZoneId.systemDefault()));
    } catch (IllegalArgumentException malformed) {
      values.refuse(
          prefix + "cron",
          "is not a cron expression of a time that comes",
          "Write five fields in quotes, such as \"0 9 * * MON-FRI\" for minute, hour, day, month and weekday; or six, with the second first.");
      return null;
    }
  }

  private @Nullable CommandSettings commandSettings(String prefix, SettingValues values) {
    String key = prefix + "command";
    // A stand-in keeps one mistake from being reported again as a missing command.
    List<String> arguments = values.isRefused(key) ? List.of("?") : command;
    CommandSettings settings =
        new CommandSettings(arguments, directory, environment, permanentExitCodes, failurePattern);
    if (arguments.isEmpty()) {
      if (!settings.equals(new CommandSettings(List.of(), null, Map.of(), List.of(), null))) {
        values.report(
            key,
            "It is not set, but directory, environment, permanent-exit-codes and failure-pattern are only for a command.",
            "Set it, or remove those keys.");
      }
      return null;
    }
    if (arguments.get(0).isBlank() || arguments.get(0).startsWith("-")) {
      values.report(key, "Its first item is not a program.", ValueParser.COMMAND_FIX);
    }
    environment.keySet().stream()
        .filter(name -> name.contains("=") || name.contains("\0"))
        .forEach(
            name ->
                values.report(
                    prefix + "environment." + name,
                    "That is not the name of a variable.",
                    "Write NAME: value."));
    return settings;
  }
}
