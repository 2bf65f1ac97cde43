package dev.agentresilience.effect;

import static org.assertj.core.api.Assertions.assertThat;

import dev.agentresilience.AgentRun;
import dev.agentresilience.AgentTool;
import dev.agentresilience.Effect;
import dev.agentresilience.effect.arguments.ReadableArguments;
import dev.agentresilience.testing.App;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import tools.jackson.databind.json.JsonMapper;

/** Fields that a mapper sets by reflection, and whose getters work out a default. */
class BoundFieldsTest {
  static final class Payment {
    private String country;
    private String currency;
    private int days = -1;

    public String getCountry() {
      return country;
    }

    public String getCurrency() {
      if (currency == null) {
        currency = country.equals("DE") ? "EUR" : "USD";
      }
      return currency;
    }

    public int getDays() {
      if (days < 0) {
        days = country.length();
      }
      return days;
    }
  }

  static class Bank {
    private final List<String> paid = new ArrayList<>();

    @AgentTool(effect = Effect.ONCE)
    public void pay(Payment payment) {
      paid.add(payment.getCurrency() + payment.getDays());
    }

    List<String> paid() {
      return paid;
    }
  }

  private static Payment german(String more) {
    return JsonMapper.shared().readValue("{\"country\":\"DE\"" + more + "}", Payment.class);
  }

  @Test
  void aGivenValueMakesAnotherEffectAndAFilledDefaultDoesNot() {
    try (App app = App.of(Bank.class).start()) {
      Bank bank = app.get(Bank.class);
      Payment plain = german("");
      for (Payment payment :
          List.of(
              plain,
              plain,
              german(""),
              german(",\"currency\":\"USD\""),
              german(",\"currency\":\"CHF\""),
              german(",\"days\":30"))) {
        try (AgentRun ignored = app.resilience().openRun("r-1")) {
          bank.pay(plain);
          bank.pay(payment);
        }
      }

      assertThat(bank.paid()).startsWith("EUR2", "USD2").hasSize(4);
    }
  }

  @Test
  void theApproverSeesAGivenValue() {
    assertThat(ReadableArguments.of(Map.of("payment", german(",\"currency\":\"USD\""))))
        .isEqualTo(Map.of("payment", Map.of("country", "DE", "currency", "USD")));
  }
}
