package dev.agentresilience.test.shop;

import java.util.Optional;

interface Bank {
  record Receipt(String number) {}

  final class BusyException extends RuntimeException {}

  Receipt charge(String orderId, long cents);

  Optional<Receipt> find(String orderId);

  void refund(String orderId, String idempotencyKey);
}
