package dev.agentresilience.test.tester;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;
import static org.assertj.core.api.Assertions.assertThatIllegalStateException;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.agentresilience.OutcomeUnknownException;
import dev.agentresilience.Outcomes;
import dev.agentresilience.TaskRun;
import dev.agentresilience.TaskState;
import dev.agentresilience.ToolTimeoutException;
import dev.agentresilience.TransientToolException;
import dev.agentresilience.test.AgentTester;
import dev.agentresilience.test.Fault;
import java.net.ConnectException;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Callable;
import java.util.function.Consumer;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.MethodSource;
import org.springframework.beans.factory.annotation.Autowired;

@Shop.ShopTest
class FaultsTest {
  private static final Map<String, Consumer<Fault>> FAULTS =
      Map.of(
          "throttle", Fault::throttle,
          "outage", Fault::outage,
          "loseReply", Fault::loseReply,
          "timeOut", Fault::timeOut,
          "crashBefore", Fault::crashBefore,
          "crashAfter", Fault::crashAfter,
          "crashAfterRecord", Fault::crashAfterRecord);

  @Autowired AgentTester agent;
  @Autowired Shop.Tools tools;
  @Autowired Shop.World world;
  @Autowired Outcomes outcomes;

  @BeforeEach
  void clearTheWorld() {
    world.events.clear();
  }

  static Stream<Arguments> everyFaultInEveryStyle() {
    List<String> paid = List.of("pay o");
    List<String> found = List.of("pay o", "find o");
    List<String> settled = List.of("find o", "find o", "pay o");
    return Stream.of("pay", "payLater", "payReactively", "payApart")
        .flatMap(
            tool ->
                Stream.of(
                    Arguments.of(tool, "throttle", 1, paid),
                    Arguments.of(tool, "outage", 2, paid),
                    Arguments.of(tool, "loseReply", 1, found),
                    Arguments.of(tool, "timeOut", 1, settled),
                    Arguments.of(tool, "crashBefore", 2, settled),
                    Arguments.of(tool, "crashAfter", 2, found),
                    Arguments.of(tool, "crashAfterRecord", 2, paid)));
  }

  @ParameterizedTest
  @MethodSource("everyFaultInEveryStyle")
  void aPaymentHappensOnce(String tool, String fault, int attempts, List<String> events) {
    Map<String, Callable<?>> calls =
        Map.of(
            "pay", () -> tools.pay("o"),
            "payLater", () -> tools.payLater("o").join(),
            "payReactively", () -> tools.payReactively("o").block(),
            "payApart", () -> tools.payApart("o"));
    world.job = calls.get(tool);
    FAULTS.get(fault).accept(agent.faults().on(tool));

    TaskRun run = agent.run("job", null);

    assertThat(run.state()).as(run.lastError()).isEqualTo(TaskState.DONE);
    assertThat(world.events).isEqualTo(events);
    assertThat(run.attempts()).isEqualTo(attempts);
  }

  static Stream<String> everyFault() {
    return FAULTS.keySet().stream().sorted();
  }

  @ParameterizedTest
  @MethodSource("everyFault")
  void aStreamGivesItsElementsOnce(String fault) {
    world.job = () -> world.note("got " + tools.list().collectList().block());
    FAULTS.get(fault).accept(agent.faults().on("list"));

    assertThat(agent.run("job", null).state()).isEqualTo(TaskState.DONE);

    assertThat(world.events).endsWith("list", "got [a, b]");
    assertThat(world.count("list"))
        .isEqualTo(fault.equals("loseReply") || fault.startsWith("crashAfter") ? 2 : 1);
  }

  @Test
  void aLostReplyWithNoReconcileIsAnUnknownOutcome() {
    agent.faults().on("mail").loseReply();

    assertThatThrownBy(() -> tools.mail("o")).isInstanceOf(OutcomeUnknownException.class);

    assertThat(world.events).containsExactly("mail o");
    assertThat(outcomes.unknown()).hasSize(1);
  }

  @Test
  void faultsComeInOrderAndAsOftenAsAskedFor() {
    agent.faults().on("look").onCall(2).fail(new TransientToolException("busy")).times(2);
    agent.faults().on("look").onCall(2).fail(new IllegalStateException("broken"));

    assertThat(tools.look()).isEqualTo("attempt 1");
    assertThatIllegalStateException().isThrownBy(tools::look).withMessage("broken");
    assertThat(tools.look()).isEqualTo("attempt 1");
    assertThat(world.count("look")).isEqualTo(2);
  }

  @Test
  void aThrottleNamesItsWait() {
    agent.faults().on("look").throttle();
    Instant began = agent.now();

    assertThat(tools.look()).isEqualTo("attempt 2");

    assertThat(Duration.between(began, agent.now()))
        .isBetween(Duration.ofSeconds(1), Duration.ofSeconds(2));
  }

  @Test
  void anOutageLastsForOneCall() {
    agent.faults().on("look").outage();

    assertThatThrownBy(tools::look).hasRootCauseInstanceOf(ConnectException.class);
    assertThat(tools.look()).isEqualTo("attempt 1");
  }

  @Test
  void timeoutsEndInTheRealExceptionUntilTheyAreCleared() {
    agent.faults().on("look").timeOut().times(100);
    assertThatThrownBy(tools::look).isInstanceOf(ToolTimeoutException.class);

    agent.faults().clear();

    assertThat(tools.look()).isEqualTo("attempt 1");
  }

  @Test
  void aWrongNameListsTheNames() {
    assertThatIllegalArgumentException()
        .isThrownBy(() -> agent.faults().on("pai"))
        .withMessageContainingAll("'pai'", "pay, ", "refund");
  }

  @Test
  void aFaultThatMakesNoSenseIsRefused() {
    assertThatIllegalStateException().isThrownBy(agent.faults().on("pay").timeOut()::loseReply);
    assertThatIllegalArgumentException().isThrownBy(() -> agent.faults().on("pay").times(0));
    assertThatIllegalArgumentException().isThrownBy(() -> agent.faults().on("pay").onCall(0));
  }
}
