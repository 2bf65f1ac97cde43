package dev.agentresilience.manual.operating;

import dev.agentresilience.Runs;
import dev.agentresilience.Spending;
import java.math.BigDecimal;
import java.util.List;

/** The example of docs/cost.md. */
record Bills(Spending spending, Runs runs) {
  List<BigDecimal> spent() {
    BigDecimal acme = spending.thisMonth("acme"); // null is the whole application
    BigDecimal ticket = runs.find("ticket-42").orElseThrow().cost();
    return List.of(acme, ticket);
  }
}
