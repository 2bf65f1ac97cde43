package dev.agentresilience.task;

import static dev.agentresilience.testing.Rejected.assertRejected;

import dev.agentresilience.RejectionReason;
import dev.agentresilience.testing.App;
import dev.agentresilience.testing.Payments;
import dev.agentresilience.testing.SwitchedStore;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

class StartInAnOutageTest {
  @RegisterExtension final Site site = new Site();

  @Test
  void aPausedEffectDoesNotRunBetweenTheStoresReturnAndTheNextPoll() {
    App operators = site.app(Payments.class).domain("payments").start();
    operators.domainNamed("payments").pauseSwitch().set(true, "ada");
    SwitchedStore connection = site.connection();
    connection.down(true);
    Payments late =
        site.appOn(connection, Payments.class).domain("payments").start().get(Payments.class);
    assertRejected(RejectionReason.STORE_UNAVAILABLE, () -> late.once("o-1", 1));

    connection.down(false);

    assertRejected(RejectionReason.PAUSED, () -> late.once("o-1", 1));
  }
}
