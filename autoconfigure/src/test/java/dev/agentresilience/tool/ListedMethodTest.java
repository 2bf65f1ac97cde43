package dev.agentresilience.tool;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatExceptionOfType;

import dev.agentresilience.CallRejectedException;
import dev.agentresilience.IdempotencyConflictException;
import dev.agentresilience.RejectionReason;
import dev.agentresilience.ResultUnavailableException;
import dev.agentresilience.testing.App;
import dev.agentresilience.tool.listed.JsonArguments;
import dev.agentresilience.tool.listed.ModelTools;
import java.math.BigDecimal;
import java.util.Map;
import javax.sql.DataSource;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.springframework.ai.tool.annotation.Tool;
import org.springframework.jdbc.datasource.DataSourceTransactionManager;
import org.springframework.jdbc.datasource.DriverManagerDataSource;
import org.springframework.transaction.annotation.Propagation;
import org.springframework.transaction.annotation.Transactional;
import org.springframework.transaction.support.TransactionTemplate;

/** A bean's method under {@code tools}, called by the application's own code. */
class ListedMethodTest {
  private static final DataSource DATABASE = new DriverManagerDataSource("jdbc:h2:mem:");
  private static App app;
  private static Bank bank;

  @SuppressWarnings("UnusedVariable") // Read by reflection.
  static final class Amount {
    private final long cents;

    Amount(long cents) {
      this.cents = cents;
    }
  }

  static class Bank {
    Bank(DataSource ignored) {}

    @Tool
    public Map<String, Object> pay(String order, Amount amount) {
      return order.equals("odd")
          ? Map.of("amount", amount)
          : Map.of("id", 42L, "fee", new BigDecimal("0.10"));
    }

    @Tool
    @Transactional(propagation = Propagation.NOT_SUPPORTED)
    public String mail(String order) {
      return "sent";
    }
  }

  @BeforeAll
  static void start() {
    app =
        App.of(Bank.class)
            .bean(DataSource.class, DATABASE)
            .settings("tools.pay.effect=once", "tools.pay.key=#order")
            .settings("tools.mail.effect=once", "tools.mail.key=#order")
            .start();
    bank = app.get(Bank.class);
  }

  @AfterAll
  static void stop() {
    app.close();
  }

  @Test
  void aReplayIsEqualAndAModelReadsItsJson() throws Throwable {
    Map<String, Object> first = bank.pay("a", null);

    assertThat(bank.pay("a", null)).isEqualTo(first).isNotSameAs(first);
    assertThat(app.get(ModelTools.class).call("pay", "{}", "{\"order\":\"a\"}", () -> "again"))
        .isEqualTo(JsonArguments.write(first));
  }

  @Test
  void aResultThatCannotComeBackIsLostAndNotChanged() {
    bank.pay("odd", new Amount(1));

    assertThatExceptionOfType(ResultUnavailableException.class)
        .isThrownBy(() -> bank.pay("odd", new Amount(1)));
  }

  @Test
  void argumentsWithoutGettersAreToldApart() {
    bank.pay("b", new Amount(1));
    bank.pay("b", new Amount(1));

    assertThatExceptionOfType(IdempotencyConflictException.class)
        .isThrownBy(() -> bank.pay("b", new Amount(2)));
  }

  @Test
  void anEffectDoesNotJoinItsCallersTransaction() {
    TransactionTemplate callers =
        new TransactionTemplate(new DataSourceTransactionManager(DATABASE));

    assertThatExceptionOfType(CallRejectedException.class)
        .isThrownBy(() -> callers.execute(status -> bank.pay("c", null)))
        .matches(rejection -> rejection.reason() == RejectionReason.IN_TRANSACTION);
    assertThat(callers.<String>execute(status -> bank.mail("c"))).isEqualTo("sent");
  }
}
