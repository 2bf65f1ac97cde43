package dev.agentresilience.test.tester;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatException;
import static org.assertj.core.api.Assertions.assertThatExceptionOfType;
import static org.assertj.core.api.Assertions.within;

import dev.agentresilience.AgentTasks;
import dev.agentresilience.Alert;
import dev.agentresilience.AlertCause;
import dev.agentresilience.CallRejectedException;
import dev.agentresilience.Outcomes;
import dev.agentresilience.ToolCall;
import dev.agentresilience.engine.Engine;
import dev.agentresilience.test.AgentTester;
import io.micrometer.core.instrument.MeterRegistry;
import java.math.BigDecimal;
import java.time.Duration;
import java.time.Instant;
import org.junit.jupiter.api.RepeatedTest;
import org.springframework.beans.factory.annotation.Autowired;

@Shop.ShopTest
class FreshStateTest {
  @Autowired AgentTester agent;
  @Autowired Shop.Tools tools;
  @Autowired Shop.World world;
  @Autowired AgentTasks tasks;
  @Autowired Outcomes outcomes;
  @Autowired Engine engine;
  @Autowired MeterRegistry meters;

  @RepeatedTest(2)
  void nothingIsLeftOfTheTestBefore() throws Exception {
    world.events.clear();
    Instant began = agent.now();
    assertThat(began).isCloseTo(Instant.now(), within(Duration.ofMinutes(1)));
    assertThat(agent.alerts()).isEmpty();
    assertThat(outcomes.unknown()).isEmpty();
    assertThat(tasks.find("left")).isEmpty();
    assertThat(retryBudget()).isEqualTo(20);
    tools.pay("o");
    tools.payApart("p");
    tools.ration();
    tools.within(
        () -> {
          ToolCall.current().recordCost(new BigDecimal("9"));
          return null;
        });
    assertThat(agent.now()).isCloseTo(began, within(Duration.ofMillis(1)));

    agent.faults().on("mail").loseReply();
    assertThatException().isThrownBy(() -> tools.mail("o"));
    agent.advance(Duration.ofSeconds(1));
    agent.faults().on("look").outage().times(1_000);
    for (int call = 0; call < 30; call++) {
      assertThatException().isThrownBy(tools::look);
    }
    assertThatExceptionOfType(CallRejectedException.class).isThrownBy(tools::look);
    assertThat(retryBudget()).isLessThan(20);
    assertThat(agent.alerts())
        .extracting(Alert::cause)
        .contains(AlertCause.UNKNOWN_OUTCOME, AlertCause.BREAKER_OPEN, AlertCause.SPEND_HIGH);
    assertThat(world.events)
        .filteredOn(event -> !event.equals("report"))
        .containsExactly("pay o", "pay p", "ration", "mail o");

    world.job = () -> null;
    tasks.submit("job", "left", null, began.plus(Duration.ofDays(1)));
    agent.await("left");
    engine.domain("apart").pauseSwitch().set(true, "ann");
    tools.ration();
  }

  private double retryBudget() {
    return meters.get("agent.retry.budget").tag("domain", "bank").gauge().value();
  }
}
