package dev.agentresilience.manual.agents;

import dev.agentresilience.AgentRun;
import dev.agentresilience.AgentTask;
import dev.agentresilience.AgentTool;
import dev.agentresilience.Effect;

/** The examples of docs/undo.md. */
class UndoExamples {
  record Order(String id, long cents) {}

  record Receipt(String number) {}

  static class NoSuchAddressException extends RuntimeException {}

  interface Gateway {
    Receipt charge(String orderId, long cents);

    void refund(String receiptNumber);
  }

  interface Shipping {
    void ship(String orderId);
  }

  static class Payments {
    private Gateway gateway;

    @AgentTool(effect = Effect.ONCE, key = "#orderId", undo = "refund")
    public Receipt charge(String orderId, long cents) {
      return gateway.charge(orderId, cents);
    }

    void refund(String orderId, long cents, Receipt receipt) {
      gateway.refund(receipt.number());
    }
  }

  static class Fulfilment {
    private Payments payments;
    private Shipping shipping;

    @AgentTask
    public void fulfil(Order order) {
      payments.charge(order.id(), order.cents());
      try {
        shipping.ship(order.id());
      } catch (NoSuchAddressException refused) {
        AgentRun.current().undo(); // calls refund
        throw refused;
      }
    }
  }
}
