package dev.agentresilience.manual.agents;

import static org.assertj.core.api.Assertions.assertThat;

import dev.agentresilience.AgentTasks;
import dev.agentresilience.Approvals;
import dev.agentresilience.TaskState;
import dev.agentresilience.test.AgentTest;
import dev.agentresilience.test.AgentTester;
import dev.agentresilience.test.ScriptedChatModel;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CopyOnWriteArrayList;
import org.junit.jupiter.api.Test;
import org.springframework.beans.factory.annotation.Autowired;
import org.springframework.boot.SpringBootConfiguration;
import org.springframework.boot.autoconfigure.EnableAutoConfiguration;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Import;

/** Runs the story with which docs/tasks.md opens. */
@AgentTest(classes = TasksExamplesTest.Application.class)
class TasksExamplesTest {
  private static final List<String> refunds = new CopyOnWriteArrayList<>();

  @Autowired AgentTester agent;
  @Autowired ScriptedChatModel model;
  @Autowired AgentTasks tasks;
  @Autowired Approvals approvals;

  @SpringBootConfiguration
  @EnableAutoConfiguration
  @Import({TasksExamples.RefundTools.class, TasksExamples.SupportAgent.class})
  static class Application {
    @Bean
    Bank bank() {
      return (orderId, cents) -> {
        refunds.add(orderId + ":" + cents);
        return "refunded";
      };
    }
  }

  @Test
  void aLargeRefundWaitsForAPersonAndTheConversationGoesOnFromThere() {
    model.callTool("refund", Map.of("orderId", "o-1", "cents", 60000)).answer("Refunded.");

    TasksExamples.submit(tasks);
    assertThat(agent.await("ticket-7").state()).isEqualTo(TaskState.NEEDS_APPROVAL);
    assertThat(refunds).isEmpty();

    TasksExamples.approve(approvals);
    assertThat(agent.await("ticket-7").state()).isEqualTo(TaskState.DONE);
    assertThat(refunds).containsExactly("o-1:60000");
    assertThat(model.requests()).isEqualTo(2);
    assertThat(tasks.result("ticket-7", String.class)).contains("Refunded.");
  }
}
