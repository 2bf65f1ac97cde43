package dev.agentresilience.manual.calls;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.agentresilience.IdempotencyConflictException;
import dev.agentresilience.autoconfigure.AgentResilienceAutoConfiguration;
import dev.agentresilience.manual.calls.Refunds.Receipt;
import java.io.UncheckedIOException;
import java.net.SocketTimeoutException;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import org.junit.jupiter.api.Test;
import org.springframework.boot.autoconfigure.AutoConfigurations;
import org.springframework.boot.autoconfigure.aop.AopAutoConfiguration;
import org.springframework.boot.test.context.runner.ApplicationContextRunner;

/** Follows the diagram of docs/side-effects.md. */
class RefundsTest {
  private final List<Receipt> paid = new ArrayList<>();

  private class BankThatLosesReplies implements Refunds.Bank {
    @Override
    public Receipt refund(String orderId, long cents) {
      paid.add(new Receipt(orderId, cents));
      throw new UncheckedIOException(new SocketTimeoutException());
    }

    @Override
    public Optional<Receipt> findRefund(String orderId) {
      return paid.stream().filter(receipt -> receipt.orderId().equals(orderId)).findFirst();
    }
  }

  @Test
  void aLostReplyPaysOnce() {
    new ApplicationContextRunner()
        .withConfiguration(
            AutoConfigurations.of(
                AopAutoConfiguration.class, AgentResilienceAutoConfiguration.class))
        .withPropertyValues(
            "agent.resilience.store.type=memory", "agent.resilience.domains.payments=")
        .withBean(Refunds.class, new BankThatLosesReplies())
        .run(
            context -> {
              Refunds refunds = context.getBean(Refunds.class);
              Receipt receipt = new Receipt("o-1", 900);

              assertThat(refunds.refund("o-1", 900)).isEqualTo(receipt);
              assertThat(refunds.refund("o-1", 900)).isEqualTo(receipt);
              assertThatThrownBy(() -> refunds.refund("o-1", 500))
                  .isInstanceOf(IdempotencyConflictException.class);
              assertThat(paid).containsExactly(receipt);
            });
  }
}
