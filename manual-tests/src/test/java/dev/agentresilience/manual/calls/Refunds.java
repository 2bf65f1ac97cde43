package dev.agentresilience.manual.calls;

import dev.agentresilience.AgentTool;
import dev.agentresilience.Effect;
import dev.agentresilience.Reconciliation;
import java.util.Optional;

/** The example of docs/side-effects.md. */
class Refunds {
  record Receipt(String orderId, long cents) {}

  interface Bank {
    Receipt refund(String orderId, long cents);

    Optional<Receipt> findRefund(String orderId);
  }

  private final Bank bank;

  Refunds(Bank bank) {
    this.bank = bank;
  }

  @AgentTool(domain = "payments", effect = Effect.ONCE, key = "#orderId", reconcile = "findRefund")
  public Receipt refund(String orderId, long cents) {
    return bank.refund(orderId, cents);
  }

  Reconciliation<Receipt> findRefund(String orderId, long cents) {
    return bank.findRefund(orderId)
        .map(Reconciliation::applied)
        .orElseGet(Reconciliation::notApplied);
  }
}
