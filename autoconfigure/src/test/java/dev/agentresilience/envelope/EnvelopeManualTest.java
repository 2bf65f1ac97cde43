package dev.agentresilience.envelope;

import static org.assertj.core.api.Assertions.assertThat;

import dev.agentresilience.settings.TestSettings;
import dev.agentresilience.tool.Mistake;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.Test;

class EnvelopeManualTest {

  @Test
  void theWorkedExampleIsWhatTheLibraryComputes() throws IOException {
    String manual = Files.readString(Path.of("../docs/budgets.md")).split("## The envelope", -1)[1];
    Envelope envelope = Envelope.of(TestSettings.domainsInYaml(block(manual, "yaml")), List.of());

    assertThat(envelope.table()).isEqualTo(block(manual, "text"));
    assertThat(envelope.over(10))
        .extracting(Mistake::cause)
        .satisfiesExactly(
            cause -> assertThat(cause).contains("domain legacy", "UNKNOWN"),
            cause -> assertThat(cause).contains("domain planner", "18"));
  }

  private static String block(String manual, String language) {
    int start = manual.indexOf('\n', manual.indexOf("```" + language));
    return manual.substring(start, manual.indexOf("```", start)).strip();
  }
}
