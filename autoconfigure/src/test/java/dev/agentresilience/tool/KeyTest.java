package dev.agentresilience.tool;

import static org.assertj.core.api.Assertions.assertThat;

import java.lang.reflect.Method;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.util.ReflectionUtils;

class KeyTest {
  /** It has no toString of its own. */
  static final class Sku {
    final String code;

    Sku(String code) {
      this.code = code;
    }
  }

  static void tool(Object a, Object b) {}

  private static String key(String expression, Object a, Object b) {
    Method method = ReflectionUtils.findMethod(KeyTest.class, "tool", Object.class, Object.class);
    ToolExpression parsed =
        ToolExpression.parse(
            "key", expression, new ToolParameters(method, method), new MethodMistakes(""));

    try {
      return KeyConverter.evaluate(parsed, new Object[] {a, b}, null, "acme").text();
    } catch (IllegalArgumentException missing) {
      return null;
    }
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '"',
      value = {
        "#a | x",
        "#p0 | x",
        "#b |",
        "'o-' + #b |",
        "#a + ':' + #run |",
        "#scope + ':' + #a | acme:x",
        "('o-' + #b).trim() |",
        "#b ?: #a | x",
        "#b != null ? 'b' + #b : 'a' + #a | ax",
        "#a != null ? 'b' + #b : #a |",
        "#a + (#b ?: '') | x"
      })
  void aKeyIsWholeOrMissing(String expression, String expected) {
    assertThat(key(expression, "x", null)).isEqualTo(expected);
  }

  @Test
  void anArgumentIsNeverEvaluated() {
    assertThat(key("#a", "T(System).exit(1)", null)).isEqualTo("T(System).exit(1)");
  }

  @ParameterizedTest
  @ValueSource(strings = {"#a", "'sku-' + #a", "{#a, #b}"})
  void anObjectGivesTheSameKeyOnARepeat(String expression) {
    assertThat(key(expression, new Sku("one"), 1))
        .isEqualTo(key(expression, new Sku("one"), 1))
        .isNotEqualTo(key(expression, new Sku("two"), 1));
  }

  @Test
  void aKeyOfNothingButLiteralsAndBlanksIsMissing() {
    assertThat(key("'o-' + #a + ':' + #b", " ", "")).isNull();
    assertThat(key("'o-' + #a + ':' + #b", "x", "")).isEqualTo("o-x:");
  }
}
