package dev.agentresilience.scope;

import dev.agentresilience.quota.Rate;
import dev.agentresilience.settings.annotation.Range;
import java.util.List;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.springframework.boot.context.properties.bind.DefaultValue;

/** The keys under a domain's {@code per-scope}, and under {@code plans.<name>.domains.<name>}. */
public record ShareSettings(@DefaultValue Rates rateLimit, @DefaultValue Concurrency bulkhead) {

  /**
   * The {@code rate-limit} keys of a share.
   *
   * @param requests Requests of one tenant in a period, as one rate or several.
   * @param inputTokens Input tokens of one tenant in a period.
   * @param outputTokens Output tokens of one tenant in a period.
   * @param tokens Input and output tokens of one tenant in a period.
   */
  public record Rates(
      @DefaultValue List<Rate> requests,
      @DefaultValue List<Rate> inputTokens,
      @DefaultValue List<Rate> outputTokens,
      @DefaultValue List<Rate> tokens) {

    boolean isEmpty() {
      return requests.isEmpty()
          && inputTokens.isEmpty()
          && outputTokens.isEmpty()
          && tokens.isEmpty();
    }

    Rates and(Rates other) {
      return new Rates(
          both(requests, other.requests),
          both(inputTokens, other.inputTokens),
          both(outputTokens, other.outputTokens),
          both(tokens, other.tokens));
    }

    private static List<Rate> both(List<Rate> some, List<Rate> more) {
      return Stream.concat(some.stream(), more.stream()).toList();
    }
  }

  /**
   * The {@code bulkhead} key of a share.
   *
   * @param maxConcurrent Most attempts of one tenant at once in one process.
   */
  public record Concurrency(
      @Range(min = "1", max = "1000000000") @Nullable Integer maxConcurrent) {}

  boolean isEmpty() {
    return rateLimit.isEmpty() && bulkhead.maxConcurrent() == null;
  }
}
