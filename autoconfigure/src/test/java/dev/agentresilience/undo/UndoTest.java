package dev.agentresilience.undo;

import static dev.agentresilience.undo.Orders.eventsOf;
import static dev.agentresilience.undo.Orders.failOnce;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalStateException;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.catchThrowableOfType;

import dev.agentresilience.AgentRun;
import dev.agentresilience.AgentScope;
import dev.agentresilience.AgentTool;
import dev.agentresilience.ApprovalRequiredException;
import dev.agentresilience.Approvals;
import dev.agentresilience.CallRejectedException;
import dev.agentresilience.Effect;
import dev.agentresilience.OutcomeUnknownException;
import dev.agentresilience.Runs;
import dev.agentresilience.ToolRefusedException;
import dev.agentresilience.testing.App;
import dev.agentresilience.testing.ManualTime;
import dev.agentresilience.undo.Orders.Fulfilment;
import dev.agentresilience.undo.Orders.Receipt;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.net.ConnectException;
import java.net.SocketTimeoutException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.UUID;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import reactor.core.publisher.Flux;

class UndoTest {

  private static App app;
  private static Orders orders;

  private final String order = UUID.randomUUID().toString();

  @BeforeAll
  static void start() {
    app =
        App.of(Orders.class)
            .domain("shop", "retry.max-attempts=1", "bulkhead.max-concurrent=2")
            .settings("run.max-calls=6")
            .start();
    orders = app.get(Orders.class);
  }

  @AfterAll
  static void stop() {
    app.close();
  }

  private void inRun(Runnable work) {
    try (AgentRun ignored = app.resilience().openDurableRun(order)) {
      work.run();
    }
  }

  private void undo() {
    inRun(() -> AgentRun.current().undo());
  }

  private List<String> history() {
    return app.get(Runs.class).find(order).orElseThrow().steps().stream()
        .map(step -> step.kind() + " " + step.name() + " " + step.outcome())
        .toList();
  }

  static RuntimeException lostReply() {
    return new UncheckedIOException(new SocketTimeoutException("Read timed out"));
  }

  @Test
  void undoesNewestFirstAndListsWhatHasNoUndo() {
    inRun(() -> Fulfilment.fulfil(orders, order));
    Receipt receipt = orders.charge(order, 900);

    undo();
    undo();

    assertThat(eventsOf(order)).containsExactly("reserve", "charge", "ship", "refund", "release");
    assertThat(Orders.REFUNDED).containsEntry(order + "/900", receipt);
    assertThat(history())
        .containsExactly(
            "EFFECT reserve UNDONE",
            "EFFECT charge UNDONE",
            "EFFECT ship NO_UNDO",
            "UNDO charge.undo SUCCEEDED",
            "UNDO release SUCCEEDED");
  }

  @Test
  void eachCallAfterAnUndoRunsWithANewKeyAndCanBeUndoneAgain() {
    List<String> keys = new ArrayList<>();
    for (int round = 0; round < 3; round++) {
      inRun(
          () -> {
            orders.reserve(order);
            failOnce(order, "charge", new ToolRefusedException("No funds"));
            assertThatThrownBy(() -> orders.charge(order, 900))
                .isInstanceOf(ToolRefusedException.class);
            keys.add(orders.charge(order, 900).key());
            assertThat(orders.charge(order, 900).key()).isEqualTo(keys.get(keys.size() - 1));
            AgentRun.current().undo();
          });
      assertThat(eventsOf(order)).containsExactly("reserve", "charge", "refund", "release");
      eventsOf(order).clear();
    }

    assertThat(keys).doesNotHaveDuplicates();
    assertThat(orders.charge(order, 500).cents()).isEqualTo(500);
  }

