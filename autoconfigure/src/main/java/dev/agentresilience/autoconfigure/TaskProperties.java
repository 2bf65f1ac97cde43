package dev.agentresilience.autoconfigure;

import java.time.Duration;
import java.time.ZoneId;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import org.springframework.boot.context.properties.bind.DefaultValue;

/**
 * The keys of one task, described for IDEs. {@link TasksReader} reads the values.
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
 * @param retention How long a run that is done keeps its id known.
 */
public record TaskProperties(
    @Nullable String cron,
    @Nullable ZoneId zone,
    List<String> command,
    @Nullable String directory,
    Map<String, String> environment,
    List<Integer> permanentExitCodes,
    @Nullable String failurePattern,
    @DefaultValue("30m") Duration timeout,
    @Nullable String domain,
    @DefaultValue("7d") Duration retention,
    Retry retry) {

  /**
   * The {@code retry} keys.
   *
   * @param maxAttempts Most attempts of a run, the first included.
   * @param initialDelay Wait after the first failure.
   * @param maxDelay Longest wait, before jitter.
   * @param multiplier Growth of the wait from one failure to the next.
   * @param jitter Largest share that is added to a wait at random.
   */
  public record Retry(
      @DefaultValue("5") int maxAttempts,
      @DefaultValue("60s") Duration initialDelay,
      @DefaultValue("1h") Duration maxDelay,
      @DefaultValue("2") double multiplier,
      @DefaultValue("0.3") double jitter) {}
}
