package dev.agentresilience.autoconfigure;

import dev.agentresilience.Spending;
import dev.agentresilience.alert.Alerts;
import dev.agentresilience.approval.ApprovalService;
import dev.agentresilience.journal.Journals;
import dev.agentresilience.settings.ResilienceSettings;
import dev.agentresilience.spend.SpendGuard;
import dev.agentresilience.spend.SpendLimit;
import dev.agentresilience.store.setup.Stores;
import dev.agentresilience.time.Timekeeper;
import io.micrometer.core.instrument.MeterRegistry;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.springframework.beans.factory.ObjectProvider;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Configuration;

/** Prices and limits on money. */
@Configuration(proxyBeanMethods = false)
class SpendConfiguration {

  @Bean
  SpendGuard agentResilienceSpendGuard(
      ResilienceSettings settings,
      ApplicationExtensions extensions,
      Stores stores,
      ApprovalService approvals,
      Journals journals,
      Alerts alerts,
      ObjectProvider<MeterRegistry> meters,
      Timekeeper time) {
    Map<String, List<SpendLimit>> plans = new HashMap<>();
    settings.plans().forEach((name, plan) -> plans.put(name, plan.spend()));
    SpendGuard guard =
        new SpendGuard(
            new SpendGuard.Parts(
                settings.prices(),
                settings.spend(),
                plans,
                settings.run().maxCost(),
                extensions.scope(),
                stores.records(),
                approvals,
                alerts,
                EngineConfiguration.orNone(meters),
                time));
    journals.readTotalsWith(guard::read);
    return guard;
  }

  @Bean
  Spending agentResilienceSpending(SpendGuard guard) {
    return guard.spending();
  }
}
