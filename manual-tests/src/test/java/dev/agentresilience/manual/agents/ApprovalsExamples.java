package dev.agentresilience.manual.agents;

import dev.agentresilience.AgentTool;
import dev.agentresilience.Approval;
import dev.agentresilience.Approvals;
import dev.agentresilience.Effect;
import java.util.Map;

/** The examples of docs/approvals.md. */
class ApprovalsExamples {
  private Bank bank;

  @AgentTool(effect = Effect.ONCE, key = "#orderId", approveWhen = "#cents > 50000")
  public String refund(String orderId, long cents) {
    return bank.refund(orderId, cents);
  }

  void approve(Approvals approvals) {
    Approval request = approvals.pending().get(0); // has tool() and arguments()
    approvals.approve(request.id(), "ada");
  }

  void edit(Approvals approvals, String id, String otherId) {
    approvals.approve(id, "ada", Map.of("cents", 30000));
    approvals.deny(otherId, "bob", "Offer a voucher instead");
  }
}
