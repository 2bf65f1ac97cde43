package dev.agentresilience.sample;

import static org.assertj.core.api.Assertions.assertThat;

import dev.agentresilience.Approvals;
import dev.agentresilience.TaskRun;
import dev.agentresilience.TaskState;
import dev.agentresilience.sample.agent.Quote;
import dev.agentresilience.sample.world.World;
import dev.agentresilience.test.AgentTest;
import dev.agentresilience.test.AgentTester;
import dev.agentresilience.test.ScriptedChatModel;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.springframework.beans.factory.annotation.Autowired;
import org.springframework.boot.ApplicationRunner;
import org.springframework.test.context.bean.override.mockito.MockitoBean;

@AgentTest
class LargeOrderTest {
  @Autowired AgentTester agent;
  @Autowired ScriptedChatModel model;
  @Autowired World world;

  final Quote quote = new Quote("Q-1", List.of(new Quote.Line("NUT-M8", 8_000, 40)));

  @BeforeEach
  void script() {
    model
        .callTool("unitsInStock", Map.of("sku", "NUT-M8"))
        .callTool("placeOrder", Map.of("quote", quote, "reason", "There is enough."))
        .reword("reason")
        .answer("Ordered.");
  }

  @Test
  void ordersOnceWhateverHappens() {
    agent
        .sweep("large-order", quote)
        .beforeEach(world::reset)
        .verify(run -> assertThat(world.ordersFor("Q-1")).hasSize(1));
  }

  @Test
  void findsAnOrderWhoseReplyWasLost(@Autowired Approvals approvals) {
    world.reset();
    agent.faults().on("placeOrder").loseReply();

    TaskRun run = agent.run("large-order", quote);
    assertThat(run.state()).isEqualTo(TaskState.NEEDS_APPROVAL);
    approvals.approve(approvals.pending().get(0).id(), "ann");

    assertThat(agent.await(run.id()).state()).isEqualTo(TaskState.DONE);
    assertThat(world.ordersFor("Q-1")).hasSize(1);
    assertThat(model.requests()).isEqualTo(3);
  }

  /** It would check a quote of its own at start-up. */
  @MockitoBean(name = "demonstration")
  ApplicationRunner demonstration;
}
