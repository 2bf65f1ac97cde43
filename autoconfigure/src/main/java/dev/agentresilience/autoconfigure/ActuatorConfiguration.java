package dev.agentresilience.autoconfigure;

import dev.agentresilience.actuate.ConsoleRoutes;
import dev.agentresilience.actuate.DomainHistory;
import dev.agentresilience.actuate.InboxRoutes;
import dev.agentresilience.actuate.ResilienceEndpoint;
import dev.agentresilience.actuate.ResilienceHealthIndicator;
import dev.agentresilience.actuate.RunRoutes;
import dev.agentresilience.actuate.SecretValues;
import dev.agentresilience.actuate.SpendingRoutes;
import dev.agentresilience.approval.ApprovalService;
import dev.agentresilience.effect.Effects;
import dev.agentresilience.engine.Engine;
import dev.agentresilience.envelope.Envelopes;
import dev.agentresilience.envelope.TaskLayers;
import dev.agentresilience.http.CsrfHeader;
import dev.agentresilience.http.ReactiveCsrfHeader;
import dev.agentresilience.journal.Journals;
import dev.agentresilience.quota.Quotas;
import dev.agentresilience.settings.ResilienceSettings;
import dev.agentresilience.spend.SpendGuard;
import dev.agentresilience.store.Visibility;
import dev.agentresilience.store.setup.Stores;
import dev.agentresilience.task.Scheduler;
import dev.agentresilience.task.StoredTasks;
import dev.agentresilience.task.definition.TaskCatalog;
import dev.agentresilience.time.Timekeeper;
import dev.agentresilience.tool.ToolCatalog;
import java.util.Map;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.springframework.beans.factory.ObjectProvider;
import org.springframework.boot.actuate.autoconfigure.endpoint.condition.ConditionalOnAvailableEndpoint;
import org.springframework.boot.actuate.endpoint.Access;
import org.springframework.boot.actuate.endpoint.EndpointAccessResolver;
import org.springframework.boot.actuate.endpoint.EndpointId;
import org.springframework.boot.actuate.endpoint.web.PathMappedEndpoints;
import org.springframework.boot.autoconfigure.condition.ConditionalOnClass;
import org.springframework.boot.autoconfigure.condition.ConditionalOnWebApplication;
import org.springframework.boot.health.autoconfigure.contributor.ConditionalOnEnabledHealthIndicator;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Configuration;
import org.springframework.util.ClassUtils;

/** Health and the endpoint, each where its module is present. */
@Configuration(proxyBeanMethods = false)
class ActuatorConfiguration {

  @Configuration(proxyBeanMethods = false)
  @ConditionalOnClass(name = "org.springframework.boot.health.contributor.HealthIndicator")
  static class HealthConfiguration {
    @Bean
    @ConditionalOnEnabledHealthIndicator("agentresilience")
    ResilienceHealthIndicator agentResilienceHealthIndicator(
        Engine engine, Stores stores, Quotas quotas, Effects effects, TaskCatalog tasks) {
      return new ResilienceHealthIndicator(engine, stores, quotas, effects, tasks);
    }
  }

  @Configuration(proxyBeanMethods = false)
  @ConditionalOnClass(
      name =
          "org.springframework.boot.actuate.autoconfigure.endpoint.condition.ConditionalOnAvailableEndpoint")
  static class EndpointConfiguration {
    private static final boolean HAS_WEB =
        ClassUtils.isPresent(
            "org.springframework.web.context.request.RequestContextHolder",
            EndpointConfiguration.class.getClassLoader());

    @Bean
    @ConditionalOnAvailableEndpoint
    ResilienceEndpoint agentResilienceEndpoint(
        Engine engine,
        ToolCatalog catalog,
        Stores stores,
        ResilienceSettings settings,
        Effects effects,
        TaskCatalog taskCatalog,
        Scheduler scheduler,
        ApprovalService approvals,
        DomainHistory history,
        Journals journals,
        SpendGuard spend,
        ObjectProvider<EndpointAccessResolver> access) {
      engine.recentRuns().startRecording();
      boolean writable =
          access.stream()
              .anyMatch(
                  resolver ->
                      resolver.accessFor(EndpointId.of(ResilienceEndpoint.ID), Access.READ_ONLY)
                          == Access.UNRESTRICTED);
      StoredTasks tasks = scheduler.agentTasks(Visibility.ALL);
      return new ResilienceEndpoint(
          engine,
          () -> TaskLayers.around(Envelopes.of(engine, catalog), taskCatalog.tasks()),
          stores,
          new InboxRoutes(
              effects.outcomes(settings.defaults().effects().retention(), Visibility.ALL),
              approvals.approvals(Visibility.ALL),
              tasks,
              effects),
          new ConsoleRoutes(
              engine, taskCatalog, history, writable, EndpointConfiguration::csrfHeader),
          new RunRoutes(
              tasks.search(), journals.runs(Visibility.ALL), approvals.approvals(Visibility.ALL)),
          new SpendingRoutes(spend.spending(), settings.spend()));
    }

    private static @Nullable Map<String, String> csrfHeader() {
      return HAS_WEB ? CsrfHeader.ofCurrentRequest() : null;
    }

    @Bean
    @ConditionalOnAvailableEndpoint(ResilienceEndpoint.class)
    DomainHistory agentResilienceDomainHistory(
        Engine engine, Timekeeper time, ResilienceSettings settings) {
      DomainHistory history = new DomainHistory(engine, time);
      if (settings.schedulerEnabled()) {
        history.startSampling();
      }
      return history;
    }

    @Bean
    SecretValues agentResilienceSecretValues(ResilienceSettings settings) {
      return new SecretValues(
          Stream.concat(
                  settings.alerts().secrets().stream(), settings.store().encryptionKeys().stream())
              .toList());
    }

    @Configuration(proxyBeanMethods = false)
    @ConditionalOnWebApplication(type = ConditionalOnWebApplication.Type.REACTIVE)
    @ConditionalOnAvailableEndpoint(ResilienceEndpoint.class)
    static class ReactiveConsoleConfiguration {
      @Bean
      ReactiveCsrfHeader agentResilienceCsrfHeader(PathMappedEndpoints paths) {
        return new ReactiveCsrfHeader(
            paths.getPath(EndpointId.of(ResilienceEndpoint.ID)) + "/live");
      }
    }
  }
}
