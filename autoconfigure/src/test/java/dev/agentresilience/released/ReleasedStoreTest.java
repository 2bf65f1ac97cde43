package dev.agentresilience.released;

import static dev.agentresilience.testing.Rejected.assertRejected;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.tuple;
import static org.awaitility.Awaitility.await;

import dev.agentresilience.AgentRun;
import dev.agentresilience.AgentTasks;
import dev.agentresilience.Approval;
import dev.agentresilience.ApprovalRequiredException;
import dev.agentresilience.Approvals;
import dev.agentresilience.IdempotencyConflictException;
import dev.agentresilience.RejectionReason;
import dev.agentresilience.TaskRun;
import dev.agentresilience.TaskState;
import dev.agentresilience.UnknownOutcome;
import dev.agentresilience.released.Shop.Edition;
import dev.agentresilience.released.Shop.Order;
import dev.agentresilience.released.Shop.Receipt;
import dev.agentresilience.released.Shop.Tasks;
import dev.agentresilience.released.Shop.Tools;
import dev.agentresilience.released.Shop.World;
import dev.agentresilience.store.BackwardScan;
import dev.agentresilience.store.Visibility;
import dev.agentresilience.task.Scheduler;
import dev.agentresilience.task.TaskSearch;
import dev.agentresilience.testing.App;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.time.Duration;
import java.util.ArrayList;
import java.util.EnumSet;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import org.springframework.core.io.ClassPathResource;

/** Opens whole stores that {@link WriteFixtures} saved at a release, and finishes their work. */
class ReleasedStoreTest {
  /** Long enough for every lease and backoff to end. */
  private static final Duration TIME_TO_UPGRADE = Duration.ofMinutes(20);

  private Edition edition;
  private World world;
  private App app;

  @ParameterizedTest
  @EnumSource
  void theWorkInAStoreOfVersion1IsFinishedAndNothingIsRepeated(StoreImage.Kind kind)
      throws Exception {
    try (StoreImage store = kind.start()) {
      store.restore(fixture(kind.file), TIME_TO_UPGRADE);
      for (Edition next : Edition.values()) {
        edition = next;
        world = new World();
        try (App started =
            Shop.in(store.connect(App.of(Tools.class, Tasks.class)), edition, world)
                .startConnected()) {
          app = started;
          tasksGoOnByThemselves();
          anOperatorFindsTheirRuns();
          appliedEffectsAreReplayed();
          unknownOutcomesAreSettled();
          approvalsKeepTheirState();
        }
      }
    }
  }

  private void tasksGoOnByThemselves() {
    awaitState("waiting", TaskState.DONE);
    awaitState("queued", TaskState.DONE);
    awaitState("running", TaskState.DEAD);
    assertArrived(
        "ship waiting for 12.50", "mail queued", "charge queued", "ship queued for 12.50");

    for (String known : new String[] {"done", "dead", "waiting"}) {
      tasks().submit("fulfil", known, Order.of(known, "12.50"));
    }
    assertThatThrownBy(() -> tasks().submit("fulfil", "done", Order.of("done", "99")))
        .isInstanceOf(IdempotencyConflictException.class);
    assertThat(tasks().find("done").orElseThrow().state()).isEqualTo(TaskState.DONE);
    assertThat(tasks().find("waiting").orElseThrow().attempts()).isEqualTo(2);
    assertThat(tasks().deadLetters())
        .extracting(TaskRun::id, TaskRun::scope)
        .containsExactly(tuple("dead", edition.tenant), tuple("running", edition.tenant));
    assertThat(tasks().find("dead").orElseThrow().payload()).contains("\"amount\":12.50", "Käse");
  }

  private void anOperatorFindsTheirRuns() {
    TaskSearch search = app.get(Scheduler.class).agentTasks(Visibility.ALL).search();
    List<String> listed = new ArrayList<>();
    search
        .scans(EnumSet.allOf(TaskState.class), "fulfil", edition.tenant, BackwardScan.END, 25)
        .forEach(scan -> scan.forEachRemaining(entry -> listed.add(entry.value().run().id())));
    assertThat(listed).contains("waiting", "queued", "running", "dead", "parked");
    assertThat(search.withId("done", 25))
        .extracting(found -> found.run().state())
        .containsExactly(TaskState.DONE);
    assertThat(search.find(edition.tenant, "parked").orElseThrow().approvals()).hasSize(1);
  }

