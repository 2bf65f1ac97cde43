package dev.agentresilience.test.sweep;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.mockito.Mockito.atMostOnce;
import static org.mockito.Mockito.clearInvocations;
import static org.mockito.Mockito.verify;

import dev.agentresilience.AgentRun;
import dev.agentresilience.AgentTask;
import dev.agentresilience.AgentTasks;
import dev.agentresilience.TaskRun;
import dev.agentresilience.TaskState;
import dev.agentresilience.ToolRefusedException;
import dev.agentresilience.autoconfigure.AgentResilienceAutoConfiguration;
import dev.agentresilience.test.AgentTest;
import dev.agentresilience.test.AgentTester;
import dev.agentresilience.test.ScriptedChatModel;
import dev.agentresilience.test.Sweep;
import java.time.Instant;
import java.time.LocalDate;
import java.time.ZoneId;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import java.util.concurrent.Callable;
import org.assertj.core.api.AbstractThrowableAssert;
import org.junit.jupiter.api.Test;
import org.springframework.ai.chat.client.ChatClient;
import org.springframework.ai.model.chat.client.autoconfigure.ChatClientAutoConfiguration;
import org.springframework.ai.model.tool.autoconfigure.ToolCallingAutoConfiguration;
import org.springframework.beans.factory.annotation.Autowired;
import org.springframework.boot.autoconfigure.ImportAutoConfiguration;
import org.springframework.context.annotation.Configuration;
import org.springframework.context.annotation.Import;
import org.springframework.test.context.bean.override.mockito.MockitoBean;

@AgentTest(
    properties = {
      "spring.main.web-application-type=none",
      "spring.ai.chat.client.enabled=true",
      "agent.resilience.domains.hasty.preset=interactive"
    })
class SweepTest {

  private static final Map<String, String> ORDER = Map.of("order", "o-1");
  private static final Map<String, String> WITH_REASON = Map.of("order", "o-1", "reason", "Late");

  @Autowired AgentTester agent;
  @Autowired ScriptedChatModel model;
  @Autowired ChatClient.Builder chat;
  @Autowired Refunds refunds;
  @Autowired Desk desk;
  @Autowired Bank bank;
  @MockitoBean Refunds.Mailer mailer;

  @Configuration(proxyBeanMethods = false)
  @ImportAutoConfiguration({
    AgentResilienceAutoConfiguration.class,
    ChatClientAutoConfiguration.class,
    ToolCallingAutoConfiguration.class
  })
  @Import({Bank.class, Refunds.class, Desk.class})
  static class Application {}

  static class Desk {
    @Autowired Refunds refunds;
    private volatile Callable<?> work = () -> "";

    void does(Callable<?> given) {
      work = given;
    }

    @AgentTask
    void ticket(String order) throws Exception {
      work.call();
    }

    @AgentTask
    void payOut(String order) {
      refunds.refundIfApproved(order);
    }
  }

  private String ask(String question) {
    return chat.build().prompt(question).tools(refunds).call().content();
  }

  private Sweep<TaskRun> sweep(Callable<?> work) {
    desk.does(work);
    return agent.sweep("ticket", "o-1").beforeEach(bank::reset);
  }

  private void paidOnce(Object run) {
    assertThat(bank.booked()).containsExactly("o-1");
  }

  private AbstractThrowableAssert<?, ?> assertFails(Callable<?> work) {
    return assertThatThrownBy(() -> sweep(work).verify(this::paidOnce))
        .isInstanceOf(AssertionError.class);
  }

  private AbstractThrowableAssert<?, ?> assertFailsWith(String tool) {
    model.callTool(tool, ORDER).answer("Refunded.");
    return assertFails(() -> ask("Settle o-1"));
  }

  @Test
  void passesASoundAgent() {
    model
        .callTool("lookup", ORDER)
        .callTool("refund", WITH_REASON)
        .reword("reason")
        .andCallTool("credit", ORDER)
        .callTool("apologise", Map.of("words", "Sorry"))
        .reword("words")
        .answer("Refunded.");
    List<TaskRun> verified = new ArrayList<>();

    Sweep.Summary summary =
        sweep(() -> ask("Settle o-1"))
            .verify(
                run -> {
                  assertThat(bank.booked()).containsExactly("o-1", "credit", "apology");
                  verified.add(run);
                });

    assertThat(summary.steps()).hasSize(9);
    assertThat(summary.cases()).isEqualTo(8 * 7 + 1);
    assertThat(summary.needAPerson()).isEmpty();
    assertThat(verified)
        .hasSize(summary.cases() + 1)
        .allMatch(run -> run.state() == TaskState.DONE);
    assertThat(verified).filteredOn(run -> run.attempts() > 1).hasSizeGreaterThanOrEqualTo(8 * 4);
  }