  @Test
  void leavesAloneWhatAnotherRunHasApplied() {
    inRun(
        () -> {
          failOnce(order, "charge", new ToolRefusedException("No funds"));
          assertThatThrownBy(() -> orders.charge(order, 900))
              .isInstanceOf(ToolRefusedException.class);
        });
    try (AgentRun ignored = app.resilience().openDurableRun("other " + order)) {
      orders.charge(order, 900);
    }

    inRun(() -> orders.charge(order, 900));
    undo();

    assertThat(eventsOf(order)).containsExactly("charge");
  }

  @Test
  void stopsAtAnUndoWithAnUnknownOutcomeUntilAnOperatorDecides() {
    inRun(() -> Fulfilment.fulfil(orders, order));
    failOnce(order, "refund", lostReply());

    String id = catchThrowableOfType(OutcomeUnknownException.class, this::undo).outcomeId();

    assertThatThrownBy(this::undo).isInstanceOf(OutcomeUnknownException.class);
    assertThat(
            catchThrowableOfType(OutcomeUnknownException.class, () -> orders.charge(order, 900))
                .outcomeId())
        .isEqualTo(id);
    assertThat(app.outcomes().unknown())
        .singleElement()
        .satisfies(
            unknown ->
                assertThat(unknown.tool() + " " + unknown.key())
                    .startsWith("charge.undo " + order));
    assertThat(eventsOf(order)).containsExactly("reserve", "charge", "ship");

    app.outcomes().markApplied(id, null, "ada");
    undo();

    assertThat(eventsOf(order)).containsExactly("reserve", "charge", "ship", "release");
  }

  @Test
  void stopsAtAnEffectWithAnUnknownOutcomeAndTakesTheOperatorsResult() {
    failOnce(order, "charge", lostReply());
    assertThatThrownBy(() -> inRun(() -> Fulfilment.fulfil(orders, order)))
        .isInstanceOf(OutcomeUnknownException.class);

    String id = catchThrowableOfType(OutcomeUnknownException.class, this::undo).outcomeId();
    assertThat(eventsOf(order)).containsExactly("reserve");
    app.outcomes().markApplied(id, new Receipt("found", 900), "ada");
    undo();

    assertThat(eventsOf(order)).containsExactly("reserve", "refund", "release");
    assertThat(Orders.REFUNDED).containsEntry(order + "/900", new Receipt("found", 900));
  }

  @Test
  void anEffectWhoseUndoIsRefusedStillStands() {
    inRun(() -> Fulfilment.fulfil(orders, order));
    failOnce(order, "refund", new ToolRefusedException("Too late"));

    assertThatThrownBy(this::undo).isInstanceOf(ToolRefusedException.class);
    inRun(() -> Fulfilment.fulfil(orders, order));
    assertThat(eventsOf(order)).containsExactly("reserve", "charge", "ship");

    undo();
    assertThat(eventsOf(order)).endsWith("refund", "release");
  }

  @Test
  void anUndoMayBeAReactiveToolWithoutAnEffect() {
    inRun(() -> orders.lock(order).block());
    undo();
    orders.lock(order).block();

    assertThat(eventsOf(order)).containsExactly("lock", "unlock", "lock");
  }

  @Test
  void aFallbackThatIsAToolIsUndoneOnceByItsOwnUndo() {
    failOnce(
        order, "transfer", new UncheckedIOException(new ConnectException("Connection refused")));
    inRun(() -> orders.transfer(order, 900));
    undo();
    orders.transfer(order, 900);

    assertThat(eventsOf(order)).containsExactly("charge", "refund", "transfer");
  }

  @Test
  void aStepAroundAnUndoneEffectIsDoneAgain() throws Exception {
    for (int round = 0; round < 2; round++) {
      try (AgentRun run = app.resilience().openDurableRun(order)) {
        run.step("pay", Receipt.class, () -> orders.charge(order, 900));
        run.undo();
      }
    }

    assertThat(eventsOf(order)).containsExactly("charge", "refund", "charge", "refund");
  }

