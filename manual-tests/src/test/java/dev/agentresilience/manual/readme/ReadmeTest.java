package dev.agentresilience.manual.readme;

import static org.assertj.core.api.Assertions.assertThat;
import static org.mockito.Mockito.verify;
import static org.mockito.Mockito.verifyNoInteractions;
import static org.mockito.Mockito.when;

import dev.agentresilience.AgentTask;
import dev.agentresilience.AgentTool;
import dev.agentresilience.Approvals;
import dev.agentresilience.Effect;
import dev.agentresilience.TaskRun;
import dev.agentresilience.TaskState;
import dev.agentresilience.test.AgentTest;
import dev.agentresilience.test.AgentTester;
import dev.agentresilience.test.ScriptedChatModel;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.springframework.ai.chat.client.ChatClient;
import org.springframework.ai.tool.annotation.Tool;
import org.springframework.beans.factory.annotation.Autowired;
import org.springframework.boot.autoconfigure.SpringBootApplication;
import org.springframework.stereotype.Component;
import org.springframework.test.context.bean.override.mockito.MockitoBean;

/** Runs the agent on the README's first screen. */
@AgentTest(
    classes = ReadmeTest.Application.class,
    properties = "agent.resilience.domains.bank.retry.max-attempts=3")
class ReadmeTest {
  @Autowired AgentTester agent;
  @Autowired ScriptedChatModel model;
  @Autowired Approvals approvals;
  @MockitoBean Bank bank;

  @Test
  void waitsForApprovalAndRefundsOnceThroughACrash() {
    when(bank.refund("o-1", 90_000)).thenReturn("refunded");
    model.callTool("refund", Map.of("order", "o-1", "cents", 90_000)).answer("Refunded.");
    agent.faults().on("refund").crashAfterRecord();

    TaskRun run = agent.run("settle", "Refund o-1.");
    assertThat(run.state()).isEqualTo(TaskState.NEEDS_APPROVAL);
    verifyNoInteractions(bank);

    approvals.approve(approvals.pending().get(0).id(), "ada");
    assertThat(agent.await(run.id()).state()).isEqualTo(TaskState.DONE);
    verify(bank).refund("o-1", 90_000);
    assertThat(model.requests()).isEqualTo(2);
  }

  @SpringBootApplication
  static class Application {}
}

interface Bank {
  String refund(String order, long cents);
}

@Component
class Refunds {
  @Autowired Bank bank;

  @Tool(description = "Refunds an order")
  @AgentTool(domain = "bank", effect = Effect.ONCE, key = "#order", approveWhen = "#cents > 50000")
  public String refund(String order, long cents) {
    return bank.refund(order, cents);
  }
}

@Component
class Support {
  @Autowired ChatClient.Builder chat;
  @Autowired Refunds refunds;

  @AgentTask // Started by tasks.submit("settle", id, ticket).
  public String settle(String ticket) {
    return chat.build().prompt(ticket).tools(refunds).call().content();
  }
}
