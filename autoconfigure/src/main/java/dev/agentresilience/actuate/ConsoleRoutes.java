package dev.agentresilience.actuate;

import dev.agentresilience.call.spec.Domain;
import dev.agentresilience.domain.Pauses;
import dev.agentresilience.domain.Pauses.Pause;
import dev.agentresilience.engine.Engine;
import dev.agentresilience.envelope.DomainEnvelope;
import dev.agentresilience.envelope.Envelope;
import dev.agentresilience.run.Timeline;
import dev.agentresilience.task.definition.TaskCatalog;
import dev.agentresilience.task.definition.TaskDefinition;
import java.security.Principal;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.function.Supplier;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;
import org.springframework.boot.actuate.endpoint.OperationResponseBody;

/** The endpoint's part for the console: what only that shows, and the pauses. */
public final class ConsoleRoutes {
  /**
   * What the page shows of this process. It needs no store, so it is as quick in an outage. It is
   * no API, and changes with the page.
   *
   * @param csrf the header to send with an action, where Spring Security asks for one
   */
  record Live(
      boolean writable,
      @Nullable String user,
      @Nullable Map<String, String> csrf,
      String store,
      Map<String, DomainSnapshot> domains,
      List<DomainEnvelope> envelope,
      Paused paused,
      int samplesKept,
      Map<String, List<DomainSnapshot>> history,
      List<String> tasks,
      List<Timeline.View> runs)
      implements OperationResponseBody {}

  /** What is paused, by name. */
  public record Paused(Map<String, Pause> domains, Map<String, Pause> tasks) {}

  private final Engine engine;
  private final TaskCatalog tasks;
  private final DomainHistory history;
  private final boolean writable;
  private final Supplier<@Nullable Map<String, String>> csrf;

  public ConsoleRoutes(
      Engine engine,
      TaskCatalog tasks,
      DomainHistory history,
      boolean writable,
      Supplier<@Nullable Map<String, String>> csrf) {
    this.engine = engine;
    this.tasks = tasks;
    this.history = history;
    this.writable = writable;
    this.csrf = csrf;
  }

  Live live(@Nullable Principal user, Envelope envelope, String store) {
    return new Live(
        writable,
        user == null ? null : user.getName(),
        writable ? csrf.get() : null,
        store,
        DomainSnapshot.ofAll(engine),
        envelope.domains(),
        paused(),
        DomainHistory.SAMPLES,
        history.byDomain(),
        List.copyOf(taskSwitches().keySet()),
        engine.recentRuns().newestFirst());
  }

  Paused paused() {
    return new Paused(pausesOf(domainSwitches()), pausesOf(taskSwitches()));
  }

  void setPaused(String route, @Nullable String name, String by) {
    switch (route) {
      case "domains/pause" -> find(domainSwitches(), name).set(true, by);
      case "domains/resume" -> find(domainSwitches(), name).set(false, by);
      case "tasks/pause" -> find(taskSwitches(), name).set(true, by);
      case "tasks/resume" -> find(taskSwitches(), name).set(false, by);
      default ->
          throw new IllegalArgumentException(
              "Use domains or tasks with /pause or /resume, or runs or dead-letters");
    }
  }

  private static Pauses.Switch find(Map<String, Pauses.Switch> switches, @Nullable String name) {
    Pauses.Switch found = name == null ? null : switches.get(name);
    if (found == null) {
      throw new IllegalArgumentException("Give one of these as name: " + switches.keySet());
    }
    return found;
  }

  private static Map<String, Pause> pausesOf(Map<String, Pauses.Switch> switches) {
    Map<String, Pause> pauses = new TreeMap<>();
    switches.forEach(
        (name, each) ->
            Optional.ofNullable(each.pause()).ifPresent(pause -> pauses.put(name, pause)));
    return pauses;
  }

  private Map<String, Pauses.Switch> domainSwitches() {
    return new TreeMap<>(
        engine.domains().stream().collect(Collectors.toMap(Domain::name, Domain::pauseSwitch)));
  }

  private Map<String, Pauses.Switch> taskSwitches() {
    return new TreeMap<>(
        tasks.tasks().stream()
            .collect(Collectors.toMap(TaskDefinition::name, TaskDefinition::pauseSwitch)));
  }
}
