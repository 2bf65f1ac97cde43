package dev.agentresilience.sample.world;

import dev.agentresilience.sample.agent.ServiceUrls;
import java.io.IOException;
import java.util.Map;
import org.springframework.beans.factory.config.BeanFactoryPostProcessor;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Configuration;
import org.springframework.core.env.ConfigurableEnvironment;
import org.springframework.core.env.Environment;
import org.springframework.core.env.MapPropertySource;
import org.springframework.util.Assert;
import org.springframework.util.StringUtils;

/** Starts the services and points the agent at them. */
@Configuration(proxyBeanMethods = false)
class WorldConfiguration {
  @Bean
  static World world() throws IOException {
    return new World();
  }

  /** Gives {@code application.yml} the providers' ports, before Spring AI binds its properties. */
  @Bean
  static BeanFactoryPostProcessor providerUrls(ConfigurableEnvironment environment) {
    return beans -> {
      requireKey(environment, "anthropic", "ANTHROPIC_API_KEY");
      requireKey(environment, "openai", "OPENAI_API_KEY");
      World world = beans.getBean(World.class);
      Map<String, Object> urls =
          Map.of(
              "world.anthropic", world.anthropic().url().toString(),
              "world.openai", world.openAi().url().toString());
      environment.getPropertySources().addLast(new MapPropertySource("world", urls));
    };
  }

  private static void requireKey(Environment environment, String provider, String variable) {
    Assert.state(
        StringUtils.hasText(environment.getProperty("spring.ai." + provider + ".api-key")),
        "The profile " + provider + " needs a key in the environment variable " + variable);
  }

  @Bean
  ServiceUrls serviceUrls(World world) {
    return new ServiceUrls(
        world.catalog().url(), world.stock().url(), world.orders().url(), world.reports().url());
  }
}
