package dev.agentresilience.task;

import dev.agentresilience.AgentTool;
import dev.agentresilience.Effect;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import org.springframework.beans.factory.annotation.Autowired;

/** Tools whose argument has another class in each version of an application. */
abstract class Mailer<M> {
  /** What has reached the other side, from any version. */
  static final class Outbox {
    final List<Object> sent = new CopyOnWriteArrayList<>();
  }

  @Autowired private Outbox outbox;

  @AgentTool(effect = Effect.ONCE)
  public String keyless(M mail) {
    return send(mail);
  }

  @AgentTool(effect = Effect.ONCE, key = "#id")
  public String keyed(String id, M mail) {
    return send(mail);
  }

  @AgentTool(effect = Effect.ONCE, key = "'mail-' + #mail")
  public String keyedByObject(M mail) {
    return send(mail);
  }

  @AgentTool(effect = Effect.ONCE, key = "#id", approveWhen = "true")
  public String approved(String id, M mail) {
    return send(mail);
  }

  String send(Object mail) {
    outbox.sent.add(mail);
    return "receipt " + outbox.sent.size();
  }
}
