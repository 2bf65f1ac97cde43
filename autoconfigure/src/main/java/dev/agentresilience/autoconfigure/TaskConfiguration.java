package dev.agentresilience.autoconfigure;

import dev.agentresilience.AgentTasks;
import dev.agentresilience.agent.TaskContexts;
import dev.agentresilience.alert.Alerts;
import dev.agentresilience.approval.ApprovalService;
import dev.agentresilience.engine.Engine;
import dev.agentresilience.failure.FailureRules;
import dev.agentresilience.settings.ResilienceSettings;
import dev.agentresilience.store.StoreSettings.StoreType;
import dev.agentresilience.store.setup.Stores;
import dev.agentresilience.task.Scheduler;
import dev.agentresilience.task.definition.Diagnostician;
import dev.agentresilience.task.definition.TaskCatalog;
import dev.agentresilience.time.Timekeeper;
import io.micrometer.core.instrument.MeterRegistry;
import org.springframework.beans.factory.ObjectProvider;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Configuration;

/** The tasks, and the scheduler that runs them. */
@Configuration(proxyBeanMethods = false)
class TaskConfiguration {

  @Bean
  TaskCatalog agentResilienceTaskCatalog(Engine engine, ResilienceSettings settings) {
    return new TaskCatalog(engine, settings.scheduler());
  }

  @Bean
  Scheduler agentResilienceScheduler(
      ResilienceSettings settings,
      TaskCatalog catalog,
      Engine engine,
      Stores stores,
      FailureRules rules,
      Alerts alerts,
      ApprovalService approvals,
      ObjectProvider<Diagnostician> diagnostician,
      ObjectProvider<MeterRegistry> meters,
      Timekeeper time) {
    Scheduler scheduler =
        new Scheduler(
            new Scheduler.Parts(
                settings.scheduler(),
                catalog,
                engine.pauses().recordsOnceRead(),
                stores::recordsInCallersTransaction,
                stores.type() != StoreType.MEMORY,
                engine.hasTenants(),
                new TaskContexts(engine),
                engine.journals(),
                rules,
                alerts,
                approvals,
                diagnostician::getIfAvailable,
                EngineConfiguration.orNone(meters),
                time,
                time::jitter));
    approvals.onDecision(scheduler.decisionListener());
    return scheduler;
  }

  @Bean
  AgentTasks agentResilienceTasks(Scheduler scheduler, Engine engine) {
    return scheduler.agentTasks(engine.callersVisibility());
  }

  @Bean
  PhasedLifecycle agentResilienceTaskLifecycle(ResilienceSettings settings, Scheduler scheduler) {
    return new PhasedLifecycle(
        PhasedLifecycle.Part.TASKS,
        settings.schedulerEnabled() ? scheduler::start : () -> {},
        () -> scheduler.stop(settings.shutdownGrace()));
  }
}
