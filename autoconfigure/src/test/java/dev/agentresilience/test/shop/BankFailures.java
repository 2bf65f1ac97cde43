package dev.agentresilience.test.shop;

import dev.agentresilience.Failure;
import dev.agentresilience.FailureClassifier;
import org.springframework.stereotype.Component;

@Component
class BankFailures implements FailureClassifier {
  @Override
  public Failure classify(Throwable thrown) {
    return thrown instanceof Bank.BusyException ? Failure.temporary().notApplied() : null;
  }
}