  @Test
  void grantsApprovals() {
    model.callTool("refundIfApproved", ORDER).answer("Refunded.");

    assertThat(sweep(() -> ask("Settle o-1")).verify(this::paidOnce).steps())
        .contains("refundIfApproved");
  }

  @Test
  void waitsForATaskThatTheRunHasSubmitted(@Autowired AgentTasks tasks) {
    Callable<?> submit =
        () -> {
          tasks.submit("payOut", "pay-o-1", "o-1");
          return null;
        };

    assertThat(sweep(submit).verify(this::paidOnce).steps()).contains("refundIfApproved");
    agent.sweep(submit).beforeEach(bank::reset).verify(this::paidOnce);
  }

  @Test
  void namesTheToolsThatWouldNeedAPersonAndWorksWithMocks() {
    Sweep.Summary summary =
        sweep(
                () -> {
                  refunds.mail("o-1");
                  return null;
                })
            .beforeEach(() -> clearInvocations(mailer))
            .verify(run -> verify(mailer, atMostOnce()).send("o-1"));

    assertThat(summary.needAPerson()).containsExactly("mail");
    assertThat(summary.toString()).contains("a person", "mail");
  }

  @Test
  void failsAPaymentThatIsMarkedAsARead() {
    assertFailsWith("refundAsARead")
        .hasMessageContainingAll(
            "a lost reply at the step 'refundAsARead'",
            "[\"o-1\", \"o-1\"]",
            "History:",
            "TOOL refundAsARead SUCCEEDED",
            ".only(\"refundAsARead\", 1, \"loseReply\")");
  }

  @Test
  void theLineOfAFailureRepeatsThatOneCase() {
    model.callTool("refundAsARead", ORDER).answer("Refunded.");
    List<List<String>> seen = new ArrayList<>();

    sweep(() -> ask("Settle o-1"))
        .only("refundAsARead", 1, "loseReply")
        .verify(run -> seen.add(bank.booked()));

    assertThat(seen).containsExactly(List.of("o-1", "o-1"));
    assertThatIllegalArgumentException()
        .isThrownBy(() -> sweep(() -> ask("Go")).only("refund", 1, "loseReply").verify(run -> {}))
        .withMessageContaining("refundAsARead");
  }

  @Test
  void failsAKeyedToolThatDoesNotSendItsKey() {
    assertFailsWith("refundWithoutItsKey")
        .hasMessageContaining("a lost reply at the step 'refundWithoutItsKey'");
  }

  @Test
  void failsAKeyThatIsMadeFromARandomId() {
    assertFails(
            () -> {
              refunds.refundUnder(UUID.randomUUID().toString(), "o-1");
              return null;
            })
        .hasMessageContaining("a crash between the body and its record at the step 'refundUnder'");
  }

  @Test
  void failsAReconcileThatNeverFindsAnythingByItsOwnCheck() {
    model.callTool("refundThatIsNeverFound", ORDER).answer("Refunded.");

    assertThatThrownBy(() -> sweep(() -> ask("Settle o-1")).verify(run -> {}))
        .hasMessageContainingAll(
            "a lost reply at the step 'refundThatIsNeverFound'", "succeeded 2 times for one key");
  }

  @Test
  void failsAPromptThatHoldsTheTime() {
    model.callTool("refund", WITH_REASON).answer("Refunded.");

    assertFails(() -> ask("It is " + Instant.now() + ". Settle o-1"))
        .hasMessageContainingAll(
            "a crash after the record at the step 'refund'", "another question", "AgentRun.step");
  }

  @Test
  void failsAPromptThatHoldsTheSecondHoweverFastTheRunIs() {
    model.answer("Fine.");

    assertThatThrownBy(
            () ->
                sweep(() -> ask("It is " + Instant.now().getEpochSecond()))
                    .only("ticket", 1, "crashAfter")
                    .verify(run -> {}))
        .hasMessageContaining("another question");
  }

  @Test
  void passesADateThatIsRecordedInAStep() {
    model.callTool("refund", WITH_REASON).answer("Refunded.");

    sweep(() -> ask("It is " + AgentRun.current().step("today", LocalDate.class, SweepTest::today)))
        .verify(this::paidOnce);
  }

  @Test
  void passesTheTimeInANamedConversation() {
    model.callTool("refund", WITH_REASON).answer("Refunded.");

    sweep(
            () ->
                chat.build()
                    .prompt("It is " + Instant.now())
                    .advisors(advisor -> advisor.param(AgentRun.STEP, "settle"))
                    .tools(refunds)
                    .call()
                    .content())
        .verify(this::paidOnce);
  }

