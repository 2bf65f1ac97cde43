package dev.agentresilience.autoconfigure;

import dev.agentresilience.AgentTasks;
import dev.agentresilience.Approvals;
import dev.agentresilience.Outcomes;
import dev.agentresilience.actuate.ApprovalRoutes;
import dev.agentresilience.actuate.ResilienceEndpoint;
import dev.agentresilience.actuate.ResilienceHealthIndicator;
import dev.agentresilience.actuate.SecretValues;
import dev.agentresilience.actuate.TaskRoutes;
import dev.agentresilience.call.Engine;
import dev.agentresilience.effect.Effects;
import dev.agentresilience.envelope.Envelopes;
import dev.agentresilience.envelope.TaskLayers;
import dev.agentresilience.quota.Quotas;
import dev.agentresilience.store.Stores;
import dev.agentresilience.task.TaskCatalog;
import dev.agentresilience.tool.ToolCatalog;
import org.springframework.boot.actuate.autoconfigure.endpoint.condition.ConditionalOnAvailableEndpoint;
import org.springframework.boot.autoconfigure.condition.ConditionalOnClass;
import org.springframework.boot.health.autoconfigure.contributor.ConditionalOnEnabledHealthIndicator;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Configuration;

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
    @Bean
    @ConditionalOnAvailableEndpoint
    ResilienceEndpoint agentResilienceEndpoint(
        Engine engine,
        ToolCatalog catalog,
        Stores stores,
        Outcomes outcomes,
        TaskCatalog taskCatalog,
        AgentTasks tasks,
        Approvals approvals) {
      return new ResilienceEndpoint(
          engine,
          () -> TaskLayers.around(Envelopes.of(engine, catalog), taskCatalog.tasks()),
          stores,
          outcomes,
          new TaskRoutes(tasks),
          new ApprovalRoutes(approvals));
    }

    @Bean
    SecretValues agentResilienceSecretValues(ResilienceSettings settings) {
      return new SecretValues(settings.alerts().secrets());
    }
  }
}
