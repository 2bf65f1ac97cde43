package dev.agentresilience.conversation;

import dev.agentresilience.AgentTool;
import dev.agentresilience.Effect;
import dev.langchain4j.agent.tool.P;
import java.time.LocalDate;
import org.springframework.ai.tool.annotation.Tool;
import org.springframework.security.access.prepost.PreAuthorize;
import org.springframework.security.config.annotation.method.configuration.EnableMethodSecurity;

/** Tools of a {@link Desk} that need approval, for both AI libraries. */
@EnableMethodSecurity
public class PaymentTools {
  /** The settings that guard {@link #credit} as the annotation guards {@link #refund}. */
  static final String[] LISTED = {
    "tools.credit.effect=once",
    "tools.credit.key=#order",
    "tools.credit.approve-when=#cents > 100",
    "tools.credit.ignore-arguments=reason"
  };

  public record Shipment(String order, int boxes, LocalDate day) {}

  private final Desk desk;

  PaymentTools(Desk desk) {
    this.desk = desk;
  }

  @Tool
  @dev.langchain4j.agent.tool.Tool
  @PreAuthorize("#cents < 10000")
  @AgentTool(
      effect = Effect.ONCE,
      key = "#order",
      ignoreArguments = "reason",
      approveWhen = "#cents > 100")
  public String refund(String order, int cents, String reason) {
    return desk.bank.post("refund/" + order + "/" + cents + "/" + reason);
  }

  @Tool
  @dev.langchain4j.agent.tool.Tool
  @PreAuthorize("#cents < 10000")
  public String credit(String order, int cents, String reason) {
    return desk.bank.post("credit/" + order + "/" + cents + "/" + reason);
  }

  @Tool
  @dev.langchain4j.agent.tool.Tool
  @AgentTool(effect = Effect.ONCE, key = "#order", approveWhen = "true")
  public String writeOff(String order, String reason) {
    return desk.bank.post("writeOff/" + order + "/" + reason);
  }

  @Tool
  @dev.langchain4j.agent.tool.Tool
  @AgentTool(effect = Effect.ONCE, key = "#order", ignoreArguments = "body")
  public String mail(String order, String body) {
    return desk.bank.post("mail/" + order + "/" + body);
  }

  @Tool
  @dev.langchain4j.agent.tool.Tool
  @AgentTool(effect = Effect.NONE, approveWhen = "#rows > 100")
  public String export(String order, @P(name = "howMany", description = "rows") int rows) {
    return desk.bank.post("export/" + order + "/" + rows);
  }

  @Tool
  @AgentTool(effect = Effect.ONCE, key = "#shipment.order", approveWhen = "true")
  public String ship(Shipment shipment) {
    return desk.bank.post(
        "ship/" + shipment.order() + "/" + shipment.boxes() + "/" + shipment.day());
  }
}
