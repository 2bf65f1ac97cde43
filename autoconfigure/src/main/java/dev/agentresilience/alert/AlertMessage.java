package dev.agentresilience.alert;

import dev.agentresilience.Alert;
import dev.agentresilience.AlertCause;
import dev.agentresilience.store.Digests;
import java.time.Instant;

/** One stored message. Its count is 0 where it resolves the alert. */
record AlertMessage(String id, int count, String detail, long at) {
  Alert about(AlertSubject subject, String application) {
    return new Outgoing(
        id,
        "agent-resilience-" + Digests.id(application, subject.id()),
        application,
        subject.cause(),
        subject.subject(),
        count == 0,
        count,
        (count == 0 ? subject.recovery() : subject.trouble(count)).replaceAll("\\p{Cntrl}", " "),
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
