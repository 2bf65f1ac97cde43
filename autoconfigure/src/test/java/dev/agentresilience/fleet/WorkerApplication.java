package dev.agentresilience.fleet;

import dev.agentresilience.Outcomes;
import dev.agentresilience.UnknownOutcome;
import dev.agentresilience.autoconfigure.AgentResilienceAutoConfiguration;
import dev.agentresilience.store.setup.Stores;
import java.io.BufferedReader;
import java.io.InputStreamReader;
import java.io.PrintStream;
import java.nio.charset.StandardCharsets;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.locks.LockSupport;
import org.springframework.boot.Banner;
import org.springframework.boot.WebApplicationType;
import org.springframework.boot.autoconfigure.ImportAutoConfiguration;
import org.springframework.boot.autoconfigure.aop.AopAutoConfiguration;
import org.springframework.boot.builder.SpringApplicationBuilder;
import org.springframework.boot.data.redis.autoconfigure.DataRedisAutoConfiguration;
import org.springframework.context.ApplicationContext;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Import;
import org.springframework.core.env.Environment;
import org.springframework.data.redis.core.StringRedisTemplate;

/**
 * The child JVM: one Spring Boot application on Redis and one on a database. It takes numbered
 * requests on standard input, and ends when that closes, as it does when the parent dies.
 */
final class WorkerApplication {
  private final ApplicationContext onRedis;
  private final ApplicationContext onDatabase;
  private final AtomicInteger callsInProgress = new AtomicInteger();

  private WorkerApplication(String[] properties) {
    onRedis = application(OnRedis.class).properties(properties).run();
    onDatabase =
        application(Common.class)
            .properties(properties)
            .properties(
                "agent.resilience.store.type=jdbc",
                "agent.resilience.store.jdbc.url=${database.url}",
                "agent.resilience.store.jdbc.initialize-schema=always")
            .run();
    awaitStore(onRedis);
    awaitStore(onDatabase);
  }

  /** Start-up gives a first connection only 5 s, and goes on without the store after that. */
  private static void awaitStore(ApplicationContext application) {
    long end = System.nanoTime() + Duration.ofMinutes(1).toNanos();
    while (!application.getBean(Stores.class).status().reachable() && System.nanoTime() < end) {
      LockSupport.parkNanos(Duration.ofMillis(10).toNanos());
    }
  }

  private static SpringApplicationBuilder application(Class<?> source) {
    return new SpringApplicationBuilder(source)
        .web(WebApplicationType.NONE)
        .bannerMode(Banner.Mode.OFF)
        .logStartupInfo(false)
        .registerShutdownHook(false);
  }

  public static void main(String[] properties) {
    PrintStream answers = System.out;
    System.setOut(System.err);
    try {
      new WorkerApplication(properties).serve(answers);
    } catch (RuntimeException | LinkageError failure) {
      failure.printStackTrace(System.err);
      System.exit(1);
    }
    System.exit(0);
  }

  private void serve(PrintStream answers) {
    ExecutorService threads = Executors.newCachedThreadPool();
    new BufferedReader(new InputStreamReader(System.in, StandardCharsets.UTF_8))
        .lines()
        .map(line -> line.split(" ", -1))
        .forEach(
            words ->
                threads.execute(
                    () -> {
                      Answer answer = Answer.of(() -> handle(words));
                      answers.println(words[0] + " " + answer.kind() + " " + answer.text());
                    }));
  }

  private String handle(String[] words) throws Exception {
    return switch (words[1]) {
      case "charge" -> charge(Variant.named(words[2]), words[3]);
      case "unknown" -> unknownKeys(onRedis) + unknownKeys(onDatabase);
      case "in-progress" -> callsInProgress.toString();
      default -> throw new IllegalArgumentException(words[1]);
    };
  }

  private String charge(Variant variant, String key) throws Exception {
    callsInProgress.incrementAndGet();
    try {
      Payments tools =
          (variant.store() == Variant.Store.REDIS ? onRedis : onDatabase).getBean(Payments.class);
      return switch (variant.guard()) {
        case ONCE ->
            switch (variant.style()) {
              case BLOCKING -> tools.charge(key);
              case FUTURE -> tools.chargeFuture(key).get();
              case MONO -> tools.chargeMono(key).toFuture().get();
            };
        case RECONCILED ->
            switch (variant.style()) {
              case BLOCKING -> tools.reconciled(key);
              case FUTURE -> tools.reconciledFuture(key).get();
              case MONO -> tools.reconciledMono(key).toFuture().get();
            };
        case KEYED ->
            switch (variant.style()) {
              case BLOCKING -> tools.keyed(key);
              case FUTURE -> tools.keyedFuture(key).get();
              case MONO -> tools.keyedMono(key).toFuture().get();
            };
        case RECIPE -> onRedis.getBean(Recipe.class).charge(key);
      };
    } catch (ExecutionException failed) {
      throw failed.getCause() instanceof Exception cause ? cause : failed;
    } finally {
      callsInProgress.decrementAndGet();
    }
  }

  private static String unknownKeys(ApplicationContext application) {
    Outcomes outcomes = application.getBean(Outcomes.class);
    StringBuilder keys = new StringBuilder();
    List<UnknownOutcome> page = outcomes.unknown();
    while (!page.isEmpty()) {
      page.forEach(outcome -> keys.append(outcome.key()).append(' '));
      page = outcomes.unknown(null, page.get(page.size() - 1), 1_000);
    }
    return keys.toString();
  }

  @ImportAutoConfiguration({AopAutoConfiguration.class, AgentResilienceAutoConfiguration.class})
  @Import(Payments.class)
  static class Common {
    @Bean
    LedgerClient ledger(Environment environment) {
      return new LedgerClient(environment.getRequiredProperty("ledger.port", Integer.class));
    }
  }

  @ImportAutoConfiguration(DataRedisAutoConfiguration.class)
  @Import(Common.class)
  static class OnRedis {
    /** Nothing renews the recipe's lease, so it has to last as long as an attempt may. */
    @Bean
    Recipe recipe(StringRedisTemplate redis, LedgerClient ledger, Environment environment) {
      return new Recipe(
          redis,
          ledger,
          environment.getRequiredProperty(
              "agent.resilience.defaults.timeout.attempt", Duration.class));
    }
  }
}