  @Test
  void aRunThatHasUsedUpItsBudgetCanBeUndone() {
    inRun(
        () -> {
          Fulfilment.fulfil(orders, order);
          Fulfilment.fulfil(orders, order);
          assertThatThrownBy(() -> orders.ship(order)).isInstanceOf(CallRejectedException.class);
          AgentRun.current().undo();
        });

    assertThat(eventsOf(order)).endsWith("refund", "release");
  }

  @Test
  void anEffectCanBeUndoneAfterItsOwnRecordHasExpired() {
    ManualTime time = new ManualTime();
    try (App later =
        App.of(Orders.class).time(time).domain("shop").settings("run.retention=400d").start()) {
      Receipt receipt;
      try (AgentRun ignored = later.resilience().openDurableRun(order)) {
        receipt = later.get(Orders.class).charge(order, 900);
      }
      time.advance(Duration.ofDays(40));
      try (AgentRun run = later.resilience().openDurableRun(order)) {
        run.undo();
      }

      assertThat(Orders.REFUNDED).containsEntry(order + "/900", receipt);
      assertThat(later.get(Orders.class).charge(order, 900)).isNotEqualTo(receipt);
    }
  }

  @Test
  void anErrorResponseIsNoUndoAndAnUndoneEffectNeedsANewApproval() {
    Runnable invoice = () -> inRun(() -> orders.invoice(order));
    String approval =
        catchThrowableOfType(ApprovalRequiredException.class, invoice::run).approvalId();
    app.get(Approvals.class).approve(approval, "ada");
    invoice.run();

    assertThatIllegalStateException()
        .isThrownBy(this::undo)
        .withMessageContaining("error response");
    assertThat(history()).contains("EFFECT invoice SUCCEEDED");
    undo();

    assertThatThrownBy(invoice::run).isInstanceOf(ApprovalRequiredException.class);
    assertThat(eventsOf(order)).containsExactly("invoice", "refused", "credit");
  }

  @Test
  void anEffectIsUndoneAsItsOwnTenant() {
    ThreadLocal<String> tenant = ThreadLocal.withInitial(() -> "acme");
    try (App shared =
        App.of(Orders.class).domain("shop").bean(AgentScope.class, tenant::get).start()) {
      Orders tools = shared.get(Orders.class);
      tools.release(order);
      try (AgentRun run = shared.resilience().openDurableRun(order)) {
        tenant.set("other");
        tools.reserve(order);
        tenant.set("acme");
        run.undo();
      }
    }

    assertThat(eventsOf(order)).containsExactly("release", "reserve", "release");
  }

  @Test
  void aRunThatIsNotDurableCannotBeUndone() {
    try (AgentRun run = app.resilience().openRun(order)) {
      assertThatIllegalStateException()
          .isThrownBy(run::undo)
          .withMessageContaining("openDurableRun");
    }
  }

  public static class Mistaken {
    @AgentTool(effect = Effect.NONE, undo = "forget")
    public void read(String id) {}

    @AgentTool(effect = Effect.ONCE, undo = "forget")
    public Receipt pay(String id, long cents) {
      return new Receipt(id, cents);
    }

    @AgentTool(effect = Effect.ONCE, undo = "missing")
    public void send(String id) {}

    @AgentTool(effect = Effect.ONCE, ignoreArguments = "file", undo = "delete")
    public void upload(String id, InputStream file) {}

    @AgentTool(effect = Effect.ONCE, undo = "stream")
    public void post(String id) {}

    void forget(String id) {}

    void delete(String id, InputStream file) {}

    Flux<String> stream(String id) {
      return Flux.empty();
    }
  }

  @Test
  void mistakesFailStartUpWithTheirFixes() {
    assertThatThrownBy(() -> App.of(Mistaken.class).start())
        .hasStackTraceContaining("undo has no meaning with Effect.NONE.")
        .hasStackTraceContaining("Declare forget(String, long), optionally with a last Receipt.")
        .hasStackTraceContaining("Declare missing(String).")
        .hasStackTraceContaining("Its argument file cannot be stored for the undo")
        .hasStackTraceContaining("The undo method stream returns");
  }
}
