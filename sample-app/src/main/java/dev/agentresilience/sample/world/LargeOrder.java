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
  private final World world;

  LargeOrder(Purchasing purchasing, World world) {
    this.world = world;
    this.purchasing = purchasing;
  }

  /** Passes over those of earlier starts that have been decided, and tells which one waits. */
  String leaveWaiting() {
    long before = world.modelRequests();
    for (int number = 1; ; number++) {
      Quote quote = new Quote("LARGE-" + number, LINES);
      try {
        if (purchasing.taskFor(quote).filter(run -> run.state() == TaskState.DEAD).isEmpty()) {
          purchasing.order(quote);
        }
      } catch (ApprovalRequiredException asked) {
        return "The order for quote %s waits for approval, in the middle of the model's conversation.%nThe simulated providers counted %d requests for it in this start."
            .formatted(quote.id(), world.modelRequests() - before);
      } catch (AgentToolException failure) {
        return "No large order waits. " + failure.getMessage();
      }
    }
  }
}
