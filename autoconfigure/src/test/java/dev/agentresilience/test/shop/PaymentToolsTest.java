package dev.agentresilience.test.shop;

import static org.assertj.core.api.Assertions.assertThat;
import static org.mockito.Mockito.times;
import static org.mockito.Mockito.verify;
import static org.mockito.Mockito.when;

import dev.agentresilience.TransientToolException;
import dev.agentresilience.test.AgentToolTest;
import dev.agentresilience.test.shop.Bank.Receipt;
import java.util.Optional;
import org.junit.jupiter.api.Test;
import org.springframework.beans.factory.annotation.Autowired;
import org.springframework.test.context.bean.override.mockito.MockitoBean;

@AgentToolTest(
    value = PaymentTools.class,
    properties = "agent.resilience.domains.payments.idempotency.settle=0")
class PaymentToolsTest {
  @Autowired PaymentTools tools;
  @MockitoBean Bank bank;

  @Test
  void aLostReplyChargesOnce() {
    when(bank.charge("order-1", 500)).thenThrow(new TransientToolException("no reply"));
    when(bank.find("order-1")).thenReturn(Optional.of(new Receipt("R-1")));

    assertThat(tools.charge("order-1", 500)).isEqualTo(new Receipt("R-1"));
    assertThat(tools.charge("order-1", 500)).isEqualTo(new Receipt("R-1"));
    verify(bank, times(1)).charge("order-1", 500);
  }

  @Test
  void aChargeThatNeverArrivedIsSentAgain() {
    when(bank.charge("order-1", 500))
        .thenThrow(new TransientToolException("no reply"))
        .thenReturn(new Receipt("R-2"));
    when(bank.find("order-1")).thenReturn(Optional.empty());

    assertThat(tools.charge("order-1", 500)).isEqualTo(new Receipt("R-2"));
  }
}
