package dev.agentresilience.task;

import dev.agentresilience.call.spec.Domain;
import dev.agentresilience.domain.Pauses;
import dev.agentresilience.store.Digests;
import dev.agentresilience.store.DomainNames;
import org.jspecify.annotations.Nullable;

/** A task that this process can run. */
public final class TaskDefinition {
  final String name;
  final String key;
  final TaskSettings settings;
  final @Nullable Domain domain;
  final TaskBody body;
  private final Pauses pauses;
  private final Pauses.Switch pause;

  TaskDefinition(
      String name, TaskSettings settings, @Nullable Domain domain, TaskBody body, Pauses pauses) {
    this.name = name;
    this.key = keyOf(name);
    this.settings = settings;
    this.domain = domain;
    this.body = body;
    this.pauses = pauses;
    pause = pauses.ofTask(DomainNames.canonical(name));
  }

  /** What the store knows a task by, however its name is spelt. */
  static String keyOf(String name) {
    return Digests.id(DomainNames.canonical(name));
  }

  public String name() {
    return name;
  }

  public TaskSettings settings() {
    return settings;
  }

  public Pauses.Switch pauseSwitch() {
    return pause;
  }

  Pauses.@Nullable Pause pauseOf(String canonicalDomain) {
    return pauses.ofDomain(canonicalDomain).pause();
  }

  /** Whether it is paused, or its domain would refuse any call now. */
  boolean mustWait() {
    return pause.pause() != null
        || (domain != null
            && (domain.pauseSwitch().pause() != null
                || domain.policies().breaker().nanosUntilProbe() > 0
                || !domain.quota().status().cooldown().isZero()));
  }

  /** Whether its domain lets at most a probe through. */
  boolean domainIsInTrouble() {
    return domain != null && (domain.policies().breaker().isOpen() || mustWait());
  }
}
