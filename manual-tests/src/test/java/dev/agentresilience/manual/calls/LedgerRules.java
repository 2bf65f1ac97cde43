package dev.agentresilience.manual.calls;

import dev.agentresilience.Failure;
import dev.agentresilience.FailureClassifier;
import dev.agentresilience.ResultClassifier;
import org.springframework.context.annotation.Bean;

/** The examples of docs/failures.md. */
class LedgerRules {
  static class LedgerBusyException extends RuntimeException {
    private static final long serialVersionUID = 1L;
  }

  record Reply(boolean ok) {}

  @Bean
  FailureClassifier ledgerFailures() {
    return e -> e instanceof LedgerBusyException ? Failure.temporary().notApplied() : null;
  }

  @Bean
  ResultClassifier ledgerReplies() {
    return result -> result instanceof Reply reply && !reply.ok() ? Failure.permanent() : null;
  }
}
