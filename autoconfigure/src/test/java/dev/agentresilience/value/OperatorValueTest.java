package dev.agentresilience.value;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.fasterxml.jackson.annotation.JsonProperty;
import java.math.BigDecimal;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.springframework.core.ResolvableType;
import tools.jackson.databind.json.JsonMapper;

/** What a person is told who has to write a result. */
class OperatorValueTest {
  enum Speed {
    SLOW,
    FAST
  }

  record Line(String sku, long cents) {}

  record Order(@JsonProperty("no") String number, List<Line> lines) {}

  record Parcel(Speed speed, Instant at, Optional<Boolean> signed, Map<String, BigDecimal> fees) {}

  record Tree(Tree left, Tree right) {}

  private final ValueCodec codec = new ValueCodec(List.of());

  private String exampleOf(Class<?> type) {
    return codec.exampleOf(ResolvableType.forClass(type)).replaceAll("\\s", "").replace('"', '\'');
  }

  @Test
  void theShapeHasEachFieldUnderItsStoredName() {
    assertThat(exampleOf(Order.class))
        .isEqualTo("{'no':'text','lines':[{'sku':'text','cents':0}]}");
    assertThat(exampleOf(Parcel.class))
        .isEqualTo("{'speed':'SLOW|FAST','at':'<Instant>','signed':false,'fees':{'key':0}}");
    assertThat(exampleOf(Tree.class)).contains("'left':'<Tree>'");
    assertThat(exampleOf(Runnable.class)).isEqualTo("'<Runnable>'");
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '`',
      value = {
        "{'lines':[]} | lacks the field no",
        "{'no':'1','lines':[{'sku':'A'}]} | lacks the field lines.0.cents",
        "{'no':'1','lines':[],'note':'x'} | has the unknown field note",
        "{'no':1,'lines':[]} | field no",
        "{'no':'1','lines':[{'sku':'A','cents':'secret'}]} | lines.0.cents"
      })
  void aWrongShapeNamesItsField(String json, String message) {
    Object given = JsonMapper.shared().readValue(json.replace('\'', '"'), Object.class);
    assertThatThrownBy(
            () -> codec.writeFromOperator(given, ResolvableType.forClass(Order.class), 999))
        .hasMessageContaining(message)
        .hasMessageNotContaining("secret");
  }
}
