package dev.agentresilience.test.shop;

import dev.agentresilience.AgentTool;
import dev.agentresilience.Effect;
import dev.agentresilience.Reconciliation;
import dev.agentresilience.ToolCall;
import dev.agentresilience.test.shop.Bank.Receipt;
import org.springframework.stereotype.Component;

@Component
class PaymentTools {
  private final Bank bank;

  PaymentTools(Bank bank) {
    this.bank = bank;
  }

  @AgentTool(domain = "payments", effect = Effect.ONCE, key = "#orderId", reconcile = "findCharge")
  public Receipt charge(String orderId, long cents) {
    return bank.charge(orderId, cents);
  }

  Reconciliation<Receipt> findCharge(String orderId, long cents) {
    return bank.find(orderId).map(Reconciliation::applied).orElse(Reconciliation.notApplied());
  }

  @AgentTool(domain = "payments", effect = Effect.KEYED, key = "#orderId")
  public void refund(String orderId) {
    bank.refund(orderId, ToolCall.current().idempotencyKey());
  }
}
