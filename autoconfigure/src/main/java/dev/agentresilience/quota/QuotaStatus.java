package dev.agentresilience.quota;

import java.time.Duration;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * A quota at one moment.
 *
 * @param queued the callers that wait in this process
 * @param cooldown how much longer the domain is paused, or zero
 * @param pace the requests a second that throttles have taught, or null
 */
public record QuotaStatus(
    List<LimitUse> limits, int queued, Duration cooldown, @Nullable Double pace) {

  /**
   * One configured limit.
   *
   * @param dimension {@code requests}, {@code input-tokens}, {@code output-tokens} or {@code
   *     tokens}
   * @param used what all processes took in the last period; above the limit after an overrun
   */
  public record LimitUse(String dimension, long limit, Duration period, long used) {}
}
