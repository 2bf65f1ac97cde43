package dev.agentresilience.tool;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.agentresilience.AgentRun;
import dev.agentresilience.AgentTool;
import dev.agentresilience.Effect;
import dev.agentresilience.ToolCall;
import dev.agentresilience.TransientToolException;
import dev.agentresilience.testing.App;
import dev.agentresilience.testing.Apps;
import dev.agentresilience.testing.Script;
import dev.agentresilience.testing.SkippingTime;
import dev.agentresilience.testing.Tools;
import io.github.resilience4j.circuitbreaker.CircuitBreakerRegistry;
import io.github.resilience4j.retry.RetryRegistry;
import io.github.resilience4j.retry.annotation.Retry;
import io.micrometer.core.instrument.MeterRegistry;
import java.io.IOException;
import java.lang.annotation.Retention;
import java.lang.annotation.RetentionPolicy;
import java.lang.reflect.Proxy;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.aop.support.AopUtils;
import org.springframework.beans.factory.InitializingBean;
import org.springframework.boot.WebApplicationType;
import org.springframework.boot.autoconfigure.EnableAutoConfiguration;
import org.springframework.boot.builder.SpringApplicationBuilder;
import org.springframework.context.ConfigurableApplicationContext;
import org.springframework.context.annotation.Configuration;
import org.springframework.context.annotation.Import;
import org.springframework.context.annotation.Scope;
import org.springframework.context.annotation.ScopedProxyMode;
import org.springframework.core.annotation.AliasFor;
import org.springframework.security.access.AccessDeniedException;
import org.springframework.security.access.prepost.PreAuthorize;
import org.springframework.security.authentication.TestingAuthenticationToken;
import org.springframework.security.config.annotation.method.configuration.EnableMethodSecurity;
import org.springframework.security.core.context.SecurityContextHolder;

class ProxyTest {
  @RegisterExtension final Apps apps = new Apps();

  private App app(Class<?>... beans) {
    return apps.of(beans).time(new SkippingTime()).domain("service");
  }

  /** Fails in its first attempt, so that a result shows that it is guarded. */
  private static int secondAttempt() {
    if (ToolCall.current().attempt() == 1) {
      throw new TransientToolException("first");
    }
    return ToolCall.current().attempt();
  }

  @Retention(RetentionPolicy.RUNTIME)
  @AgentTool(domain = "service", effect = Effect.NONE)
  @interface Reads {
    @AliasFor(annotation = AgentTool.class, attribute = "fallback")
    String[] orElse() default {};
  }

  interface Shop<T> {
    @AgentTool(domain = "service", effect = Effect.KEYED, key = "#orderId")
    T order(String orderId);

    int onTheClass();

    @Reads(orElse = "cached")
    int composed();
  }

  record Order(String id, int attempt) {}

  static class RealShop implements Shop<Order> {
    @Override
    public Order order(String renamed) {
      return new Order(renamed, secondAttempt());
    }

    @Override
    @AgentTool(domain = "service", effect = Effect.NONE)
    public int onTheClass() {
      return secondAttempt();
    }

    @Override
    public int composed() {
      throw new TransientToolException("down");
    }

    @SuppressWarnings("UnusedMethod")
    private int cached() {
      return 7;
    }
  }

  @ParameterizedTest
  @ValueSource(booleans = {true, false})
  void bothKindsOfProxyReadAnnotationsOnInterfacesClassesAndComposedOnes(boolean cglib) {
    App app = app(RealShop.class).properties("spring.aop.proxy-target-class=" + cglib).start();
    Shop<?> shop = app.get(Shop.class);

    assertThat(AopUtils.isCglibProxy(shop)).isEqualTo(cglib);
    assertThat(shop.order("o-1")).isEqualTo(new Order("o-1", 2));
    assertThat(shop.order("o-1")).isEqualTo(new Order("o-1", 2));
    assertThat(app.calls("replayed")).isEqualTo(1);
    assertThat(shop.onTheClass()).isEqualTo(2);
    assertThat(shop.composed()).isEqualTo(7);
  }

  interface Client {
    @AgentTool(domain = "service", effect = Effect.ONCE, key = "#id")
    int post(String id);
  }

