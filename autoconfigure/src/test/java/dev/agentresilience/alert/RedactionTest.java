package dev.agentresilience.alert;

import static org.assertj.core.api.Assertions.assertThat;

import java.nio.charset.StandardCharsets;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class RedactionTest {
  @ParameterizedTest
  @ValueSource(
      strings = {
        "POST https://hooks.example.com/services/T0/B0/hunter22 failed",
        "GET https://example.com?sig=hunter22 failed",
        "jdbc:postgresql://ada:hunter22@db:5432 failed",
        "Authorization: Bearer hunter22 failed",
        "{\"api_key\": \"my hunter22\"} failed",
        "DB_PASSWORD=hunter22 failed",
        "x-api-key: hunter22 failed",
        "key sk-ant-api03-hunter22 failed",
        "xoxb-1234-hunter22 failed",
        "eyJhbGciOiJIUzI1NiJ9.hunter22.x failed",
        "R0123456789abcdef0123456hunter22 failed",
        "-----BEGIN RSA PRIVATE KEY-----\nMIIE\nhunter22\n-----END failed"
      })
  void aSecretGoesAndTheRestStays(String error) {
    assertThat(Redaction.of(error, 1_000)).doesNotContain("hunter22").endsWith("failed");
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "org.springframework.web.client.HttpServerErrorException$ServiceUnavailable: 503",
        "IncorrectResultSetColumnCountException in run 123e4567-e89b-12d3-a456-426614174000",
        "Connect to https://api.example.com:443 timed out\n\tafter 5 s",
        "Basic authentication failed",
        "<!channel> exit code 1"
      })
  void anOrdinaryErrorIsUntouched(String error) {
    assertThat(Redaction.of(error, 1_000)).isEqualTo(error);
  }

  @Test
  void noCutShowsTheStartOfASecretOrHalfACharacter() {
    String text = "😀 ".repeat(10) + "hunter220123456789abcdef0123456789" + " 😀".repeat(10);
    for (int most = 2; most < text.length(); most++) {
      String shown = Redaction.of(text, most);
      assertThat(shown).hasSizeLessThanOrEqualTo(most).doesNotContain("hun");
      assertThat(StandardCharsets.UTF_8.newEncoder().canEncode(shown)).isTrue();
    }
  }
}
