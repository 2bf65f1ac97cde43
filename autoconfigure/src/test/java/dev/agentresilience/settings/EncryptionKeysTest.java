package dev.agentresilience.settings;

import static dev.agentresilience.settings.TestSettings.environment;
import static dev.agentresilience.settings.TestSettings.withVariables;
import static dev.agentresilience.settings.TestSettings.yaml;
import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.mock.env.MockEnvironment;

class EncryptionKeysTest {

  private static final String A = "secret+Base64/of/32/bytes/0123456789abcdefg=";
  private static final String B = "a secret phrase that is long enough";

  @ParameterizedTest
  @ValueSource(
      strings = {
        "yaml \n  - <a>\n  - <b>",
        "yaml [\"<a>\", <b>]",
        "yaml <a>, <b>",
        "yaml \n  - |\n    <a>\n  - <b>",
        "property encryption-keys=<a>,<b>",
        "property encryption-keys[0]=<a>;encryptionKeys[1]=\"<b>\"",
        "variable ENCRYPTIONKEYS=<a>,<b>\n",
        "variable ENCRYPTION_KEYS=[\"<a>\", \"<b>\"]",
        "variable ENCRYPTION_KEYS=\"<a>,<b>\"",
        "variable ENCRYPTIONKEYS_0=<a>;ENCRYPTIONKEYS_1=<b>"
      })
  void everySpellingGivesTheSameKeys(String typed) {
    ResilienceSettings settings = read(typed);

    assertThat(settings.mistakes()).isEmpty();
    assertThat(settings.store().encryptionKeys()).containsExactly(A, B);
    assertThat(settings.toString()).doesNotContain("secret");
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          property encryption-keys=secret | fewer than 24 characters
          property encryption-keys=<a>,secret | fewer than 24 characters
          property encryption-keys=<a>,<b>ü | not printable ASCII
          property encryption-keys=<a>\\n<b> | line break
          property encryption-keys=<a>,${NO_SUCH_KEY} | placeholder
          property encryption-keys[1]=<a> | not numbered
          property encryption-key=<a> | Did you mean agent.resilience.store.encryption-keys
          """)
  void aMistakeNamesItsCauseAndNoKey(String typed, String cause) {
    assertThat(read(typed.replace("\\n", "\n")).mistakes())
        .singleElement()
        .asString()
        .contains(cause)
        .doesNotContain("secret");
  }

  private static ResilienceSettings read(String typed) {
    String[] parts = typed.replace("<a>", A).replace("<b>", B).split(" ", 2);
    MockEnvironment environment =
        parts[0].equals("yaml")
            ? yaml("agent.resilience.store.encryption-keys: " + parts[1])
            : new MockEnvironment();
    if (parts[0].equals("property")) {
      environment = environment("store.", parts[1].split(";", -1));
    } else if (parts[0].equals("variable")) {
      withVariables(environment, ("STORE_" + parts[1].replace(";", ";STORE_")).split(";", -1));
    }
    return ResilienceSettings.read(environment);
  }
}
