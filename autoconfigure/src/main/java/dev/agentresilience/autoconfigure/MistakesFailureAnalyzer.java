package dev.agentresilience.autoconfigure;

import dev.agentresilience.tool.Mistake;
import dev.agentresilience.tool.MistakesException;
import java.util.List;
import org.springframework.boot.diagnostics.AbstractFailureAnalyzer;
import org.springframework.boot.diagnostics.FailureAnalysis;

/** Shows every mistake with its fix, in place of a stack trace. */
final class MistakesFailureAnalyzer extends AbstractFailureAnalyzer<MistakesException> {

  @Override
  protected FailureAnalysis analyze(Throwable rootFailure, MistakesException cause) {
    List<Mistake> mistakes = cause.mistakes();
    StringBuilder description =
        new StringBuilder(
            "Agent Resilience found "
                + mistakes.size()
                + (mistakes.size() == 1 ? " mistake:" : " mistakes:"));
    for (Mistake mistake : mistakes) {
      description.append(
          "%n%n    %s%n        Cause: %s%n        Fix:   %s"
              .formatted(mistake.where(), mistake.cause(), mistake.fix()));
    }
    return new FailureAnalysis(
        description.toString(), "Apply each fix above and start the application again.", cause);
  }
}
