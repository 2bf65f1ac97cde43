package dev.agentresilience.autoconfigure;

import dev.agentresilience.autoconfigure.store.StoreSelection;
import dev.agentresilience.engine.Engine;
import dev.agentresilience.envelope.Envelope;
import dev.agentresilience.envelope.Envelopes;
import dev.agentresilience.envelope.TaskLayers;
import dev.agentresilience.settings.ResilienceSettings;
import dev.agentresilience.store.StoreSettings;
import dev.agentresilience.store.redis.RedisScripts;
import dev.agentresilience.store.setup.Stores;
import dev.agentresilience.task.definition.TaskCatalog;
import dev.agentresilience.tool.BeanClasses;
import dev.agentresilience.tool.Mistake;
import dev.agentresilience.tool.MistakesException;
import dev.agentresilience.tool.ToolCatalog;
import dev.agentresilience.tool.bytecode.BytecodeCheck;
import dev.agentresilience.tool.listed.ModelTools;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.apache.commons.logging.Log;
import org.apache.commons.logging.LogFactory;
import org.springframework.beans.factory.SmartInitializingSingleton;
import org.springframework.beans.factory.config.ConfigurableListableBeanFactory;

/** Checks the application once its beans exist, and drains its calls before they are destroyed. */
record EngineLifecycle(
    ResilienceSettings settings,
    Engine engine,
    ToolCatalog catalog,
    ModelTools modelTools,
    TaskCatalog tasks,
    StoreSelection selection,
    Stores stores,
    ConfigurableListableBeanFactory beans)
    implements SmartInitializingSingleton, AutoCloseable {
  private static final Log log = LogFactory.getLog(EngineLifecycle.class);

  @Override
  public void afterSingletonsInstantiated() {
    Map<String, Class<?>> classes = BeanClasses.of(beans);
    List<Mistake> mistakes = new ArrayList<>(catalog.scan(beans, classes));
    mistakes.addAll(modelTools.mistakes());
    mistakes.addAll(tasks.scan(beans, classes));
    mistakes.addAll(BytecodeCheck.mistakes(beans, classes.values(), modelTools, !tasks.isEmpty()));
    Envelope envelope = TaskLayers.around(Envelopes.of(engine, catalog), tasks.tasks());
    Long maxCalls = settings.envelopeMaxCalls();
    if (maxCalls != null) {
      mistakes.addAll(envelope.over(maxCalls));
    }
    if (keepsRecords()) {
      mistakes.addAll(selection.mistakesForRecords());
    }
    mistakes.addAll(scopesWithoutTenants());
    if (!mistakes.isEmpty()) {
      throw new MistakesException(mistakes);
    }
    if (log.isInfoEnabled() && !envelope.domains().isEmpty()) {
      log.info("The most that one call can send:" + System.lineSeparator() + envelope.table());
    }
  }

  private boolean keepsRecords() {
    return engine.needsStore() || !tasks.isEmpty();
  }

  void start() {
    engine.shutdown().reopen();
    stores.applicationStopped(false);
    RedisScripts redis = stores.redis();
    if (redis != null) {
      // A first connection can take longer than store.timeout.
      redis.warmUp();
    }
    if (keepsRecords()) {
      selection.watchRecords();
    } else if (stores.type() == StoreSettings.StoreType.JDBC && !settings.prices().isEmpty()) {
      // So that the totals of past periods are removed.
      stores.watch();
    }
    if (engine.effects().hasTools() && settings.schedulerEnabled()) {
      engine.effects().unknownCount().startPolling();
    }
    if (stores.type() != StoreSettings.StoreType.MEMORY) {
      if (!keepsRecords()) {
        engine.pauses().pollSlowly();
      }
      engine.pauses().start(settings.schedulerEnabled());
    }
  }

  void stop() {
    engine.shutdown().drain(settings.shutdownGrace());
    engine.pauses().stop();
    stores.applicationStopped(true);
  }

  @Override
  public void close() {
    engine.effects().unknownCount().stop();
  }

  /** Such limits would silently hold for nobody. */
  private List<Mistake> scopesWithoutTenants() {
    return engine.domains().stream()
        .filter(domain -> domain.scopes().isUsed() && !engine.hasTenants())
        .map(
            domain ->
                new Mistake(
                    "agent.resilience.domains." + domain.name(),
                    "It has limits or credentials for each tenant, but nothing names a call's tenant.",
                    "Define an AgentScope bean, or remove per-scope, credentials and its keys under plans."))
        .toList();
  }
}
