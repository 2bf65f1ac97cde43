package dev.agentresilience.alert;

import com.fasterxml.jackson.annotation.JsonAutoDetect;
import java.util.ArrayList;
import java.util.List;
import org.apache.commons.logging.Log;
import org.apache.commons.logging.LogFactory;

/**
 * What one channel has still to get of one alert. A late trigger would page again, so order is
 * kept.
 */
@JsonAutoDetect(fieldVisibility = JsonAutoDetect.Visibility.ANY)
final class PendingDelivery {
  static final int MOST = 200;

  private static final Log log = LogFactory.getLog(PendingDelivery.class);

  List<AlertMessage> messages = new ArrayList<>();

  /** The end of the backoff, or of the lease of the process that is sending. */
  long notBefore;

  boolean sending;

  int failures;

  void add(AlertMessage message) {
    if (messages.stream().noneMatch(queued -> queued.id().equals(message.id()))) {
      messages.add(message);
    }
    if (messages.size() > MOST) {
      // The first may be on its way, and the last ones say how things stand.
      messages.remove(1);
      log.warn("A channel is " + MOST + " messages behind on one alert, so an old one is dropped");
    }
  }

  AlertMessage next() {
    return messages.get(0);
  }
}
