package dev.agentresilience.task;

import static dev.agentresilience.TaskState.DEAD;
import static dev.agentresilience.TaskState.DONE;
import static dev.agentresilience.TaskState.WAITING;
import static dev.agentresilience.testing.Script.http;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.junit.jupiter.params.provider.Arguments.arguments;

import com.anthropic.models.messages.MessageCreateParams;
import dev.agentresilience.AgentRun;
import dev.agentresilience.AgentTasks;
import dev.agentresilience.AgentTool;
import dev.agentresilience.ApprovalRequiredException;
import dev.agentresilience.Approvals;
import dev.agentresilience.CallRejectedException;
import dev.agentresilience.Effect;
import dev.agentresilience.IdempotencyConflictException;
import dev.agentresilience.OutcomeUnknownException;
import dev.agentresilience.TaskState;
import dev.agentresilience.store.Digests;
import dev.agentresilience.store.RecordStore.Listing;
import dev.agentresilience.store.RecordStore.Query;
import dev.agentresilience.store.RecordStore.RecordKey;
import dev.agentresilience.store.RecordStore.StoredRecord;
import dev.agentresilience.store.RecordStore.Write;
import dev.agentresilience.task.Mailer.Outbox;
import dev.agentresilience.testing.App;
import dev.agentresilience.testing.Script;
import dev.agentresilience.testing.SwitchedStore;
import java.io.InputStream;
import java.time.Duration;
import java.util.List;
import java.util.UUID;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.MethodSource;
import org.springframework.beans.factory.annotation.Autowired;
import org.springframework.http.MediaType;
import tools.jackson.databind.json.JsonMapper;
import tools.jackson.databind.node.ObjectNode;

/** An effect is known again after its arguments have cached something or changed their classes. */
class DeployTest {
  record Mail(String to, int copies) {}

  record WithFlag(String to, int copies, boolean urgent) {}

  record WithoutCopies(String to) {}

  record Renamed(String recipient, int copies) {}

  record Reworked(String to, String channel) {}

  record Paid(String order) {}

  record Shipped(String order) {}

  static class First extends Mailer<Mail> {}

  static class AddsAField extends Mailer<WithFlag> {}

  static class RemovesAField extends Mailer<WithoutCopies> {}

  static class RenamesAField extends Mailer<Renamed> {}

  static class ReplacesAField extends Mailer<Reworked> {}

  static class Any extends Mailer<Object> {}

  static class Transfers {
    @Autowired private Outbox outbox;

    @AgentTool(effect = Effect.ONCE)
    public void transfer(String from, String to) {
      outbox.sent.add(from + " to " + to);
    }
  }

  static class ReordersParameters {
    @Autowired private Outbox outbox;

    @AgentTool(effect = Effect.ONCE)
    public void transfer(String to, String from, boolean instant) {
      outbox.sent.add(from + " to " + to);
    }
  }

  private static final Mail TO_ADA = new Mail("ada", 1);

  @RegisterExtension final Site site = new Site();
  private final SwitchedStore connection = site.connection();
  private final Outbox outbox = new Outbox();
  private App app;
  private Mailer<Object> mailer;

  @SuppressWarnings("unchecked")
  private void deploy(Class<?> version) {
    if (app != null) {
      app.close();
    }
    app = site.appOn(connection, version, Jobs.class).bean(Outbox.class, outbox).start();
    mailer = Mailer.class.isAssignableFrom(version) ? app.get(Mailer.class) : null;
  }

  private void firstAttempt(Runnable calls) {
    app.get(Jobs.class)
        .body(
            () -> {
              calls.run();
              throw http(400);
            });
    app.get(AgentTasks.class).submit("nightly", "n-1", null);
    assertThat(site.await("n-1", DEAD, 1).lastError()).contains("400");
  }

  private void nextAttempt(TaskState end, Runnable calls) {
    app.get(Jobs.class)
        .body(
            () -> {
              calls.run();
              return true;
            });
    app.get(AgentTasks.class).replay("n-1");
    awaitEnd(end, 1);
  }

