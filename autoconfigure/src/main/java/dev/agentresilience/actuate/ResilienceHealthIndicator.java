package dev.agentresilience.actuate;

import dev.agentresilience.call.spec.Domain;
import dev.agentresilience.effect.Effects;
import dev.agentresilience.engine.Engine;
import dev.agentresilience.quota.Quotas;
import dev.agentresilience.store.setup.StoreStatus;
import dev.agentresilience.store.setup.Stores;
import dev.agentresilience.task.definition.TaskCatalog;
import java.util.List;
import org.springframework.boot.health.contributor.Health;
import org.springframework.boot.health.contributor.HealthIndicator;
import org.springframework.boot.health.contributor.Status;

/** Reports from what is already known, so that it never waits on the store. */
public final class ResilienceHealthIndicator implements HealthIndicator {
  /** Boot's aggregator passes over a status that it does not know, so the application stays up. */
  private static final Status DEGRADED = new Status("DEGRADED");

  private final Engine engine;
  private final Stores stores;
  private final Quotas quotas;
  private final Effects effects;
  private final TaskCatalog tasks;

  public ResilienceHealthIndicator(
      Engine engine, Stores stores, Quotas quotas, Effects effects, TaskCatalog tasks) {
    this.engine = engine;
    this.stores = stores;
    this.quotas = quotas;
    this.effects = effects;
    this.tasks = tasks;
  }

  @Override
  public Health health() {
    StoreStatus store = stores.status();
    List<String> open =
        engine.domains().stream()
            .filter(domain -> domain.breaker().isOpen() || domain.scopes().mostBreakersAreOpen())
            .map(Domain::name)
            .toList();
    int unknown = effects.hasTools() ? effects.unknownCount().get() : 0;
    boolean sharingLost = quotas.sharingLost();
    List<String> missingKeys = stores.missingKeys();

    Health.Builder health = new Health.Builder();
    if ((engine.needsStore() || !tasks.isEmpty()) && !store.reachable()) {
      health.down();
    } else {
      health.status(
          !open.isEmpty() || unknown > 0 || sharingLost || !missingKeys.isEmpty()
              ? DEGRADED
              : Status.UP);
    }
    health
        .withDetail("store", stores.typeName())
        .withDetail("openBreakers", open)
        .withDetail("unknownOutcomes", unknown)
        .withDetail("quotasShared", stores.redis() != null && !sharingLost);
    if (!missingKeys.isEmpty()) {
      health.withDetail("missingEncryptionKeys", missingKeys);
    }
    if (store.problem() != null) {
      health.withDetail("storeProblem", store.problem());
    }
    if (store.evictionWarning() != null) {
      health.withDetail("evictionWarning", store.evictionWarning());
    }
    return health.build();
  }
}
