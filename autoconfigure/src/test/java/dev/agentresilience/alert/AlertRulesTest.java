package dev.agentresilience.alert;

import static dev.agentresilience.AlertCause.BREAKER_OPEN;
import static dev.agentresilience.AlertCause.DEAD_LETTER;
import static dev.agentresilience.AlertCause.STORE_UNREACHABLE;
import static dev.agentresilience.AlertCause.TASK_FAILING;
import static org.assertj.core.api.Assertions.assertThat;

import dev.agentresilience.Alert;
import dev.agentresilience.AlertChannel;
import dev.agentresilience.alert.Processes.Heard;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.concurrent.TimeUnit;
import org.junit.jupiter.api.Test;

class AlertRulesTest {
  private final Processes fleet = new Processes();
  private final Heard chat = new Heard();
  private final Heard pager = new Heard();
  private final Heard events = new Heard();
  private final List<Backlog.Item> dead = new ArrayList<>();
  private final Alerts one = process();
  private final Alerts two = process();

  private Alerts process() {
    Alerts alerts =
        fleet.start(
            chat.route("chat", 1), pager.route("pager", 3), events.route(ChannelRoute.EVENTS, 1));
    alerts.watch(DEAD_LETTER, () -> new Backlog.Snapshot(List.copyOf(dead), true));
    return alerts;
  }

  private void die(String task, String id) {
    dead.add(new Backlog.Item(task, id, "boom", fleet.time.now()));
    one.changed(DEAD_LETTER);
    two.changed(DEAD_LETTER);
  }

  @Test
  void anOutageIsOneAlertAStageForTheFleetAndOneOnRecovery() {
    for (int i = 0; i < 200; i++) {
      (i % 2 == 0 ? one : two).taskFailed("nightly", "run-" + i, "boom");
    }
    two.taskSucceeded("nightly");
    one.taskSucceeded("nightly");
    fleet.pass(600);

    assertThat(chat.summaries())
        .containsExactly("Task nightly has failed once", "Resolved: task nightly has recovered");
    assertThat(pager.counts(TASK_FAILING)).containsExactly(3, 0);
    assertThat(events.counts(TASK_FAILING)).containsExactly(1, 3, 0);
    assertThat(events.alerts).extracting(Alert::key).containsOnly(chat.alerts.get(0).key());
  }

  @Test
  void aChannelThatWasNeverToldHearsOfNoRecovery() {
    one.taskFailed("nightly", "a", "boom");
    two.taskSucceeded("nightly");
    fleet.pass(2);

    assertThat(chat.counts(TASK_FAILING)).containsExactly(1, 0);
    assertThat(pager.alerts).isEmpty();
  }

  @Test
  void aSuccessFromBeforeAnotherProcessesFailureResolvesNothing() {
    two.taskSucceeded("nightly");
    fleet.pass(1);
    one.taskFailed("nightly", "a", "boom");
    fleet.pass(60);

    assertThat(chat.counts(TASK_FAILING)).containsExactly(1);
  }

  @Test
  void successesOfAHealthyTaskCostNoRoundTrip() {
    int before = fleet.store.roundTrips();
    for (int i = 0; i < 1_000; i++) {
      one.taskSucceeded("nightly");
    }
    assertThat(fleet.store.roundTrips()).isEqualTo(before);
  }

  @Test
  void anAlertThatFlapsStaysOpenUntilItHasBeenCalm() {
    for (int i = 0; i < 100; i++) {
      one.taskFailed("sync", "run-" + i, "boom");
      fleet.pass(5);
      one.taskSucceeded("sync");
      fleet.pass(5);
    }
    assertThat(chat.counts(TASK_FAILING)).containsExactly(1, 0, 1, 0, 1);
    assertThat(pager.alerts).isEmpty();

    fleet.pass(300);
    assertThat(chat.counts(TASK_FAILING)).containsExactly(1, 0, 1, 0, 1, 0);
  }

  @Test
  void aBreakersAlertLastsUntilItIsClosedInEveryProcess() {
    one.hold(BREAKER_OPEN, "payments", 1, "");
    two.hold(BREAKER_OPEN, "payments", 1, "");
    one.release(BREAKER_OPEN, "payments");
    fleet.pass(600);
    assertThat(chat.counts(BREAKER_OPEN)).containsExactly(1);

    two.release(BREAKER_OPEN, "payments");
    assertThat(chat.counts(BREAKER_OPEN)).containsExactly(1, 0);
  }