  /** Fails at once where the attempt ends in another way. */
  private void awaitEnd(TaskState end, int attempt) {
    Site.soon()
        .until(
            () -> site.find("n-1"),
            run -> run.attempts() == attempt && run.state() != TaskState.RUNNING);
    assertThat(site.find("n-1").state()).as(site.find("n-1").lastError()).isEqualTo(end);
    site.await("n-1", end, attempt);
  }

  private void inRun(Runnable calls) {
    try (AgentRun ignored = app.resilience().openRun("chat")) {
      calls.run();
    }
  }

  /** Leaves what a version without fingerprints would have stored of the task and its effects. */
  private void asIfWithoutFingerprints() {
    for (StoredRecord use : list("effect-use", "listed")) {
      site.store.compareAndDelete(new RecordKey("effect-use", use.id()), use.revision()).join();
    }
    for (StoredRecord effect : list("effect", "held")) {
      strip("effect", effect, "fingerprint", new Listing("held", null, Duration.ofDays(7)));
    }
    for (StoredRecord task : list("task", "dead")) {
      strip(
          "task", task, "effectsListed", new Listing("dead", Digests.id("nightly"), Duration.ZERO));
    }
  }

  private List<StoredRecord> list(String kind, String state) {
    return site.store.list(new Query(kind, state, null, false, null, 100)).join();
  }

  private void strip(String kind, StoredRecord stored, String field, Listing listing) {
    String json =
        ((ObjectNode) JsonMapper.shared().readTree(stored.json())).without(field).toString();
    Write write = new Write(UUID.randomUUID().toString(), json, listing, null);
    site.store.compareAndSet(new RecordKey(kind, stored.id()), stored.revision(), write).join();
  }

  private static MediaType pdf() {
    return new MediaType("application", "pdf");
  }

  private static MediaType used(MediaType type) {
    assertThat(type).hasToString("application/pdf").hasSameHashCodeAs(MediaType.APPLICATION_PDF);
    return type;
  }

  @Test
  void aMediaTypeThatTheFirstAttemptPrintedIsSentOnce() {
    deploy(Any.class);
    MediaType type = pdf();
    Script end = Script.of(http(503), true);
    app.get(Jobs.class)
        .body(
            () -> {
              mailer.keyless(type);
              mailer.keyed("m-1", type);
              mailer.keyedByObject(type);
              used(type);
              return end.call();
            });
    app.get(AgentTasks.class).submit("nightly", "n-1", null);
    site.await("n-1", WAITING, 1);
    site.passBackoff("n-1");

    awaitEnd(DONE, 2);
    assertThat(outbox.sent).hasSize(3);
    assertThatThrownBy(() -> mailer.keyed("m-1", MediaType.TEXT_PLAIN))
        .isInstanceOf(IdempotencyConflictException.class);
  }

  static Stream<Arguments> versions() {
    return Stream.of(
        arguments(AddsAField.class, new WithFlag("ada", 1, false), new WithFlag("ada", 2, false)),
        arguments(AddsAField.class, new WithFlag("ada", 1, true), new WithFlag("bob", 1, true)),
        arguments(RemovesAField.class, new WithoutCopies("ada"), new WithoutCopies("bob")),
        arguments(RenamesAField.class, new Renamed("ada", 1), new Renamed("ada", 2)));
  }

  @ParameterizedTest
  @MethodSource("versions")
  void aKeyedEffectIsReplayedAfterADeployAndOtherValuesConflict(
      Class<?> version, Object same, Object other) {
    deploy(First.class);
    mailer.keyed("m-1", TO_ADA);
    deploy(version);

    assertThat(mailer.keyed("m-1", same)).isEqualTo("receipt 1");
    assertThatThrownBy(() -> mailer.keyed("m-1", other))
        .isInstanceOf(IdempotencyConflictException.class);
    assertThat(outbox.sent).containsExactly(TO_ADA);
  }

