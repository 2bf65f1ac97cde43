package dev.agentresilience.autoconfigure;

import dev.agentresilience.failure.SingleTryClients;
import dev.agentresilience.http.tracking.ApacheConnectorWiring;
import dev.agentresilience.http.tracking.ApacheRetrySwitch;
import dev.agentresilience.http.tracking.RestClientWiring;
import dev.agentresilience.http.tracking.RestTemplateWiring;
import dev.agentresilience.http.tracking.WebClientWiring;
import java.util.List;
import org.springframework.beans.factory.BeanFactory;
import org.springframework.boot.autoconfigure.AutoConfiguration;
import org.springframework.boot.autoconfigure.AutoConfigurationPackages;
import org.springframework.boot.autoconfigure.condition.ConditionalOnClass;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Conditional;
import org.springframework.context.annotation.Configuration;

/** The wire count on the HTTP client builders that the application has. */
@AutoConfiguration
@Conditional(Switch.On.class)
public final class AgentResilienceHttpAutoConfiguration {

  /** Without it, the application's own exception around a refusal would pass for an SDK's. */
  @Bean
  SingleTryClients agentResilienceSingleTryClients(BeanFactory beans) {
    return new SingleTryClients(
        AutoConfigurationPackages.has(beans) ? AutoConfigurationPackages.get(beans) : List.of());
  }

  @Configuration(proxyBeanMethods = false)
  @ConditionalOnClass(name = "org.springframework.boot.restclient.RestClientCustomizer")
  static class RestClients {
    @Bean
    static RestClientWiring agentResilienceRestClientWiring() {
      return new RestClientWiring();
    }
  }

  @Configuration(proxyBeanMethods = false)
  @ConditionalOnClass(name = "org.springframework.boot.restclient.RestTemplateCustomizer")
  static class RestTemplates {
    @Bean
    RestTemplateWiring agentResilienceRestTemplateWiring() {
      return new RestTemplateWiring();
    }
  }

  @Configuration(proxyBeanMethods = false)
  @ConditionalOnClass(name = "org.springframework.boot.webclient.WebClientCustomizer")
  static class WebClients {
    @Bean
    static WebClientWiring agentResilienceWebClientWiring() {
      return new WebClientWiring();
    }
  }

  @Configuration(proxyBeanMethods = false)
  @ConditionalOnClass(
      name = {
        "org.springframework.boot.restclient.RestClientCustomizer",
        "org.apache.hc.client5.http.impl.classic.HttpClients"
      })
  static class ApacheClients {
    @Bean
    static ApacheRetrySwitch agentResilienceApacheRetrySwitch() {
      return new ApacheRetrySwitch();
    }
  }

  @Configuration(proxyBeanMethods = false)
  @ConditionalOnClass(
      name = {
        "org.springframework.boot.webclient.WebClientCustomizer",
        "org.apache.hc.client5.http.impl.async.HttpAsyncClients",
        "org.apache.hc.core5.reactive.ReactiveResponseConsumer"
      })
  static class ApacheConnectors {
    @Bean
    ApacheConnectorWiring agentResilienceApacheConnectorWiring() {
      return new ApacheConnectorWiring();
    }
  }
}
