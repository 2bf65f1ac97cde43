package dev.agentresilience.actuate;

import static org.assertj.core.api.Assertions.assertThat;

import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import org.springframework.boot.test.system.CapturedOutput;
import org.springframework.boot.test.system.OutputCaptureExtension;

@ExtendWith(OutputCaptureExtension.class)
class EncryptionEndpointTest {

  private static final String URL = "jdbc:h2:mem:encrypted";

  @Test
  void operatorsSeeTheIdOfAMissingKeyAndNeverAKey(CapturedOutput log) throws SQLException {
    try (WebApp app =
            new WebApp(
                WebApp.NO_REDIS,
                "management.endpoint.agentresilience.access=unrestricted",
                "management.endpoint.env.show-values=always",
                "management.endpoint.configprops.show-values=always",
                "management.endpoints.web.exposure.include=env,configprops",
                "agent.resilience.store.type=jdbc",
                "agent.resilience.store.timeout=20s",
                "agent.resilience.store.jdbc.url=" + URL,
                "older=s3cr3t-and-the-older-of-the-two",
                "agent.resilience.store.encryption-keys=s3cr3t-and-the-newer-of-the-two,${older}");
        Connection database = DriverManager.getConnection(URL);
        Statement sql = database.createStatement()) {
      String id = app.loseReply("a");
      sql.executeUpdate(
          "UPDATE agent_resilience_record SET content = 'enc1:1a2b3c4d' || SUBSTRING(content, 14)"
              + " WHERE kind = 'effect'");

      assertThat(app.post("agentresilience/outcomes/" + id + "/not-applied", Map.of("by", "ada")))
          .isEqualTo(503);
      assertThat(app.health().at("/details/missingEncryptionKeys/0").asString())
          .isEqualTo("1a2b3c4d");
      assertThat(app.get("env").toString()).contains("store.encryption-keys", "unrestricted");
      assertThat(app.get("configprops").has("contexts")).isTrue();
      for (String path : List.of("env", "env/older", "configprops", "health", "agentresilience")) {
        assertThat(app.get(path).toString()).doesNotContain("s3cr3t");
      }
    }
    assertThat(log.getAll())
        .contains("Records are encrypted with the key")
        .containsOnlyOnce("encrypted with the key 1a2b3c4d")
        .doesNotContain("s3cr3t");
  }
}
