package dev.agentresilience.autoconfigure.store;

import dev.agentresilience.settings.ResilienceSettings;
import dev.agentresilience.store.setup.Stores;
import dev.agentresilience.time.Timekeeper;
import org.springframework.context.ApplicationContext;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Configuration;

/**
 * Chooses the store. It defines no connection factory or data source, which are the application's.
 */
@Configuration(proxyBeanMethods = false)
public class StoreConfiguration {

  @Bean
  StoreSelection agentResilienceStoreSelection(
      ResilienceSettings settings, Timekeeper time, ApplicationContext context) {
    return new StoreSelection(settings.store(), time, context);
  }

  @Bean
  Stores agentResilienceStores(StoreSelection selection) {
    return selection.stores();
  }
}
