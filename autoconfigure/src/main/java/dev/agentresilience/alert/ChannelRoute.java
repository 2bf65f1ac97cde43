package dev.agentresilience.alert;

import dev.agentresilience.AlertCause;
import dev.agentresilience.AlertChannel;
import java.util.EnumSet;
import java.util.Set;
import org.apache.commons.logging.Log;
import org.apache.commons.logging.LogFactory;
import org.springframework.context.ApplicationEventPublisher;

/**
 * A channel and what it is told.
 *
 * @param name what its undelivered alerts are stored under
 * @param after the failures in a row at which it is told
 */
public record ChannelRoute(String name, AlertChannel channel, int after, Set<AlertCause> causes) {
  static final String EVENTS = "application-events";

  /** These have no failures in a row to wait for, and need a person. */
  private static final Set<AlertCause> AT_ONCE =
      EnumSet.of(
          AlertCause.DEAD_LETTER,
          AlertCause.UNKNOWN_OUTCOME,
          AlertCause.APPROVAL_WAITING,
          AlertCause.SPEND_HIGH);

  private static final Log log = LogFactory.getLog(ChannelRoute.class);

  /** A channel that is told of every cause. */
  public static ChannelRoute of(String name, AlertChannel channel) {
    return new ChannelRoute(name, channel, channel.after(), EnumSet.allOf(AlertCause.class));
  }

  /**
   * Gets whatever any channel gets. An event is not repeated, since other listeners have had it.
   */
  public static ChannelRoute toListeners(ApplicationEventPublisher publisher) {
    return of(
        EVENTS,
        alert -> {
          try {
            publisher.publishEvent(alert);
          } catch (RuntimeException failed) {
            log.error("A listener failed on an alert", failed);
          }
        });
  }

  boolean wants(AlertCause cause, int count) {
    return causes.contains(cause) && (AT_ONCE.contains(cause) || count >= after);
  }
}