  @ParameterizedTest
  @MethodSource("versions")
  void aKeylessEffectIsReplayedAfterADeployAndAnotherRuns(
      Class<?> version, Object same, Object other) {
    deploy(First.class);
    firstAttempt(
        () -> {
          mailer.keyless(TO_ADA);
          mailer.keyedByObject(TO_ADA);
        });
    deploy(version);

    nextAttempt(
        DONE,
        () -> {
          mailer.keyless(other);
          assertThat(mailer.keyless(same)).isEqualTo("receipt 1");
          assertThat(mailer.keyedByObject(same)).isEqualTo("receipt 2");
        });
    assertThat(outbox.sent).containsExactly(TO_ADA, TO_ADA, other);
  }

  @Test
  void aRunThatIsOpenedAgainKnowsItsEffectsAfterADeploy() {
    deploy(First.class);
    inRun(() -> mailer.keyless(TO_ADA));
    deploy(RemovesAField.class);

    inRun(() -> assertThat(mailer.keyless(new WithoutCopies("ada"))).isEqualTo("receipt 1"));
    inRun(() -> assertThat(mailer.keyless(new WithoutCopies("ada"))).isEqualTo("receipt 1"));
    inRun(() -> assertThat(mailer.keyless(new WithoutCopies("bob"))).isEqualTo("receipt 2"));
  }

  @Test
  void parametersMayBeReorderedAndAdded() {
    deploy(Transfers.class);
    inRun(() -> app.get(Transfers.class).transfer("ada", "bob"));
    deploy(ReordersParameters.class);

    inRun(() -> app.get(ReordersParameters.class).transfer("bob", "ada", false));
    assertThat(outbox.sent).containsExactly("ada to bob");
    inRun(() -> app.get(ReordersParameters.class).transfer("ada", "bob", false));
    assertThat(outbox.sent).containsExactly("ada to bob", "bob to ada");
  }

  @Test
  void aKeyThatIsAnObjectOutlivesANewFlagOutsideAnyRun() {
    deploy(First.class);
    mailer.keyedByObject(TO_ADA);
    deploy(AddsAField.class);

    assertThat(mailer.keyedByObject(new WithFlag("ada", 1, false))).isEqualTo("receipt 1");
    assertThat(mailer.keyedByObject(new WithFlag("ada", 1, true))).isEqualTo("receipt 2");
  }

  @Test
  void anEffectThatCannotBeToldFromAnEarlierOneWaitsForAPerson() {
    deploy(First.class);
    firstAttempt(
        () -> {
          mailer.keyless(TO_ADA);
          mailer.keyless(new Mail("bob", 1));
          mailer.keyed("m-1", TO_ADA);
        });
    deploy(ReplacesAField.class);
    Runnable calls =
        () -> {
          assertThat(mailer.keyed("m-1", new Reworked("ada", "post"))).isEqualTo("receipt 3");
          assertThat(mailer.keyless(new Reworked("ada", "post"))).isEqualTo("by hand");
          mailer.keyless(new Reworked("bob", "post"));
        };

    nextAttempt(DEAD, calls);
    assertThat(site.find("n-1").lastError()).contains("cannot be told from");
    app.outcomes().markApplied(theUnknownOutcome(), "by hand", "ops");
    nextAttempt(DEAD, calls);
    assertThat(outbox.sent).hasSize(3);
    app.outcomes().markNotApplied(theUnknownOutcome(), "ops");
    nextAttempt(DONE, calls);

    assertThat(outbox.sent).hasSize(4).endsWith(new Reworked("bob", "post"));
  }

  private String theUnknownOutcome() {
    site.pass(1);
    assertThat(app.outcomes().unknown()).hasSize(1);
    return app.outcomes().unknown().get(0).id();
  }

  @Test
  void twoNewCallsCannotBothBeOneEarlierEffect() {
    deploy(First.class);
    inRun(() -> mailer.keyless(TO_ADA));
    deploy(AddsAField.class);
    inRun(() -> mailer.keyless(new WithFlag("ada", 1, true)));

    assertThatThrownBy(() -> inRun(() -> mailer.keyless(new WithFlag("ada", 1, false))))
        .isInstanceOf(OutcomeUnknownException.class);
    assertThat(outbox.sent).containsExactly(TO_ADA);
  }

