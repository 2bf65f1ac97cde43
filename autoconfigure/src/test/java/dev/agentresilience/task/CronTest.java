package dev.agentresilience.task;

import static dev.agentresilience.TaskState.DEAD;
import static dev.agentresilience.TaskState.DONE;
import static dev.agentresilience.TaskState.WAITING;
import static org.assertj.core.api.Assertions.assertThat;

import dev.agentresilience.AgentTasks;
import dev.agentresilience.store.RecordStore.RecordKey;
import dev.agentresilience.store.RecordStore.Write;
import dev.agentresilience.task.definition.CronSchedule;
import dev.agentresilience.task.definition.TaskDefinition;
import dev.agentresilience.testing.App;
import dev.agentresilience.testing.Gate;
import dev.agentresilience.testing.Script;
import io.micrometer.core.instrument.MeterRegistry;
import java.time.Duration;
import java.time.Instant;
import java.time.LocalDate;
import java.time.ZoneId;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class CronTest {
  @RegisterExtension final Site site = new Site();

  private App process(String cron, Callable<Object> body) {
    Jobs jobs = new Jobs();
    jobs.body(body);
    return site.app()
        .bean(Jobs.class, jobs)
        .settings("tasks.nightly.cron=" + cron, "tasks.nightly.zone=UTC")
        .start();
  }

  private static String tick(String time) {
    return "nightly@2026-11-05T" + time + "Z";
  }

  @Test
  void aTickIsSkippedWhileAnEarlierOneIsUnfinished() throws Exception {
    Gate gate = site.gate();
    List<App> apps = List.of(process("* * * * * *", gate), process("* * * * * *", gate));
    site.pass(1);
    gate.awaitArrival();
    site.pass(5);
    gate.open(true);
    site.await(tick("12:00:01"), DONE, 1);
    site.pass(1);

    site.await(tick("12:00:07"), DONE, 1);
    assertThat(gate.entered()).isEqualTo(2);
    assertThat(
            apps.stream()
                .map(app -> app.get(MeterRegistry.class).get("agent.task.runs"))
                .mapToDouble(
                    runs -> runs.tags("task", "nightly", "outcome", "skipped").counter().count())
                .sum())
        .isEqualTo(5);
  }

  @Test
  void aTickInBackoffIsUnfinishedAndADeadOneIsNot() {
    process("*/10 * * * * *", Script.of(Script.http(503), Script.http(400), true));
    site.pass(10);
    site.await(tick("12:00:10"), WAITING, 1);
    site.pass(50);
    assertThat(site.tasks().find(tick("12:00:20"))).isEmpty();
    site.passBackoff(tick("12:00:10"));
    site.await(tick("12:00:10"), DEAD, 2);

    Instant next = Instant.ofEpochSecond(site.time.now().getEpochSecond() / 10 * 10 + 10);
    site.pass(Duration.between(site.time.now(), next));
    site.await("nightly@" + next, DONE, 1);
  }

  @Test
  void ticksMissedWhileAllWereDownRunOnce() {
    Script body = Script.of(true);
    process("0 13 * * *", body).close();
    site.passDowntime(Duration.ofDays(10));
    process("0 13 * * *", body);
    process("0 13 * * *", body);
    site.await(tick("13:00:00"), DONE, 1);

    site.pass(3_600);
    site.await("nightly@2026-11-15T13:00:00Z", DONE, 1);
    assertThat(body.runs()).isEqualTo(2);
  }

  @Test
  void aChangedScheduleHasMissedNothing() {
    process("0 9 * * *", Script.of(true)).close();
    site.passDowntime(Duration.ofHours(2));
    process("0 13 * * *", Script.of(true)).close();
    assertThat(site.tasks().find(tick("13:00:00"))).isEmpty();

    site.passDowntime(Duration.ofDays(1));
    process("0 13 * * *", Script.of(true));
    site.await("nightly@2026-11-06T13:00:00Z", DONE, 1);
  }

  @Test
  void aTickThatACrashedProcessHadOnlyNotedStillRuns() throws Exception {
    Write noted = new Write("r1", TaskFormatTest.fixture("task-ticks-v1"), null, null);
    site.store
        .putIfAbsent(new RecordKey("task-ticks", TaskDefinition.keyOf("nightly")), noted)
        .join();
    process("0 12 * * *", Script.of(true));
    site.await(tick("12:00:00"), DONE, 1);
  }

  @Test
  void aReplayedOrSubmittedRunDoesNotOverlapATickInAnyProcess() throws Exception {
    Gate gate = site.gate();
    List<App> apps = List.of(process("1 12 * * *", gate), process("1 12 * * *", gate));
    site.pass(60);
    gate.awaitArrival();
    apps.forEach(app -> app.get(AgentTasks.class).submit("nightly", "by-hand", null));
    Instant submitted = site.time.now();
    site.pollUntil(
        () -> {
          Instant dueAt = site.find("by-hand").dueAt();
          return dueAt != null && dueAt.isAfter(submitted.plusSeconds(2));
        });
    assertThat(gate.entered()).isOne();

    gate.open(true);
    site.pollUntil(() -> site.find("by-hand").state() == DONE);
    assertThat(site.find("by-hand").attempts()).isOne();
  }

  @Test
  void aScheduleKeepsTheJvmAliveUntilTheApplicationCloses() {
    List<Thread> before = threadsThatKeepAlive();
    App app = process("0 9 * * *", Script.of(true));
    List<Thread> added = threadsThatKeepAlive().stream().filter(t -> !before.contains(t)).toList();
    assertThat(added).extracting(Thread::getName).contains("agent-task-keep-alive-1");
    app.close();
    Site.soon().until(() -> added.stream().noneMatch(Thread::isAlive));
  }

  private static List<Thread> threadsThatKeepAlive() {
    return Thread.getAllStackTraces().keySet().stream()
        .filter(thread -> !thread.isDaemon() && thread.getName().startsWith("agent-"))
        .toList();
  }

  @ParameterizedTest
  @CsvSource({
    "30 2 * * *, Europe/Zurich",
    "0 2 * * *, Europe/Zurich",
    "0 3 * * *, Europe/Zurich",
    "30 1 * * *, America/New_York",
    "15 2 * * *, Australia/Lord_Howe",
    "@daily, America/Santiago"
  })
  void aDailyRunComesOnceOnEveryDayOfAYear(String cron, ZoneId zone) {
    LocalDate first = LocalDate.of(2027, 1, 1);
    CronSchedule schedule = new CronSchedule(cron, zone);
    Instant start = first.atStartOfDay(zone).toInstant().minusSeconds(1);
    assertThat(Stream.iterate(schedule.next(start), schedule::next).limit(365))
        .extracting(tick -> LocalDate.ofInstant(tick, zone))
        .isEqualTo(first.datesUntil(first.plusYears(1)).toList());
  }

  @ParameterizedTest
  @CsvSource({
    "30 2 * * *, 2027-03-28T00:00:00Z, 2027-03-28T01:00:00Z",
    "30 2 * * *, 2027-10-31T01:10:00Z, 2027-11-01T01:30:00Z",
    "30 * * * *, 2027-10-31T00:30:00Z, 2027-10-31T01:30:00Z",
    "*/5 0-23 * * *, 2027-10-31T00:55:00Z, 2027-10-31T01:00:00Z",
    "30 * * * *, 2027-03-28T00:30:00Z, 2027-03-28T01:30:00Z"
  })
  void namedHoursFollowTheWallClockAndEveryHourRealTime(String cron, Instant after, Instant next) {
    assertThat(new CronSchedule(cron, ZoneId.of("Europe/Zurich")).next(after)).isEqualTo(next);
  }

  /** March 2027 begins on a Monday, and April on a Thursday. */
  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          0 9 1 * MON       | 03-29 04-01 04-05 04-12
          0 9 30 2,4 mon    | 04-05 04-12 04-19 04-26
          0 9 31 2 MON      | 02-07 02-14 02-21 02-28
          0 9 * * */2       | 03-27 03-28 03-30 04-01
          0 9 * * */3       | 03-27 03-28 03-31 04-03
          0 9 * * sun-sun   | 03-28 04-04 04-11 04-18
          0 9 * * 5-7       | 03-27 03-28 04-02 04-03
          0 9 */2 * MON     | 03-29 04-05 04-19 05-03
          0 9 ? * MON       | 03-29 04-05 04-12 04-19
          0 0 9 1-7 * MON   | 04-05 05-03 06-07 07-05
          """)
  void fiveFieldsHaveTheDaysOfCrontabAndSixThoseOfSpring(String cron, String days) {
    CronSchedule schedule = new CronSchedule(cron, ZoneId.of("UTC"));
    Instant start = Instant.parse("2027-03-27T00:00:00Z");
    assertThat(Stream.iterate(schedule.next(start), schedule::next).limit(4))
        .extracting(tick -> tick.toString().substring(5, 10))
        .containsExactly(days.split(" "));
  }
}
