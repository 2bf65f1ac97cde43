package dev.agentresilience.testing;

import static org.awaitility.Awaitility.await;

import dev.agentresilience.AgentResilience;
import dev.agentresilience.Outcomes;
import dev.agentresilience.autoconfigure.AgentResilienceAutoConfiguration;
import dev.agentresilience.call.spec.Domain;
import dev.agentresilience.engine.Engine;
import dev.agentresilience.store.setup.Stores;
import dev.agentresilience.time.Timekeeper;
import io.micrometer.core.instrument.Counter;
import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.Timer;
import io.micrometer.core.instrument.simple.SimpleMeterRegistry;
import java.time.Duration;
import java.util.Arrays;
import java.util.stream.Stream;
import org.springframework.boot.autoconfigure.ImportAutoConfiguration;
import org.springframework.boot.autoconfigure.aop.AopAutoConfiguration;
import org.springframework.boot.test.util.TestPropertyValues;
import org.springframework.context.ConfigurableApplicationContext;
import org.springframework.context.annotation.AnnotationConfigApplicationContext;
import org.springframework.context.annotation.Configuration;

/** A Spring application with the library, a meter registry and the beans that a test gives. */
public final class App implements AutoCloseable {
  private final AnnotationConfigApplicationContext context =
      new AnnotationConfigApplicationContext();

  private boolean underTest = true;

  private App() {
    context.registerBean(MeterRegistry.class, () -> new SimpleMeterRegistry());
  }

  public static App of(Class<?>... beans) {
    App app = new App();
    Arrays.stream(beans).forEach(app.context::register);
    return app;
  }

  public App properties(String... pairs) {
    TestPropertyValues.of(pairs).applyTo(context);
    return this;
  }

  /** Keys under {@code agent.resilience}. */
  public App settings(String... pairs) {
    return properties(
        Arrays.stream(pairs).map(pair -> "agent.resilience." + pair).toArray(String[]::new));
  }

  /** Keys of one domain, which need not have any. */
  public App domain(String name, String... pairs) {
    return settings(
        Stream.concat(Stream.of("retry.multiplier=2"), Arrays.stream(pairs))
            .map(pair -> "domains." + name + "." + pair)
            .toArray(String[]::new));
  }

  public <T> App bean(Class<T> type, T bean) {
    context.registerBean(type, () -> bean, definition -> definition.setDestroyMethodName(""));
    return this;
  }

  public <T> App bean(String name, Class<T> type, T bean) {
    context.registerBean(name, type, () -> bean, definition -> definition.setDestroyMethodName(""));
    return this;
  }

  public App time(Timekeeper time) {
    return bean(Timekeeper.class, time);
  }

  /** Marks a context as Spring's test framework does, so that no store means memory. */
  public static void markAsTest(ConfigurableApplicationContext context) {
    context.getBeanFactory().registerSingleton("agentResilienceTestContext", true);
  }

  /** Starts it without the mark of a test. */
  public App asInProduction() {
    underTest = false;
    return this;
  }

  public App start() {
    if (underTest) {
      markAsTest(context);
    }
    context.register(Library.class);
    context.refresh();
    return this;
  }

  /** Start-up gives a first connection only 5 s, and goes on without the store after that. */
  public App startConnected() {
    start();
    await()
        .pollDelay(Duration.ZERO)
        .atMost(Duration.ofMinutes(1))
        .until(() -> get(Stores.class).status().reachable());
    return this;
  }

  public <T> T get(Class<T> type) {
    return context.getBean(type);
  }

  public AgentResilience resilience() {
    return get(AgentResilience.class);
  }

  public Outcomes outcomes() {
    return get(Outcomes.class);
  }

  public Domain domainNamed(String name) {
    return get(Engine.class).domains().stream()
        .filter(domain -> domain.name().equals(name))
        .findFirst()
        .orElseThrow();
  }

  public long calls(String outcome) {
    return get(MeterRegistry.class)
        .find("agent.tool.calls")
        .tag("outcome", outcome)
        .timers()
        .stream()
        .mapToLong(Timer::count)
        .sum();
  }

  public long attempts(String result) {
    return (long)
        get(MeterRegistry.class)
            .find("agent.tool.attempts")
            .tag("result", result)
            .counters()
            .stream()
            .mapToDouble(Counter::count)
            .sum();
  }

  @Override
  public void close() {
    context.close();
  }

  @Configuration(proxyBeanMethods = false)
  @ImportAutoConfiguration({AgentResilienceAutoConfiguration.class, AopAutoConfiguration.class})
  static class Library {}
}