  @Test
  void failsAnEffectOutsideAnyToolBeforeACall() {
    assertFails(
            () -> {
              bank.book("o-1", null);
              return refunds.lookup("o-1");
            })
        .hasMessageContaining("a crash before the body at the step 'lookup'");
  }

  @Test
  void failsAnEffectOutsideAnyToolAfterTheLastCall() {
    assertFails(
            () -> {
              refunds.lookup("o-1");
              bank.book("o-1", null);
              return null;
            })
        .hasMessageContainingAll("a crash", "the end of the task 'ticket'");
  }

  @Test
  void failsAnEffectInsideAStep() {
    assertFails(
            () ->
                AgentRun.current()
                    .step(
                        "pay",
                        String.class,
                        () -> {
                          bank.book("o-1", null);
                          return "paid";
                        }))
        .hasMessageContaining("a crash between the body and its record at the step 'pay'");
  }

  @Test
  void failsARunThatDiesOfAFaultThatPasses() {
    assertThatThrownBy(
            () ->
                sweep(
                        () -> {
                          try {
                            return refunds.lookup("o-1");
                          } catch (RuntimeException failure) {
                            throw new ToolRefusedException("Given up");
                          }
                        })
                    .verify(run -> {}))
        .hasMessageContainingAll("an outage", "'lookup'", "DEAD", "Given up");
  }

  @Test
  void aRunWaitsForAReconcileThatItsCallHasNoTimeFor() {
    assertThat(sweep(() -> refunds.refundInHaste("o-1")).verify(this::paidOnce).needAPerson())
        .isEmpty();
  }

  @Test
  void aBodyThatAlwaysHangsUsesUpTheAttemptsOfItsRun() {
    bank.reset();
    desk.does(() -> refunds.refundInHaste("o-1"));
    agent.faults().on("refundInHaste").timeOut().times(1_000);

    TaskRun run = agent.run("ticket", "o-1");

    assertThat(run.state()).isEqualTo(TaskState.DEAD);
    assertThat(run.attempts()).isGreaterThan(1);
    assertThat(bank.booked()).isEmpty();
  }

  @Test
  void excusesNoDeadLetterThatAReconcileShouldHaveSettled() {
    assertThatThrownBy(
            () -> sweep(() -> refunds.refundWithABrokenReconcile("o-1")).verify(run -> {}))
        .hasMessageContainingAll("a lost reply", "DEAD", "Its reconcile has not settled it");
  }

  @Test
  void excusesADeadLetterWhoseReconcileDoesNotKnow() {
    Sweep.Summary summary =
        sweep(() -> refunds.refundThatMayNotShow("o-1"))
            .only("refundThatMayNotShow", 1, "timeOut")
            .verify(run -> assertThat(run.attempts()).isOne());

    assertThat(summary.needAPerson()).containsExactly("refundThatMayNotShow");
  }

  @Test
  void saysSoIfTheRunFailsWithNoFault() {
    assertFails(() -> ask("Settle o-1")).hasMessageContainingAll("no fault", "script has run out");
  }

  @Test
  void passesASoundBlock() {
    model.callTool("lookup", ORDER).answer("o-1");

    Sweep.Summary summary =
        agent
            .sweep(() -> refunds.refundIfApproved(ask("Which order is it?")))
            .beforeEach(bank::reset)
            .verify(
                answer -> {
                  assertThat(answer).isEqualTo("paid");
                  paidOnce(answer);
                });

    assertThat(summary.cases()).isEqualTo(4 * 7 + 1);
  }

  @Test
  void failsAnUnsoundBlock() {
    assertThatThrownBy(
            () ->
                agent
                    .sweep(() -> bank.book("o-1", null))
                    .beforeEach(bank::reset)
                    .verify(this::paidOnce))
        .hasMessageContainingAll("a crash", "the end of the block");
  }

  @Test
  void failsABlockThatEndsWithItsWorkUndoneAfterItsModelWasToldOfAFailure() {
    model.callTool("refund", WITH_REASON).answer("Refunded.");

    assertThatThrownBy(
            () ->
                agent.sweep(() -> ask("Settle o-1")).beforeEach(bank::reset).verify(this::paidOnce))
        .hasMessageContainingAll("an outage at the step 'refund'", "EFFECT refund FAILED");
  }

  @Test
  void aBlockMayEndWithAnUnknownOutcome() {
    assertThat(agent.sweep(() -> refunds.mail("o-1")).verify(nothing -> {}).needAPerson())
        .containsExactly("mail");
  }

  private static LocalDate today() {
    return LocalDate.now(ZoneId.systemDefault());
  }
}
