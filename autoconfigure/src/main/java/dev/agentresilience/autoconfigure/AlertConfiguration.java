package dev.agentresilience.autoconfigure;

import dev.agentresilience.AlertCause;
import dev.agentresilience.alert.Alerts;
import dev.agentresilience.alert.Backlog;
import dev.agentresilience.context.ThreadPools;
import dev.agentresilience.domain.PolicyRegistry;
import dev.agentresilience.effect.Effects;
import dev.agentresilience.effect.UnknownEffects;
import dev.agentresilience.engine.Engine;
import dev.agentresilience.settings.ResilienceSettings;
import dev.agentresilience.store.setup.Stores;
import dev.agentresilience.time.Timekeeper;
import io.micrometer.core.instrument.MeterRegistry;
import java.time.Duration;
import java.util.Collections;
import java.util.List;
import java.util.Objects;
import org.springframework.beans.factory.ObjectProvider;
import org.springframework.context.ApplicationContext;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Configuration;

/** Alerts, their sources and their channels. */
@Configuration(proxyBeanMethods = false)
class AlertConfiguration {

  private static final Duration MAX_SHUTDOWN_WAIT = Duration.ofSeconds(5);

  @Bean
  Alerts agentResilienceAlerts(
      ResilienceSettings settings,
      Stores stores,
      Timekeeper time,
      ObjectProvider<MeterRegistry> meters) {
    return new Alerts(
        new Alerts.Parts(
            Objects.requireNonNullElse(settings.store().keyPrefix(), "application"),
            stores.records(),
            stores.typeName(),
            time,
            EngineConfiguration.orNone(meters),
            ThreadPools.onDemand("agent-alerts-")));
  }

  @Bean
  AlertRoutes agentResilienceAlertRoutes(
      ResilienceSettings settings, ApplicationContext context, Timekeeper time) {
    return new AlertRoutes(settings.alerts(), context, time);
  }

  @Bean
  PhasedLifecycle agentResilienceAlertLifecycle(
      ResilienceSettings settings,
      Alerts alerts,
      AlertRoutes routes,
      Engine engine,
      PolicyRegistry policies,
      Stores stores,
      Effects effects) {
    UnknownEffects unknown = new UnknownEffects(stores.records());
    AlertSources sources = new AlertSources(alerts);
    policies.onBreakerChange(sources::breakerChanged);
    alerts.sample(() -> engine.domains().forEach(sources::sampleQuota));
    alerts.watch(
        AlertCause.UNKNOWN_OUTCOME,
        () ->
            effects.hasTools()
                ? AlertSources.unknown(unknown)
                : new Backlog.Snapshot(List.of(), false));
    effects.unknownCount().onChange(() -> alerts.changed(AlertCause.UNKNOWN_OUTCOME));
    return new PhasedLifecycle(
        PhasedLifecycle.Part.ALERTS,
        () -> alerts.start(routes.routes(), settings.schedulerEnabled()),
        () -> alerts.stop(Collections.min(List.of(settings.shutdownGrace(), MAX_SHUTDOWN_WAIT))));
  }
}
