package dev.agentresilience.sample.world;

import dev.agentresilience.AgentToolException;
import dev.agentresilience.ApprovalRequiredException;
import dev.agentresilience.TaskState;
import dev.agentresilience.sample.agent.Purchasing;
import dev.agentresilience.sample.agent.Quote;
import java.util.List;
import org.springframework.stereotype.Component;

/** Sees to it that one order waits for approval. */
@Component
class LargeOrder {
  private static final List<Quote.Line> LINES =
      List.of(new Quote.Line("BOLT-M8", 5_000, 38), new Quote.Line("NUT-M8", 8_000, 11));

  private final Purchasing purchasing;

  LargeOrder(Purchasing purchasing) {
    this.purchasing = purchasing;
  }

  /** Passes over those of earlier starts that have been decided, and tells which one waits. */
  String leaveWaiting() {
    for (int number = 1; ; number++) {
      Quote quote = new Quote("LARGE-" + number, LINES);
      try {
        if (purchasing.taskFor(quote).filter(run -> run.state() == TaskState.DEAD).isEmpty()) {
          purchasing.order(quote);
        }
      } catch (ApprovalRequiredException asked) {
        return "The order for quote " + quote.id() + " waits for a person's approval.";
      } catch (AgentToolException failure) {
        return "No large order waits. " + failure.getMessage();
      }
    }
  }
}