  @Test
  void objectsOfTwoClassesWithTheSameFieldsAreTwoEffects() {
    deploy(Any.class);
    Runnable calls =
        () -> {
          assertThat(mailer.keyless(new Paid("o-1"))).isEqualTo("receipt 1");
          assertThat(mailer.keyless(new Shipped("o-1"))).isEqualTo("receipt 2");
        };

    inRun(calls);
    inRun(calls);
  }

  @Test
  void recordsWithoutFingerprintsAreFoundDespiteCachesAndANewPrimitive() {
    deploy(Any.class);
    firstAttempt(
        () -> {
          mailer.keyless(used(pdf()));
          mailer.keyed("m-1", used(pdf()));
          mailer.keyless(TO_ADA);
          mailer.keyed("m-2", TO_ADA);
        });
    asIfWithoutFingerprints();

    nextAttempt(
        DONE,
        () -> {
          mailer.keyless(pdf());
          mailer.keyed("m-1", pdf());
          mailer.keyless(new WithFlag("ada", 1, true));
          mailer.keyed("m-2", new WithFlag("ada", 1, true));
          mailer.keyless(new WithFlag("bob", 1, true));
        });

    assertThat(outbox.sent).hasSize(5).endsWith(new WithFlag("bob", 1, true));
    assertThatThrownBy(() -> mailer.keyed("m-2", new WithFlag("ada", 2, true)))
        .isInstanceOf(IdempotencyConflictException.class);
  }

  @Test
  void aTaskStopsWhileAnEffectWithoutAFingerprintIsUnaccountedFor() {
    deploy(First.class);
    firstAttempt(() -> mailer.keyless(TO_ADA));
    asIfWithoutFingerprints();
    deploy(RemovesAField.class);
    Runnable call = () -> mailer.keyless(new WithoutCopies("ada"));

    nextAttempt(DEAD, call);
    app.outcomes().markApplied(theUnknownOutcome(), "receipt 1", "ops");
    nextAttempt(DONE, call);

    assertThat(outbox.sent).containsExactly(TO_ADA);
  }

  @Test
  void anOpenedRunFindsAnEffectWithoutAFingerprintDespiteANewFlag() {
    deploy(First.class);
    inRun(() -> mailer.keyless(TO_ADA));
    asIfWithoutFingerprints();
    deploy(AddsAField.class);

    inRun(() -> assertThat(mailer.keyless(new WithFlag("ada", 1, true))).isEqualTo("receipt 1"));
  }

  @Test
  void aDeadLetterKnowsItsEffectsLongAfterTheirRetention() {
    deploy(First.class);
    firstAttempt(() -> mailer.keyless(TO_ADA));
    app.close();
    site.passDowntime(Duration.ofDays(20));
    deploy(RemovesAField.class);
    Query due = new Query("effect-use", "listed", null, true, null, 1);
    Site.soon().until(() -> site.store.list(due).join().isEmpty());

    nextAttempt(DONE, () -> mailer.keyless(new WithoutCopies("ada")));
    assertThat(outbox.sent).containsExactly(TO_ADA);

    app.close();
    site.passDowntime(Duration.ofDays(20));
    deploy(RemovesAField.class);
    Site.soon().until(() -> list("effect-use", "listed").isEmpty());
  }

  @Test
  void anEffectIsKeptForMoreRunsThanItsRecordCanName() {
    deploy(First.class);
    AgentTasks tasks = app.get(AgentTasks.class);
    app.get(Jobs.class).body(() -> mailer.keyed("m-1", TO_ADA));
    for (int run = 0; run < 32; run++) {
      tasks.submit("nightly", "done-" + run, null);
      site.await("done-" + run, DONE, 1);
    }
    firstAttempt(() -> mailer.keyed("m-1", TO_ADA));
    app.close();
    site.passDowntime(Duration.ofDays(20));
    deploy(First.class);
    Query due = new Query("effect", "held", null, true, null, 1);
    Site.soon().until(() -> site.store.list(due).join().isEmpty());

    nextAttempt(DONE, () -> mailer.keyed("m-1", TO_ADA));
    assertThat(outbox.sent).containsExactly(TO_ADA);

    app.close();
    site.passDowntime(Duration.ofHours(7));
    deploy(First.class);
    Site.soon().until(() -> list("effect", "held").isEmpty());
    Site.soon().until(() -> list("effect-use", "listed").isEmpty());
  }

