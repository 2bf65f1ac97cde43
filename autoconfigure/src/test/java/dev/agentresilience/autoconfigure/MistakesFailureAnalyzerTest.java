package dev.agentresilience.autoconfigure;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.agentresilience.settings.ResilienceSettings;
import dev.agentresilience.tool.Mistake;
import dev.agentresilience.tool.MistakesException;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import org.springframework.boot.WebApplicationType;
import org.springframework.boot.builder.SpringApplicationBuilder;
import org.springframework.boot.test.system.CapturedOutput;
import org.springframework.boot.test.system.OutputCaptureExtension;
import org.springframework.context.annotation.Bean;
import org.springframework.core.env.Environment;

@ExtendWith(OutputCaptureExtension.class)
class MistakesFailureAnalyzerTest {

  @Test
  void aFailedStartListsEveryMistakeWithItsFix(CapturedOutput output) {
    SpringApplicationBuilder application =
        new SpringApplicationBuilder(Application.class)
            .web(WebApplicationType.NONE)
            .registerShutdownHook(false);

    assertThatThrownBy(
            () ->
                application.run(
                    "--agent.resilience.domains.catalog.timeout.total=30",
                    "--agent.resilience.domains.catalog.retry.max-atempts=3"))
        .hasRootCauseInstanceOf(MistakesException.class);

    assertThat(output.getAll())
        .containsSubsequence(
            "APPLICATION FAILED TO START",
            "Agent Resilience found 3 mistakes:",
            "agent.resilience.domains.catalog.timeout.total",
            "Cause: \"30\" has no unit (",
            "commandLineArgs",
            "Fix:   Write a duration from 1ms to 365d",
            "agent.resilience.domains.catalog.retry.max-atempts",
            "Cause: There is no such key",
            "Fix:   Did you mean agent.resilience.domains.catalog.retry.max-attempts?",
            "quoteTools.price",
            "Cause: 100% wrong.",
            "Fix:   Put it right.");
  }

  static class Application {
    @Bean
    Object failing(Environment environment) {
      List<Mistake> mistakes = new ArrayList<>(ResilienceSettings.read(environment).mistakes());
      mistakes.add(new Mistake("quoteTools.price", "100% wrong.", "Put it right."));
      throw new MistakesException(mistakes);
    }
  }
}
