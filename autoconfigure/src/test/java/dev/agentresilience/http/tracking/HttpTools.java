package dev.agentresilience.http.tracking;

import dev.agentresilience.AgentTool;
import dev.agentresilience.Effect;
import dev.agentresilience.Reconciliation;
import dev.agentresilience.autoconfigure.AgentResilienceHttpAutoConfiguration;
import java.util.concurrent.Callable;
import java.util.function.Supplier;
import org.springframework.boot.autoconfigure.ImportAutoConfiguration;
import org.springframework.boot.http.client.autoconfigure.HttpClientAutoConfiguration;
import org.springframework.boot.http.client.autoconfigure.imperative.ImperativeHttpClientAutoConfiguration;
import org.springframework.boot.http.client.autoconfigure.reactive.ReactiveHttpClientAutoConfiguration;
import org.springframework.boot.restclient.autoconfigure.RestClientAutoConfiguration;
import org.springframework.boot.webclient.autoconfigure.WebClientAutoConfiguration;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Configuration;
import org.springframework.http.client.ReactorResourceFactory;
import reactor.core.publisher.Mono;

/** Tools of each effect whose bodies the test passes in. */
class HttpTools {
  /** Boot's client builders, and the wire count on them. */
  @Configuration(proxyBeanMethods = false)
  @SuppressWarnings({"deprecation", "removal"})
  @ImportAutoConfiguration({
    AgentResilienceHttpAutoConfiguration.class,
    HttpClientAutoConfiguration.class,
    ImperativeHttpClientAutoConfiguration.class,
    ReactiveHttpClientAutoConfiguration.class,
    RestClientAutoConfiguration.class,
    org.springframework.boot.restclient.autoconfigure.RestTemplateAutoConfiguration.class,
    WebClientAutoConfiguration.class
  })
  static class Clients {
    /** Netty takes two seconds to stop its threads, and can hang if it is given less. */
    @Bean
    ReactorResourceFactory sharedNettyThreads() {
      return new ReactorResourceFactory() {
        @Override
        public void stop() {
          // They are daemons, and serve the next application.
        }
      };
    }
  }

  @AgentTool(domain = "service", effect = Effect.NONE)
  public String read(Callable<String> body) throws Exception {
    return body.call();
  }

  @AgentTool(domain = "service", effect = Effect.ONCE, key = "#id", ignoreArguments = "body")
  public String once(String id, Callable<String> body) throws Exception {
    return body.call();
  }

  @AgentTool(domain = "service", effect = Effect.ONCE, key = "#id", ignoreArguments = "body")
  public Mono<String> onceLater(String id, Supplier<Mono<String>> body) {
    return body.get();
  }

  @AgentTool(
      domain = "service",
      effect = Effect.KEYED,
      key = "#id",
      ignoreArguments = {"body", "lookUp"},
      reconcile = "find")
  public String keyed(String id, Callable<String> body, Callable<String> lookUp) throws Exception {
    return body.call();
  }

  Reconciliation<String> find(String id, Callable<String> body, Callable<String> lookUp)
      throws Exception {
    lookUp.call();
    return Reconciliation.applied("found");
  }
}
