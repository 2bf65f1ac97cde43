package dev.agentresilience.test.migration;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.agentresilience.AgentTool;
import dev.agentresilience.Effect;
import dev.agentresilience.testing.App;
import dev.agentresilience.testing.Apps;
import io.github.resilience4j.bulkhead.annotation.Bulkhead;
import io.github.resilience4j.circuitbreaker.annotation.CircuitBreaker;
import io.github.resilience4j.ratelimiter.annotation.RateLimiter;
import io.github.resilience4j.retry.annotation.Retry;
import io.github.resilience4j.springboot.bulkhead.autoconfigure.BulkheadAutoConfiguration;
import io.github.resilience4j.springboot.circuitbreaker.autoconfigure.CircuitBreakerAutoConfiguration;
import io.github.resilience4j.springboot.ratelimiter.autoconfigure.RateLimiterAutoConfiguration;
import io.github.resilience4j.springboot.retry.autoconfigure.RetryAutoConfiguration;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.function.ToLongFunction;
import java.util.regex.Pattern;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.springframework.beans.factory.annotation.Autowired;
import org.springframework.beans.factory.config.YamlPropertiesFactoryBean;
import org.springframework.boot.autoconfigure.ImportAutoConfiguration;
import org.springframework.core.io.ByteArrayResource;

/** Runs both halves of docs/migrating.md in one application, on the page's own settings. */
class MigrationTest {
  private static final long LIST_PRICE = 99;

  @RegisterExtension final Apps apps = new Apps();
  private final Catalog catalog = new Catalog();

  static class Catalog {
    RuntimeException failure = new UncheckedIOException(new IOException("reset"));
    int requests;

    long price(String sku) {
      requests++;
      throw failure;
    }
  }

  static class Prices {
    @Autowired Catalog catalog;

    long listPrice(String sku, Throwable failure) {
      return LIST_PRICE;
    }
  }

  static class Before extends Prices {
    @Retry(name = "catalog", fallbackMethod = "listPrice")
    @CircuitBreaker(name = "catalog")
    @RateLimiter(name = "catalog")
    @Bulkhead(name = "catalog")
    public long price(String sku) {
      return catalog.price(sku);
    }
  }

  static class After extends Prices {
    @AgentTool(domain = "catalog", effect = Effect.NONE, fallback = "listPrice")
    public long price(String sku) {
      return catalog.price(sku);
    }
  }

  static class HalfWay extends Prices {
    @AgentTool(name = "halfWay", domain = "catalog", effect = Effect.NONE)
    @CircuitBreaker(name = "catalog", fallbackMethod = "listPrice")
    public long price(String sku) {
      return catalog.price(sku);
    }
  }

  @ImportAutoConfiguration({
    RetryAutoConfiguration.class,
    CircuitBreakerAutoConfiguration.class,
    RateLimiterAutoConfiguration.class,
    BulkheadAutoConfiguration.class
  })
  static class Resilience4j {}

  @Test
  void bothMeetAnOutageAlikeEachWithItsOwnBreaker() throws IOException {
    App app = start();

    for (ToLongFunction<String> price :
        List.<ToLongFunction<String>>of(
            app.get(Before.class)::price, app.get(After.class)::price)) {
      catalog.requests = 0;
      for (int requestsSoFar : new int[] {3, 6, 6}) {
        assertThat(price.applyAsLong("bolt")).isEqualTo(LIST_PRICE);
        assertThat(catalog.requests).isEqualTo(requestsSoFar);
      }
    }
  }

  @Test
  void onlyTheAnnotationsRetryAndHideABug() throws IOException {
    App app = start();
    catalog.failure = new IllegalStateException("a bug");

    assertThat(app.get(Before.class).price("bolt")).isEqualTo(LIST_PRICE);
    assertThat(catalog.requests).isEqualTo(3);
    assertThatThrownBy(() -> app.get(After.class).price("bolt")).isSameAs(catalog.failure);
    assertThat(catalog.requests).isEqualTo(4);
  }

  @Test
  void aLeftoverFallbackHidesTheFailureFromTheGuard() throws IOException {
    App app = start();

    assertThat(app.get(HalfWay.class).price("bolt")).isEqualTo(LIST_PRICE);
    assertThat(catalog.requests).isEqualTo(1);
    assertThat(app.calls("success")).isEqualTo(1);
  }

  private App start() throws IOException {
    YamlPropertiesFactoryBean yaml = new YamlPropertiesFactoryBean();
    yaml.setResources(
        Pattern.compile("(?s)```yaml\n(.*?)```")
            .matcher(Files.readString(Path.of("../docs/migrating.md")))
            .results()
            .map(block -> new ByteArrayResource(block.group(1).getBytes(StandardCharsets.UTF_8)))
            .toArray(ByteArrayResource[]::new));
    return apps.of(Before.class, After.class, HalfWay.class, Resilience4j.class)
        .bean(Catalog.class, catalog)
        .properties(
            yaml.getObject().entrySet().stream().map(Object::toString).toArray(String[]::new))
        .start();
  }
}
