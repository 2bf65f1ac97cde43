package dev.agentresilience.autoconfigure;

import dev.agentresilience.failure.SingleTryClients;
import dev.agentresilience.http.tracking.ApacheConnectorTracking;
import dev.agentresilience.http.tracking.ApacheRetryDisabler;
import dev.agentresilience.http.tracking.RestClientTracking;
import dev.agentresilience.http.tracking.RestTemplateTracking;
import dev.agentresilience.http.tracking.WebClientTracking;
import java.util.List;
import org.springframework.beans.factory.BeanFactory;
import org.springframework.boot.autoconfigure.AutoConfiguration;
import org.springframework.boot.autoconfigure.AutoConfigurationPackages;
import org.springframework.boot.autoconfigure.condition.ConditionalOnClass;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Conditional;
import org.springframework.context.annotation.Configuration;

/** Tracks the requests of the application's HTTP clients. */
@AutoConfiguration
@Conditional(OnEnabledCondition.On.class)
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
    static RestClientTracking agentResilienceRestClientTracking() {
      return new RestClientTracking();
    }
  }

  @Configuration(proxyBeanMethods = false)
  @ConditionalOnClass(name = "org.springframework.boot.restclient.RestTemplateCustomizer")
  static class RestTemplates {
    @Bean
    RestTemplateTracking agentResilienceRestTemplateTracking() {
      return new RestTemplateTracking();
    }
  }

  @Configuration(proxyBeanMethods = false)
  @ConditionalOnClass(name = "org.springframework.boot.webclient.WebClientCustomizer")
  static class WebClients {
    @Bean
    static WebClientTracking agentResilienceWebClientTracking() {
      return new WebClientTracking();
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
    static ApacheRetryDisabler agentResilienceApacheRetryDisabler() {
      return new ApacheRetryDisabler();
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
    ApacheConnectorTracking agentResilienceApacheConnectorTracking() {
      return new ApacheConnectorTracking();
    }
  }
}