  @Test
  void anInterfaceClientAndALambdaAreGuarded() {
    Client generated =
        (Client)
            Proxy.newProxyInstance(
                getClass().getClassLoader(),
                new Class<?>[] {Client.class},
                (proxy, method, arguments) ->
                    method.getName().equals("post")
                        ? (Object) ToolCall.current().attempt()
                        : method.invoke(this, arguments));
    for (Client client : List.of(generated, id -> ToolCall.current().attempt())) {
      App app = app().bean(Client.class, client).start();
      assertThat(app.get(Client.class).post("a") + app.get(Client.class).post("a")).isEqualTo(2);
      assertThat(app.calls("replayed")).isEqualTo(1);
    }
  }

  @Scope(value = "prototype", proxyMode = ScopedProxyMode.TARGET_CLASS)
  static class Scoped {
    @Reads
    public int read() {
      return secondAttempt();
    }
  }

  static class Early implements InitializingBean {
    final Scoped scoped;
    int read;

    Early(Scoped scoped) {
      this.scoped = scoped;
    }

    @Override
    public void afterPropertiesSet() {
      read = scoped.read();
    }
  }

  @Test
  void aScopedBeanIsGuardedAlsoWhileBeansAreCreatedAndWithoutBootsAop() {
    assertThat(
            app(Scoped.class, Early.class)
                .properties("spring.aop.auto=false")
                .start()
                .get(Early.class)
                .read)
        .isEqualTo(2);
  }

  @EnableMethodSecurity
  @Configuration(proxyBeanMethods = false)
  static class Security {}

  static class Vault {
    @PreAuthorize("hasAuthority('open')")
    @AgentTool(domain = "service", effect = Effect.ONCE, key = "#id")
    public String open(String id) {
      return "gold";
    }
  }

  @Test
  void aStoredResultIsNotReplayedPastMethodSecurity() {
    Vault vault = app(Security.class, Vault.class).start().get(Vault.class);
    try {
      SecurityContextHolder.getContext()
          .setAuthentication(new TestingAuthenticationToken("owner", "", "open"));
      assertThat(vault.open("v-1")).isEqualTo("gold");
      SecurityContextHolder.getContext()
          .setAuthentication(new TestingAuthenticationToken("other", "", "look"));
      assertThatThrownBy(() -> vault.open("v-1")).isInstanceOf(AccessDeniedException.class);
    } finally {
      SecurityContextHolder.clearContext();
    }
  }

  static class Mixed {
    @Retry(name = "own")
    public Object theirs(Script body) throws Exception {
      return body.call();
    }

    @AgentTool(effect = Effect.NONE)
    public int ours() {
      return secondAttempt();
    }
  }

  @EnableAutoConfiguration
  @Import(Mixed.class)
  @Configuration(proxyBeanMethods = false)
  static class WithResilience4j {}

  @Test
  void anApplicationsOwnResilience4jIsUntouched() {
    try (ConfigurableApplicationContext context =
        new SpringApplicationBuilder(WithResilience4j.class)
            .web(WebApplicationType.NONE)
            .properties(
                "agent.resilience.store.type=memory",
                "spring.main.banner-mode=off",
                "resilience4j.retry.instances.own.max-attempts=2",
                "resilience4j.retry.instances.own.wait-duration=1ms")
            .run()) {
      Mixed mixed = context.getBean(Mixed.class);
      Script body = Script.outage();

      assertThatThrownBy(() -> mixed.theirs(body)).isInstanceOf(IOException.class);
      assertThat(body.runs()).isEqualTo(2);
      assertThat(mixed.ours()).isEqualTo(2);
      assertThat(context.getBean(RetryRegistry.class).getAllRetries())
          .extracting(retry -> retry.getName())
          .containsExactly("own");
      assertThat(context.getBean(CircuitBreakerRegistry.class).getAllCircuitBreakers()).isEmpty();
      assertThat(
              context
                  .getBean(MeterRegistry.class)
                  .find("resilience4j.retry.calls")
                  .functionCounters())
          .extracting(counter -> counter.getId().getTag("name"))
          .contains("own", "agent.ours");
    }
  }

  @Test
  void switchedOffItGuardsNothingButKeepsItsBeans() throws Exception {
    App app = app(Tools.class).settings("enabled=OFF").start();
    Script body = Script.outage();
    try (AgentRun run = app.resilience().openRun("run")) {
      assertThatThrownBy(() -> run.wrap(() -> app.get(Tools.class).blocking(body)).call())
          .isInstanceOf(IOException.class);
    }
    assertThat(body.runs()).isEqualTo(1);
    assertThat(app.outcomes().unknown()).isEmpty();
  }
}
