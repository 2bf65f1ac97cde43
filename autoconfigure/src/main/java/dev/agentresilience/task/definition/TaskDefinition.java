package dev.agentresilience.task.definition;

import dev.agentresilience.call.spec.Domain;
import dev.agentresilience.domain.Pauses;
import dev.agentresilience.store.Digests;
import dev.agentresilience.store.DomainNames;
import org.jspecify.annotations.Nullable;

/** A task that this process can run. */
public final class TaskDefinition {
  private final String name;
  private final String key;
  private final TaskSettings settings;
  private final @Nullable Domain domain;
  private final TaskBody body;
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
  public static String keyOf(String name) {
    return Digests.id(DomainNames.canonical(name));
  }

  public String name() {
    return name;
  }

  public TaskSettings settings() {
    return settings;
  }

  public String key() {
    return key;
  }

  public @Nullable Domain domain() {
    return domain;
  }

  public TaskBody body() {
    return body;
  }

  public Pauses.Switch pauseSwitch() {
    return pause;
  }

  public Pauses.@Nullable Pause pauseOf(String canonicalDomain) {
    return pauses.ofDomain(canonicalDomain).pause();
  }

  /** Whether it is paused, or its domain would refuse any call now. */
  public boolean mustWait() {
    return pause.pause() != null
        || (domain != null
            && (domain.pauseSwitch().pause() != null
                || (speaksForAll(domain)
                    && (domain.breaker().nanosUntilProbe() > 0
                        || !domain.quota().status().cooldown().isZero()))));
  }

  /** Whether its domain lets at most a probe through. */
  public boolean domainIsInTrouble() {
    return domain != null && ((speaksForAll(domain) && domain.breaker().isOpen()) || mustWait());
  }

  /** Where tenants have their own keys, its breaker and cooldown are those of calls with none. */
  private static boolean speaksForAll(Domain domain) {
    return !domain.definition().scopes().hasOwnCredentials();
  }
}