  @Test
  void theAlertOfAProcessThatIsGoneIsResolvedByAnother() {
    one.hold(BREAKER_OPEN, "payments", 1, "");
    one.stop(Duration.ZERO);
    fleet.pass(88);
    assertThat(chat.counts(BREAKER_OPEN)).containsExactly(1);
    fleet.pass(4);
    assertThat(chat.counts(BREAKER_OPEN)).containsExactly(1, 0);
  }

  @Test
  void deadLettersAlertEveryChannelAtOnceGroupedByTask() {
    for (int i = 0; i < 50; i++) {
      die("import", "run-" + i);
    }
    die("export", "x");
    assertThat(pager.summaries())
        .containsExactly("Task import has 1 dead letter", "Task export has 1 dead letter");

    dead.removeIf(item -> item.subject().equals("import"));
    two.changed(DEAD_LETTER);
    assertThat(pager.summaries())
        .hasSize(3)
        .endsWith("Resolved: task import has no dead letters left");
  }

  @Test
  void whatJoinsAnOpenAlertIsAnnouncedWithinAnHourAndOnlyOnce() {
    die("import", "monday");
    fleet.pass(60);
    die("import", "later");
    fleet.pass(3_500);
    assertThat(chat.counts(DEAD_LETTER)).containsExactly(1);

    fleet.pass(3 * 3_600);
    assertThat(chat.counts(DEAD_LETTER)).containsExactly(1, 2);
    assertThat(chat.alerts.get(1).detail()).contains("later");
  }

  @Test
  void aNewItemIsAnnouncedAtOnceWhenTheEarlierOnesHaveBeenHandled() {
    for (int i = 0; i < 6; i++) {
      fleet.pass(1);
      die("import", "run-" + i);
      assertThat(chat.alerts.get(chat.alerts.size() - 1).detail()).contains("run-" + i);
      dead.clear();
      one.changed(DEAD_LETTER);
    }
  }

  @Test
  void whatIsLeftOverIsAnnouncedOnceThePersonHasHadAMinute() {
    die("import", "told");
    fleet.pass(600);
    die("import", "untold");
    dead.remove(0);
    one.changed(DEAD_LETTER);
    fleet.pass(58);
    assertThat(chat.alerts).hasSize(1);

    fleet.pass(34);
    assertThat(chat.alerts)
        .hasSize(2)
        .last()
        .extracting(Alert::detail)
        .asString()
        .contains("untold");
  }

  @Test
  void anItemThatNobodyReportedIsFoundAndItsAgeIsShown() {
    fleet.pass(2);
    dead.add(new Backlog.Item("import", "a", "boom", fleet.time.now()));
    fleet.pass(40);

    assertThat(chat.counts(DEAD_LETTER)).containsExactly(1);
    assertThat(
            fleet
                .meters
                .get("agent.waiting.oldest")
                .tag("kind", "dead-letter")
                .timeGauge()
                .value(TimeUnit.SECONDS))
        .isEqualTo(40);
    assertThat(fleet.meters.get("agent.alerts.open").tag("cause", "dead-letter").gauge().value())
        .isEqualTo(1);
  }

  @Test
  void aReadingThatIsOvertakenDoesNotResolveTheNewerAlert() {
    die("import", "old");
    dead.clear();
    one.watch(
        DEAD_LETTER,
        () -> {
          Backlog.Snapshot outdated = new Backlog.Snapshot(List.copyOf(dead), true);
          if (dead.isEmpty()) {
            dead.add(new Backlog.Item("import", "new", "boom", fleet.time.now().plusMillis(1)));
            two.changed(DEAD_LETTER);
          }
          return outdated;
        });
    one.changed(DEAD_LETTER);
    fleet.pass(10);

    assertThat(chat.counts(DEAD_LETTER)).containsExactly(1);
  }

  @Test
  void anIncompleteReadingResolvesNothing() {
    die("import", "a");
    two.stop(Duration.ZERO);
    one.watch(DEAD_LETTER, () -> new Backlog.Snapshot(List.of(), false));
    fleet.pass(60);
    assertThat(chat.counts(DEAD_LETTER)).containsExactly(1);
  }

  @Test
  void undeliveredAlertsOutliveTheirProcessAndHoldUpNoOtherChannel() {
    chat.down = true;
    one.taskFailed("nightly", "a", "boom");
    one.taskSucceeded("nightly");
    assertThat(events.counts(TASK_FAILING)).containsExactly(1, 0);
    one.stop(Duration.ZERO);
    two.stop(Duration.ZERO);
    fleet.pass(86_400);

    chat.down = false;
    process();
    assertThat(chat.counts(TASK_FAILING)).containsExactly(1, 0);
  }

