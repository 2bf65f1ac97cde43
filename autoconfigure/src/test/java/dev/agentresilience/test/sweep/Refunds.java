package dev.agentresilience.test.sweep;

import dev.agentresilience.AgentTool;
import dev.agentresilience.Effect;
import dev.agentresilience.Reconciliation;
import dev.agentresilience.ToolCall;
import org.springframework.ai.tool.annotation.Tool;

/** Ways to pay money back, sound and unsound. */
class Refunds {

  private final Bank bank;
  private final Mailer mailer;

  interface Mailer {
    void send(String order);
  }

  Refunds(Bank bank, Mailer mailer) {
    this.bank = bank;
    this.mailer = mailer;
  }

  @Tool
  @AgentTool(effect = Effect.NONE)
  public long lookup(String order) {
    return 900;
  }

  @Tool
  @AgentTool(
      effect = Effect.ONCE,
      key = "#order",
      ignoreArguments = "reason",
      reconcile = "findRefund")
  public String refund(String order, String reason) {
    return pay(order);
  }

  Reconciliation<String> findRefund(String order, String reason) {
    return find(order);
  }

  @Tool
  @AgentTool(effect = Effect.KEYED, key = "#order")
  public void credit(String order) {
    bank.book("credit", ToolCall.current().idempotencyKey());
  }

  /** Only the recorded conversation keeps a model from wording a second one. */
  @Tool
  @AgentTool(effect = Effect.KEYED, key = "#words")
  public void apologise(String words) {
    bank.book("apology", ToolCall.current().idempotencyKey());
  }

  @Tool
  @AgentTool(effect = Effect.ONCE, key = "#order", reconcile = "find", approveWhen = "true")
  public String refundIfApproved(String order) {
    return pay(order);
  }

  Reconciliation<String> find(String order) {
    return bank.has(order) ? Reconciliation.applied("paid") : Reconciliation.notApplied();
  }

  @Tool
  @AgentTool(effect = Effect.ONCE, key = "#order")
  public void mail(String order) {
    mailer.send(order);
  }

  @Tool
  @AgentTool(effect = Effect.NONE)
  public String refundAsARead(String order) {
    return pay(order);
  }

  @Tool
  @AgentTool(effect = Effect.KEYED, key = "#order")
  public String refundWithoutItsKey(String order) {
    return pay(order);
  }

  @AgentTool(effect = Effect.KEYED, key = "#id")
  public void refundUnder(String id, String order) {
    bank.book(order, ToolCall.current().idempotencyKey());
  }

  @Tool
  @AgentTool(effect = Effect.ONCE, key = "#order", reconcile = "findNothing")
  public String refundThatIsNeverFound(String order) {
    return pay(order);
  }

  Reconciliation<String> findNothing(String order) {
    return Reconciliation.notApplied();
  }

  @AgentTool(domain = "hasty", effect = Effect.ONCE, key = "#order", reconcile = "find")
  public String refundInHaste(String order) {
    return pay(order);
  }

  @AgentTool(effect = Effect.ONCE, key = "#order", reconcile = "findAndFail")
  public String refundWithABrokenReconcile(String order) {
    return pay(order);
  }

  Reconciliation<String> findAndFail(String order) {
    throw new IllegalArgumentException("No such column");
  }

  @AgentTool(effect = Effect.ONCE, key = "#order", reconcile = "findOrDoubt")
  public String refundThatMayNotShow(String order) {
    return pay(order);
  }

  Reconciliation<String> findOrDoubt(String order) {
    return bank.has(order) ? Reconciliation.applied("paid") : Reconciliation.unknown();
  }

  private String pay(String order) {
    bank.book(order, null);
    return "paid";
  }
}
