package dev.agentresilience.alert;

import dev.agentresilience.Alert;
import dev.agentresilience.AlertCause;
import dev.agentresilience.store.Digests;
import java.time.Instant;

/** One stored piece of news. Its count is 0 where it resolves the alert. */
record Message(String id, int count, String detail, long at) {
  Alert about(Topic topic, String application) {
    return new Outgoing(
        id,
        "agent-resilience-" + Digests.id(application, topic.id()),
        application,
        topic.cause(),
        topic.subject(),
        count == 0,
        count,
        (count == 0 ? topic.recovery() : topic.trouble(count)).replaceAll("\\p{Cntrl}", " "),
        detail,
        Instant.ofEpochMilli(at));
  }

  record Outgoing(
      String id,
      String key,
      String application,
      AlertCause cause,
      String subject,
      boolean resolved,
      int count,
      String summary,
      String detail,
      Instant at)
      implements Alert {}
}
