package dev.agentresilience.autoconfigure;

import static dev.agentresilience.autoconfigure.DomainKeys.SPAN;
import static dev.agentresilience.autoconfigure.DomainKeys.WAIT;
import static dev.agentresilience.autoconfigure.Syntax.count;
import static dev.agentresilience.autoconfigure.Syntax.decimal;
import static dev.agentresilience.autoconfigure.Syntax.duration;
import static dev.agentresilience.autoconfigure.Syntax.fraction;
import static dev.agentresilience.store.DomainNames.canonical;

import dev.agentresilience.autoconfigure.Keys.Bounds;
import dev.agentresilience.task.CronSchedule;
import dev.agentresilience.task.SchedulerSettings;
import dev.agentresilience.task.TaskSettings;
import java.time.DateTimeException;
import java.time.Duration;
import java.time.ZoneId;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** Reads {@code tasks}, and the {@code scheduler} keys that are about them. */
final class TasksReader {
  private final Section root;
  private final Set<String> domains;

  TasksReader(Section root, Set<String> domains) {
    this.root = root;
    this.domains = domains;
  }

  /** The lease is that of effects unless it is set, as both tell when a process is dead. */
  SchedulerSettings read(Duration leaseOfEffects) {
    Keys keys = new Keys(List.of(root));
    // Keys are known by being asked for, and the tasks cannot be told apart without them.
    Section none = root.child("tasks.any", List.of());
    TaskSettings defaults = task(none);
    Map<String, TaskSettings> tasks = new LinkedHashMap<>();
    new DomainSections(root, "tasks", none.keys())
        .byName()
        .forEach(
            (name, section) -> {
              tasks.put(name, task(section));
              section.reportUnknownKeys(List.of());
            });
    return new SchedulerSettings(
        keys.get("scheduler.workers", count(1, 10_000), "10"),
        keys.get("scheduler.poll-interval", duration("10ms", "1d"), "500ms"),
        Objects.requireNonNullElse(
            keys.optional("scheduler.lease", duration("100ms", "1d")), leaseOfEffects),
        defaults,
        Collections.unmodifiableMap(tasks));
  }

  private TaskSettings task(Section section) {
    Keys keys = new Keys(List.of(section));
    ZoneId zone = keys.getOr("zone", TasksReader::zone, ZoneId.systemDefault());
    Optional<CronSchedule> schedule = keys.optional("cron", text -> schedule(text, zone));
    Bounds<Duration> delay =
        keys.bounds("retry.initial-delay", "60s", "retry.max-delay", "1h", WAIT);
    return new TaskSettings(
        schedule == null ? null : schedule.orElse(null),
        new CommandReader(section).read(),
        keys.get("timeout", SPAN, "30m"),
        domain(keys),
        keys.get("retention", SPAN, "7d"),
        new TaskSettings.Retry(
            keys.get("retry.max-attempts", count(1, 1_000_000), "5"),
            delay.low(),
            delay.high(),
            keys.get("retry.multiplier", decimal(1, 100), "2"),
            keys.get("retry.jitter", fraction(), "0.3")));
  }

  /** A dash switches it off, as in Spring's own annotation. */
  private static Optional<CronSchedule> schedule(String text, ZoneId zone) {
    try {
      return text.strip().equals("-")
          ? Optional.empty()
          : Optional.of(new CronSchedule(text, zone));
    } catch (IllegalArgumentException malformed) {
      throw new BadValue(
          "is not a cron expression of a time that comes",
          "Write five fields in quotes, such as \"0 9 * * MON-FRI\" for minute, hour, day, month and weekday; or six, with the second first.");
    }
  }

  private static ZoneId zone(String text) {
    try {
      return ZoneId.of(text.strip());
    } catch (DateTimeException unknown) {
      throw new BadValue("is not a time zone", "Write one such as Europe/Zurich or UTC.");
    }
  }

  private @Nullable String domain(Keys keys) {
    return keys.optional(
        "domain",
        typed ->
            domains.stream()
                .filter(name -> canonical(name).equals(canonical(typed)))
                .findFirst()
                .orElseThrow(
                    () ->
                        new BadValue(
                            "is not a configured domain",
                            Spelling.meant(typed, domains)
                                .map(name -> "Did you mean " + name + "?")
                                .orElse("Add it under " + root.nameOf("domains") + "."))));
  }
}