  private void appliedEffectsAreReplayed() throws Exception {
    Order paid = Order.of("paid", "12.50");
    assertThat(tools().charge(paid)).isEqualTo(Receipt.of(paid));
    assertThatThrownBy(() -> tools().charge(Order.of("paid", "13")))
        .isInstanceOf(IdempotencyConflictException.class);
    try (AgentRun ignored = app.resilience().openRun("chat")) {
      assertThat(tools().mail(Shop.letterFor("chat"))).isEqualTo("sent for chat");
    }
    assertArrived();
  }

  private void unknownOutcomesAreSettled() throws Exception {
    assertThat(app.outcomes().unknown())
        .extracting(UnknownOutcome::key, UnknownOutcome::scope)
        .containsExactlyInAnyOrder(
            tuple("unanswered", edition.tenant),
            tuple("dead", edition.tenant),
            tuple("running", edition.tenant));

    tools().refund("unanswered");
    assertArrived(fixture("idempotency-key-" + edition + ".txt"), "refund unanswered");

    app.outcomes().markApplied(unknown("dead"), Receipt.of(Order.of("dead", "7")), "operator");
    app.outcomes().markNotApplied(unknown("running"), "operator");
    assertThat(tasks().replayAll("fulfil")).isEqualTo(2);
    awaitState("dead", TaskState.DONE);
    awaitState("running", TaskState.DONE);
    assertArrived("ship dead for 7", "charge running", "ship running for 12.50");
    assertThat(app.outcomes().unknown()).isEmpty();
    assertThat(tasks().deadLetters()).isEmpty();
  }

  private void approvalsKeepTheirState() throws Exception {
    Approvals approvals = app.get(Approvals.class);
    assertThat(approvals.pending())
        .extracting(
            request -> ((Map<?, ?>) request.arguments().get("order")).get("id"), Approval::scope)
        .containsExactly(tuple("pending", edition.tenant), tuple("parked", edition.tenant));
    String pending = approvals.pending().get(0).id();
    assertThatThrownBy(() -> tools().charge(Order.of("pending", "900")))
        .isInstanceOfSatisfying(
            ApprovalRequiredException.class,
            again -> assertThat(again.approvalId()).isEqualTo(pending));
    assertRejected(RejectionReason.DENIED, () -> tools().charge(Order.of("denied", "900")));
    assertThat(tasks().find("parked").orElseThrow().state()).isEqualTo(TaskState.NEEDS_APPROVAL);
    assertArrived();

    approvals.pending().forEach(request -> approvals.approve(request.id(), "operator"));
    awaitState("parked", TaskState.DONE);
    tools().charge(Order.of("pending", "900"));
    tools().charge(Order.of("approved", "900"));
    assertArrived("charge parked", "ship parked for 900", "charge pending", "charge approved");
    assertThat(approvals.pending()).isEmpty();
  }

  private void assertArrived(String... sinceTheLastCheck) {
    assertThat(world.arrived).as("%s", edition).containsExactlyInAnyOrder(sinceTheLastCheck);
    world.arrived.clear();
  }

  private void awaitState(String id, TaskState state) {
    await()
        .untilAsserted(
            () -> {
              TaskRun run = tasks().find(id).orElseThrow();
              assertThat(run.state())
                  .as("%s %s: %s", edition, id, run.lastError())
                  .isEqualTo(state);
            });
  }

  private String unknown(String key) {
    return app.outcomes().unknown().stream()
        .filter(outcome -> outcome.key().equals(key))
        .findFirst()
        .orElseThrow()
        .id();
  }

  private AgentTasks tasks() {
    return app.get(AgentTasks.class);
  }

  private Tools tools() {
    return app.get(Tools.class);
  }

  private static String fixture(String file) throws IOException {
    return new ClassPathResource("released/v1/" + file).getContentAsString(StandardCharsets.UTF_8);
  }
}
