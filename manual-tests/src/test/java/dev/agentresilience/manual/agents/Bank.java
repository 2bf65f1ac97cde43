package dev.agentresilience.manual.agents;

/** The outside service of the examples. */
interface Bank {
  String refund(String orderId, long cents);
}
