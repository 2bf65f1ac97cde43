package dev.agentresilience.sample.world;

import dev.agentresilience.sample.agent.ServiceUrls;
import java.io.IOException;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Configuration;

/** Starts the services and points the agent at them. */
@Configuration(proxyBeanMethods = false)
class WorldConfiguration {
  @Bean
  World world() throws IOException {
    return new World();
  }

  @Bean
  ServiceUrls serviceUrls(World world) {
    return new ServiceUrls(world.catalog().url(), world.stock().url(), world.orders().url());
  }
}
