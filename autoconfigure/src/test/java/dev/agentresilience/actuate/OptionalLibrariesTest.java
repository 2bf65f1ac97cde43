package dev.agentresilience.actuate;

import static java.util.concurrent.CompletableFuture.completedFuture;
import static org.assertj.core.api.Assertions.assertThat;

import dev.agentresilience.AgentTool;
import dev.agentresilience.Effect;
import dev.agentresilience.autoconfigure.AgentResilienceAutoConfiguration;
import dev.agentresilience.testing.WithoutJars;
import java.io.UncheckedIOException;
import java.net.ConnectException;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.springframework.boot.autoconfigure.ImportAutoConfiguration;
import org.springframework.boot.autoconfigure.aop.AopAutoConfiguration;
import org.springframework.context.annotation.AnnotationConfigApplicationContext;
import org.springframework.core.env.MapPropertySource;
import org.springframework.util.ClassUtils;

/**
 * Loads the library without some jars, since hiding classes from Spring alone links nothing anew.
 */
class OptionalLibrariesTest {
  private static final String ALL_BUT_THE_STARTERS =
      "(?!classes$|test-classes$|spring-(boot|boot-autoconfigure|aop|beans|context|core|expression)-[0-9]|resilience4j-(core|retry|circuitbreaker|bulkhead|micrometer|ratelimiter|timelimiter)|micrometer-|context-propagation|jackson-|jspecify|slf4j-api|logback|commons-logging|HdrHistogram|LatencyUtils)";

  @ParameterizedTest
  @CsvSource({
    "spring-data-redis|lettuce|jedis, io.lettuce.core.RedisClient",
    "spring-jdbc|spring-tx|spring-boot-sql|HikariCP|spring-data-redis, org.springframework.dao.DataAccessException",
    "spring-boot-actuator, org.springframework.boot.actuate.endpoint.Access",
    "spring-boot-health, org.springframework.boot.health.contributor.Health",
    "reactor-|reactive-streams|spring-webflux|lettuce, reactor.core.publisher.Mono",
    "spring-web|spring-security-web, org.springframework.http.ResponseEntity",
    "anthropic|openai|langchain4j|spring-ai, com.openai.errors.OpenAIException",
    ALL_BUT_THE_STARTERS + ", org.aspectj.lang.JoinPoint"
  })
  void toolsAreGuardedWithout(String absentJars, String absentClass) throws Exception {
    try (WithoutJars loader = new WithoutJars(absentJars)) {
      assertThat(ClassUtils.isPresent(absentClass, getClass().getClassLoader())).isTrue();
      assertThat(ClassUtils.isPresent(absentClass, loader)).isFalse();

      Object runs = loader.loadClass(Application.class.getName()).getMethod("run").invoke(null);

      assertThat(runs).isEqualTo(List.of("blocking", "blocking", "future", "future", "once"));
    }
  }

  @ImportAutoConfiguration({AgentResilienceAutoConfiguration.class, AopAutoConfiguration.class})
  public static class Application {
    public static List<String> run() {
      try (AnnotationConfigApplicationContext context = new AnnotationConfigApplicationContext()) {
        context
            .getEnvironment()
            .getPropertySources()
            .addFirst(
                new MapPropertySource(
                    "test",
                    Map.of(
                        "agent.resilience.store.type",
                        "memory",
                        "agent.resilience.defaults.retry.initial-delay",
                        "1ms",
                        "management.endpoints.web.exposure.include",
                        "*")));
        context.register(Application.class, Guarded.class);
        context.refresh();
        Guarded tools = context.getBean(Guarded.class);
        tools.blocking();
        tools.future().join();
        tools.once("key");
        tools.once("key");
        return tools.runs();
      }
    }
  }

  public static class Guarded {
    private final List<String> runs = new CopyOnWriteArrayList<>();

    @AgentTool(effect = Effect.NONE)
    public String blocking() {
      return failOnce("blocking");
    }

    @AgentTool(effect = Effect.NONE)
    public CompletableFuture<String> future() {
      return completedFuture("future").thenApply(this::failOnce);
    }

    @AgentTool(effect = Effect.ONCE, key = "#key")
    public String once(String key) {
      runs.add("once");
      return key;
    }

    public List<String> runs() {
      return runs;
    }

    private String failOnce(String name) {
      runs.add(name);
      if (Collections.frequency(runs, name) == 1) {
        throw new UncheckedIOException(new ConnectException("refused"));
      }
      return name;
    }
  }
}
