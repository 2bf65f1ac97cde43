package dev.agentresilience.manual.operating;

import dev.agentresilience.OutcomeUnknownException;

/** The example of docs/exceptions.md. */
record Checkout(Payments payments) {
  interface Payments {
    String charge(String orderId);
  }

  String pay(String orderId) {
    try {
      return "Paid: " + payments.charge(orderId);
    } catch (OutcomeUnknownException unknown) {
      return "We are checking your payment.";
    }
  }
}
