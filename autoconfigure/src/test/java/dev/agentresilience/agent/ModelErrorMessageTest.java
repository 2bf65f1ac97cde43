package dev.agentresilience.agent;

import static org.assertj.core.api.Assertions.assertThat;

import dev.agentresilience.ApprovalRequiredException;
import dev.agentresilience.CallRejectedException;
import dev.agentresilience.Failure;
import dev.agentresilience.IdempotencyConflictException;
import dev.agentresilience.OutcomeUnknownException;
import dev.agentresilience.RejectionReason;
import dev.agentresilience.ResultUnavailableException;
import dev.agentresilience.ToolTimeoutException;
import dev.agentresilience.failure.Verdict;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;
import org.junit.jupiter.api.Test;
import reactor.core.Exceptions;

class ModelErrorMessageTest {
  private static final String SECRET = "https://pay.example/?key=sk-123";

  private static List<String> everyLine(String tool, String cause, @Nullable Duration wait) {
    List<Throwable> failures =
        new ArrayList<>(
            List.of(
                new IllegalStateException(SECRET),
                new IllegalArgumentException(SECRET),
                IncompleteCallException.cutOff(),
                IncompleteCallException.lacking("text"),
                new ToolTimeoutException(SECRET, null),
                new OutcomeUnknownException(SECRET, SECRET, null),
                new IdempotencyConflictException(SECRET),
                new ResultUnavailableException(SECRET, null),
                new ApprovalRequiredException(SECRET, SECRET, Instant.EPOCH)));
    for (RejectionReason reason : RejectionReason.values()) {
      failures.add(new CallRejectedException(reason, SECRET, wait, null));
    }
    List<String> lines = new ArrayList<>(List.of(ModelErrorMessage.ofBadArguments(tool)));
    for (Throwable failure : failures) {
      for (Failure.Kind kind : Failure.Kind.values()) {
        Verdict verdict = new Verdict(kind, wait, true, false, cause);
        lines.add(ModelErrorMessage.of(tool, failure, verdict, 0, true));
        lines.add(ModelErrorMessage.of(tool, failure, verdict, 0, false));
      }
    }
    return lines;
  }

  @Test
  void everyLineIsOneLineOfAtMost200CharactersWithNoTextOfTheException() {
    assertThat(everyLine("a\nb".repeat(100), "C".repeat(300), Duration.ofSeconds(Long.MAX_VALUE)))
        .allSatisfy(
            line ->
                assertThat(line)
                    .hasSizeLessThanOrEqualTo(200)
                    .doesNotContain("\n", "pay.example", "sk-123"));
  }

  @Test
  void aWaitIsNeverShortened() {
    assertThat(everyLine("charge", "HTTP 429", Duration.ofMillis(1_200)))
        .contains("Tool charge failed (HTTP 429). Try again later, in 2 s at the earliest.");
  }

  @Test
  void theManualQuotesRealLines() throws Exception {
    String pages =
        Files.readString(Path.of("../docs/model-tools.md"))
            + Files.readString(Path.of("../docs/maintainers/agents.md"));
    List<String> quoted =
        Pattern.compile("\\| `((?:failed|timed out|did not run|may or)[^`]*)`")
            .matcher(pages)
            .results()
            .map(row -> "Tool charge " + row.group(1).replaceFirst("\\(.*?\\)", "(X)"))
            .toList();

    assertThat(quoted)
        .hasSizeGreaterThan(10)
        .isSubsetOf(
            everyLine("charge", "X", null).stream()
                .map(line -> line.replaceFirst("\\(.*?\\)", "(X)"))
                .toList());
  }

  @Test
  void anUnknownOutcomeAmongSeveralFailuresIsWhatTheModelHears() {
    Throwable several =
        Exceptions.multiple(
            new CallRejectedException(RejectionReason.QUOTA, SECRET, null, null),
            new OutcomeUnknownException(SECRET, SECRET, null));
    Verdict verdict = new Verdict(Failure.Kind.PERMANENT, null, false, false, "X");

    assertThat(ModelErrorMessage.of("charge", several, verdict, 0, false))
        .startsWith("Tool charge may or may not have taken effect. Do not repeat it");
  }
}
