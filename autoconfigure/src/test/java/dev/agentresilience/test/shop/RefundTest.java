package dev.agentresilience.test.shop;

import static org.mockito.Mockito.mock;
import static org.mockito.Mockito.verify;

import dev.agentresilience.test.TestToolCall;
import org.junit.jupiter.api.Test;

class RefundTest {
  @Test
  void aRefundSendsItsKey() {
    Bank bank = mock(Bank.class);
    try (TestToolCall call = TestToolCall.open()) {
      new PaymentTools(bank).refund("order-1");

      verify(bank).refund("order-1", call.idempotencyKey());
    }
  }
}