  private static MessageCreateParams question(String text) {
    return MessageCreateParams.builder().model("m").maxTokens(10).addUserMessage(text).build();
  }

  @Test
  void anSdksParametersAreAnArgumentLikeAnyOther() {
    deploy(Any.class);
    MessageCreateParams used = question("Hello");
    assertThat(used._body().validate()).hasSameHashCodeAs(question("Hello")._body());

    assertThat(mailer.keyed("m-1", question("Hello"))).isEqualTo("receipt 1");
    assertThat(mailer.keyed("m-1", used)).isEqualTo("receipt 1");
    assertThatThrownBy(() -> mailer.keyed("m-1", question("Bye")))
        .isInstanceOf(IdempotencyConflictException.class);
    inRun(() -> assertThat(mailer.keyless(used)).isEqualTo("receipt 2"));
    inRun(() -> assertThat(mailer.keyless(question("Hello"))).isEqualTo("receipt 2"));
    inRun(() -> assertThat(mailer.keyless(question("Bye"))).isEqualTo("receipt 3"));
  }

  @Test
  void anArgumentThatIsNoDataIsCalledByItsName() {
    deploy(Any.class);

    assertThatThrownBy(() -> mailer.keyed("m-1", InputStream.nullInputStream()))
        .isInstanceOf(CallRejectedException.class)
        .hasMessageContaining("'mail'");
  }

  private String approvalFor(String id, Object mail) {
    try {
      return mailer.approved(id, mail);
    } catch (ApprovalRequiredException asked) {
      return asked.approvalId();
    }
  }

  @Test
  void anApprovalOutlivesACacheAndANewFlagThatIsOff() {
    deploy(Any.class);
    Approvals approvals = app.get(Approvals.class);
    approvals.approve(approvalFor("m-1", pdf()), "ops");
    approvals.approve(approvalFor("m-2", TO_ADA), "ops");
    approvals.approve(approvalFor("m-3", TO_ADA), "ops");
    String pending = approvalFor("m-4", TO_ADA);

    assertThat(mailer.approved("m-1", used(pdf()))).isEqualTo("receipt 1");
    deploy(AddsAField.class);
    assertThat(mailer.approved("m-2", new WithFlag("ada", 1, false))).isEqualTo("receipt 2");
    assertThatThrownBy(() -> mailer.approved("m-3", new WithFlag("ada", 1, true)))
        .isInstanceOf(ApprovalRequiredException.class);
    assertThat(approvalFor("m-4", new WithFlag("ada", 1, false))).isEqualTo(pending);
  }

  @Test
  void aKeyedEffectTakesTwoRoundTripsAndItsReplayOneAndNoValueIsStored() {
    app =
        site.appOn(connection, First.class)
            .settings("scheduler.enabled=false")
            .bean(Outbox.class, outbox)
            .start();
    First tools = app.get(First.class);
    Mail secret = new Mail("secret@example.com", 1);
    inRun(
        () -> {
          int before = connection.roundTrips();
          tools.keyed("m-1", secret);
          assertThat(connection.roundTrips() - before).isEqualTo(2);
          tools.keyed("m-1", secret);
          assertThat(connection.roundTrips() - before).isEqualTo(3);
          tools.keyless(secret);
        });

    RecordKey keyed = new RecordKey("effect", Digests.id(null, "keyed", null, "m-1"));
    assertThat(site.store.get(keyed).join().current().json()).doesNotContain("secret");
    assertThat(list("effect-use", "listed")).noneMatch(use -> use.json().contains("secret"));
  }
}
