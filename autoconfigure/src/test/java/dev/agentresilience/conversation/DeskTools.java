package dev.agentresilience.conversation;

import dev.agentresilience.AgentTool;
import dev.agentresilience.Effect;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import org.springframework.ai.tool.annotation.Tool;
import org.springframework.http.ResponseEntity;

/** The tools of a {@link Desk}, for both AI libraries. */
public class DeskTools {
  private final Desk desk;
  private final Set<String> askedBefore = ConcurrentHashMap.newKeySet();

  DeskTools(Desk desk) {
    this.desk = desk;
  }

  private DeskTools guarded() {
    return desk.app.get(DeskTools.class);
  }

  @Tool
  @dev.langchain4j.agent.tool.Tool
  @AgentTool(effect = Effect.ONCE, key = "#order")
  public String refund(String order) {
    return desk.bank.post("refund/" + order);
  }

  @Tool
  @dev.langchain4j.agent.tool.Tool
  @AgentTool(effect = Effect.ONCE, key = "#order")
  public String note(String order) {
    return desk.bank.post("note/" + order);
  }

  @Tool
  @dev.langchain4j.agent.tool.Tool
  @AgentTool(effect = Effect.ONCE, key = "#order", approveWhen = "true")
  public String writeOff(String order) {
    return desk.bank.post("writeOff/" + order);
  }

  @Tool
  @dev.langchain4j.agent.tool.Tool
  @AgentTool(effect = Effect.ONCE, key = "#order")
  public String mail(String order, String text) {
    return desk.bank.post("mail/" + order + "/" + text);
  }

  @Tool
  @dev.langchain4j.agent.tool.Tool
  @AgentTool(effect = Effect.NONE)
  public ResponseEntity<String> status(String order) {
    return ResponseEntity.status(askedBefore.add(order) ? 503 : 200).body("text");
  }

  @Tool
  @dev.langchain4j.agent.tool.Tool
  @AgentTool(effect = Effect.ONCE, key = "#order")
  public String close(String order) {
    desk.bank.post("close/" + order);
    return guarded().writeOff(order);
  }

  @Tool
  @dev.langchain4j.agent.tool.Tool
  public String unguarded(String order) {
    return desk.bank.post("unguarded/" + order);
  }

  @Tool
  @dev.langchain4j.agent.tool.Tool
  public String refundByHand(String order) {
    return guarded().refund(order);
  }

  @Tool
  @dev.langchain4j.agent.tool.Tool
  public String mailThenRefundNothing(String order) {
    desk.bank.post("mail/" + order);
    return guarded().refund(" ");
  }

  @Tool
  @dev.langchain4j.agent.tool.Tool
  public String delegate(String order) {
    try {
      return Route.SPRING_AI.ask(desk, order, guarded());
    } catch (RuntimeException failure) {
      return "The other agent failed";
    }
  }
}
