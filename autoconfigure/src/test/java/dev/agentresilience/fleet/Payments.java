package dev.agentresilience.fleet;

import dev.agentresilience.AgentTool;
import dev.agentresilience.Effect;
import dev.agentresilience.Reconciliation;
import java.io.IOException;

/** The tools under test, as an application would write them. */
class Payments {
  private final LedgerClient ledger;

  Payments(LedgerClient ledger) {
    this.ledger = ledger;
  }

  @AgentTool(effect = Effect.ONCE, key = "#key")
  public String charge(String key) throws IOException {
    return ledger.charge(key);
  }

  @AgentTool(effect = Effect.ONCE, key = "#key", reconcile = "findCharge")
  public String chargeOrReconcile(String key) throws IOException {
    return ledger.charge(key);
  }

  Reconciliation<String> findCharge(String key) throws IOException {
    return ledger.find(key).map(Reconciliation::applied).orElseGet(Reconciliation::notApplied);
  }
}
