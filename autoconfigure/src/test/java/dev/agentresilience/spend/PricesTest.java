package dev.agentresilience.spend;

import static org.assertj.core.api.Assertions.assertThat;

import java.math.BigDecimal;
import java.util.Map;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class PricesTest {

  private final Prices prices =
      new Prices(
          Map.of(
              "gpt-4o", price(1),
              "gpt-4o-2024-05-13", price(2),
              "azure-gpt-4o", price(3),
              "claude-haiku-4-5-20251001", price(4),
              "sonnet-20240620", price(5),
              "sonnet-20241022", price(6),
              "llama3-2-3b", price(7)));

  private static Price price(int input) {
    return new Price(BigDecimal.valueOf(input), null, null, null);
  }

  @ParameterizedTest
  @CsvSource({
    "gpt-4o, gpt-4o-2024-08-06, 1",
    "gpt-4o-2024-08-06, , 1",
    "GPT-4o-latest, , 1",
    "gpt-4o, gpt-4o-2024-05-13, 2",
    "azure/gpt-4o, gpt-4o-2024-05-13, 3",
    "my-deployment, gpt-4o-2024-08-06, 1",
    "claude-haiku-4-5, , 4",
    "claude-haiku-4-5@20251001, , 4",
    "llama3.2:3b, , 7",
    "gpt-4o-mini, gpt-4o-mini-2024-07-18, ",
    "claude-haiku-4-5-20260101, , ",
    "sonnet, , "
  })
  void aModelHasThePriceOfItsOwnNameOrOfItsUndatedOne(
      String requested, String answered, Integer expected) {
    assertThat(prices.of(prices.nameToCharge(requested, answered)))
        .isEqualTo(expected == null ? null : price(expected));
  }
}