  @Test
  void aQuietProcessDeliversWithinTenSecondsWhatAnotherHasOnlyStored() {
    Alerts storing =
        new Alerts(
            new Alerts.Parts(
                "shop", fleet.store, "redis", fleet.time, fleet.meters, Runnable::run));
    storing.start(List.of(chat.route("chat", 1)), false);
    storing.taskFailed("nightly", "a", "boom");
    assertThat(chat.alerts).isEmpty();

    fleet.pass(10);
    assertThat(chat.counts(TASK_FAILING)).containsExactly(1);
  }

  @Test
  void anUnreachableStoreAlertsFromMemoryAndRises() {
    two.stop(Duration.ZERO);
    fleet.store.down(true);
    one.hold(BREAKER_OPEN, "payments", 1, "");
    assertThat(chat.counts(BREAKER_OPEN)).containsExactly(1);
    fleet.pass(10);
    assertThat(chat.summaries()).endsWith("The redis store is unreachable");
    assertThat(pager.alerts).isEmpty();
    fleet.pass(60);
    assertThat(pager.counts(STORE_UNREACHABLE)).containsExactly(3);

    fleet.store.down(false);
    fleet.pass(10);
    assertThat(chat.counts(STORE_UNREACHABLE)).containsExactly(1, 0);

    process().hold(BREAKER_OPEN, "payments", 1, "");
    assertThat(chat.counts(BREAKER_OPEN)).as("the store has taken it over").containsExactly(1);
  }

  @Test
  void anAlertFromBeforeTheStoresOutageIsNeitherRepeatedNorResolvedTwice() {
    one.taskFailed("nightly", "a", "boom");
    fleet.store.down(true);
    one.taskFailed("nightly", "a", "boom");
    one.taskSucceeded("nightly");
    assertThat(chat.counts(TASK_FAILING)).containsExactly(1, 0);

    fleet.store.down(false);
    fleet.pass(10);
    two.taskSucceeded("nightly");
    fleet.pass(10);
    assertThat(chat.counts(TASK_FAILING)).containsExactly(1, 0);
  }

  @Test
  void whatMemoryCouldNotDeliverMovesToTheStore() {
    chat.down = true;
    fleet.store.down(true);
    one.taskFailed("nightly", "a", "boom");
    fleet.store.down(false);
    fleet.pass(2);
    one.stop(Duration.ZERO);

    chat.down = false;
    fleet.pass(120);
    assertThat(chat.counts(TASK_FAILING)).containsExactly(1);
  }

  @Test
  void aDeliveryThatCouldNotBeNotedIsNotRepeated() {
    Processes alone = new Processes();
    Heard heard = new Heard();
    AlertChannel losingTheStore =
        alert -> {
          heard.send(alert);
          alone.store.down(true);
        };
    alone.start(ChannelRoute.of("chat", losingTheStore)).taskFailed("nightly", "a", "boom");
    alone.store.down(false);
    alone.pass(600);

    assertThat(heard.counts(TASK_FAILING)).containsExactly(1);
    assertThat(alone.meters.get("agent.waiting.items").tag("kind", "alert").gauge().value())
        .isZero();
  }

  @Test
  void underRandomOutagesTheLastWordIsTheRecoveryAndNothingComesTwice() {
    for (int seed = 0; seed < 60; seed++) {
      Random random = new Random(seed);
      Processes alone = new Processes();
      Heard heard = new Heard();
      Alerts alerts = alone.start(heard.route("chat", 1));
      alerts.taskFailed("nightly", "a", "boom");
      for (int step = 0; step < 60; step++) {
        switch (random.nextInt(5)) {
          case 0 -> alerts.taskFailed("nightly", "a", "boom");
          case 1 -> alerts.taskSucceeded("nightly");
          case 2 -> heard.down = random.nextBoolean();
          case 3 -> alone.store.down(random.nextBoolean());
          default -> alone.pass(random.nextInt(20));
        }
      }
      heard.down = false;
      alone.store.down(false);
      alerts.taskSucceeded("nightly");
      alone.pass(600);

      assertThat(heard.counts(TASK_FAILING)).as("seed " + seed).startsWith(1).endsWith(0);
      assertThat(heard.alerts).extracting(Alert::id).as("seed " + seed).doesNotHaveDuplicates();
    }
  }
}
