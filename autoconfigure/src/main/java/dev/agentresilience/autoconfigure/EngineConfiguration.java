package dev.agentresilience.autoconfigure;

import dev.agentresilience.AgentResilience;
import dev.agentresilience.Outcomes;
import dev.agentresilience.Runs;
import dev.agentresilience.approval.ApprovalService;
import dev.agentresilience.autoconfigure.store.StoreConfiguration;
import dev.agentresilience.autoconfigure.store.StoreSelection;
import dev.agentresilience.domain.PolicyRegistry;
import dev.agentresilience.effect.Effects;
import dev.agentresilience.effect.ResultCodec;
import dev.agentresilience.effect.UnknownOutcomeCount;
import dev.agentresilience.engine.Engine;
import dev.agentresilience.failure.FailureRules;
import dev.agentresilience.journal.Journals;
import dev.agentresilience.quota.Quotas;
import dev.agentresilience.settings.ResilienceSettings;
import dev.agentresilience.spend.SpendGuard;
import dev.agentresilience.store.StoreSettings;
import dev.agentresilience.store.setup.Stores;
import dev.agentresilience.task.definition.TaskCatalog;
import dev.agentresilience.time.SystemTimekeeper;
import dev.agentresilience.time.Timekeeper;
import dev.agentresilience.tool.ToolCatalog;
import dev.agentresilience.tool.listed.ModelTools;
import io.micrometer.core.instrument.Gauge;
import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.composite.CompositeMeterRegistry;
import org.springframework.beans.factory.ObjectProvider;
import org.springframework.beans.factory.config.ConfigurableListableBeanFactory;
import org.springframework.boot.autoconfigure.condition.ConditionalOnMissingBean;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Conditional;
import org.springframework.context.annotation.Configuration;
import org.springframework.context.annotation.Import;
import org.springframework.core.env.Environment;

/** The engine and its policies. */
@Configuration(proxyBeanMethods = false)
@Conditional(OnEnabledCondition.On.class)
@Import({
  FailureConfiguration.class,
  StoreConfiguration.class,
  AlertConfiguration.class,
  ApprovalConfiguration.class,
  SpendConfiguration.class,
  DiagnosisConfiguration.class,
  ToolConfiguration.class,
  ModelConfiguration.class,
  TaskConfiguration.class,
  ModelToolsConfiguration.class,
  ActuatorConfiguration.class
})
class EngineConfiguration {

  @Bean
  ResilienceSettings agentResilienceSettings(Environment environment) {
    return ResilienceSettings.read(environment);
  }

  @Bean
  @ConditionalOnMissingBean(Timekeeper.class)
  SystemTimekeeper agentResilienceTimekeeper() {
    return new SystemTimekeeper();
  }

  @Bean
  PolicyRegistry agentResiliencePolicies(
      Timekeeper time, ObjectProvider<MeterRegistry> meters, Stores stores) {
    return new PolicyRegistry(time, time::jitter, orNone(meters), stores.records());
  }

  @Bean
  Quotas agentResilienceQuotas(
      Timekeeper time, ObjectProvider<MeterRegistry> meters, Stores stores) {
    return stores.type() == StoreSettings.StoreType.JDBC && stores.redis() == null
        ? Quotas.dividedOn(stores.records(), time, time::jitter, orNone(meters))
        : new Quotas(time, time::jitter, orNone(meters), stores.redis());
  }

  @Bean
  Effects agentResilienceEffects(
      ResilienceSettings settings,
      PolicyRegistry policies,
      ResultCodec codec,
      Timekeeper time,
      ObjectProvider<MeterRegistry> meters) {
    Effects effects =
        new Effects(
            policies.pauses().recordsOnceRead(),
            codec,
            time,
            settings.store().keyPrefix(),
            settings.store().timeout());
    Gauge.builder(
            "agent.outcomes.unknown", effects, all -> all.hasTools() ? all.unknownCount().get() : 0)
        .description("Effects whose outcome is unknown, counted up to " + UnknownOutcomeCount.MOST)
        .register(orNone(meters));
    return effects;
  }

  @Bean
  Journals agentResilienceJournals(
      ResilienceSettings settings, PolicyRegistry policies, Effects effects, Timekeeper time) {
    return new Journals(
        policies.pauses().recordsOnceRead(),
        settings.run().journalLimits(),
        effects.values(),
        time);
  }

  @Bean
  Runs agentResilienceRuns(Engine engine) {
    return engine.journals().runs(engine.callersVisibility());
  }

  @Bean
  Engine agentResilienceEngine(
      ResilienceSettings settings,
      Timekeeper time,
      FailureRules rules,
      PolicyRegistry policies,
      Quotas quotas,
      Effects effects,
      ApprovalService approvals,
      Journals journals,
      SpendGuard spend,
      ObjectProvider<MeterRegistry> meters,
      ApplicationExtensions extensions,
      ConfigurableListableBeanFactory beans) {
    Engine engine =
        new Engine(
            new Engine.Parts(
                time,
                rules,
                extensions.resultClassifiers(),
                policies,
                quotas,
                effects,
                approvals,
                journals,
                spend,
                settings.run(),
                orNone(meters),
                TracingDetector.find(beans),
                extensions.scope()));
    settings.domains().forEach(engine::define);
    return engine;
  }

  @Bean
  AgentResilience agentResilience(Engine engine) {
    return engine.agentResilience();
  }

  @Bean
  Outcomes agentResilienceOutcomes(Effects effects, ResilienceSettings settings, Engine engine) {
    return effects.outcomes(settings.defaults().effects().retention(), engine.callersVisibility());
  }

  @Bean
  EngineLifecycle agentResilienceEngineLifecycle(
      ResilienceSettings settings,
      Engine engine,
      ToolCatalog catalog,
      ModelTools modelTools,
      TaskCatalog tasks,
      StoreSelection selection,
      Stores stores,
      ConfigurableListableBeanFactory beans) {
    return new EngineLifecycle(
        settings, engine, catalog, modelTools, tasks, selection, stores, beans);
  }

  @Bean
  PhasedLifecycle agentResilienceCallLifecycle(EngineLifecycle engine) {
    return new PhasedLifecycle(PhasedLifecycle.Part.CALLS, engine::start, engine::stop);
  }

  /** A composite with no members records nothing. */
  static MeterRegistry orNone(ObjectProvider<MeterRegistry> meters) {
    return meters.getIfUnique(CompositeMeterRegistry::new);
  }
}
