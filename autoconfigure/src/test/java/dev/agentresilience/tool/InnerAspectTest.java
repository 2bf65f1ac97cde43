package dev.agentresilience.tool;

import static dev.agentresilience.testing.Rejected.assertRejected;
import static org.assertj.core.api.Assertions.assertThat;

import dev.agentresilience.AgentTool;
import dev.agentresilience.Effect;
import dev.agentresilience.RejectionReason;
import dev.agentresilience.testing.App;
import dev.agentresilience.testing.Apps;
import dev.agentresilience.testing.CallStyle;
import dev.agentresilience.testing.Script;
import dev.agentresilience.testing.SkippingTime;
import dev.agentresilience.testing.Tools;
import java.io.IOException;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import org.aspectj.lang.JoinPoint;
import org.aspectj.lang.ProceedingJoinPoint;
import org.aspectj.lang.annotation.Around;
import org.aspectj.lang.annotation.Aspect;
import org.aspectj.lang.annotation.Before;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.springframework.cache.CacheManager;
import org.springframework.cache.annotation.Cacheable;
import org.springframework.cache.annotation.EnableCaching;
import org.springframework.cache.concurrent.ConcurrentMapCacheManager;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Configuration;

/** An aspect without an order is inside the guard, and finds its join point in a thread-local. */
class InnerAspectTest {
  @RegisterExtension final Apps apps = new Apps();

  @Aspect
  static class Audit {
    final List<String> seen = new CopyOnWriteArrayList<>();

    @Around("@annotation(tool)")
    Object around(ProceedingJoinPoint point, AgentTool tool) throws Throwable {
      seen.add(tool.domain());
      return point.proceed();
    }

    @Before("within(dev.agentresilience.testing.Tools)")
    void before(JoinPoint point) {
      seen.add(point.getSignature().getName());
    }
  }

  @ParameterizedTest
  @CsvSource({
    "BLOCKING, blocking, caller",
    "BLOCKING, blocking, thread",
    "FUTURE, future, caller",
    "MONO, mono, caller",
    "FLUX, flux, caller"
  })
  void itRunsForEachAttemptOnAnyThread(CallStyle style, String method, String isolation)
      throws Exception {
    App app =
        apps.of(Tools.class, Audit.class)
            .time(new SkippingTime())
            .domain("service", "timeout.isolation=" + isolation)
            .start();

    assertThat(style.call(app.get(Tools.class), Script.of(new IOException(), "second")))
        .isEqualTo("second");

    assertThat(app.get(Audit.class).seen).containsExactly("service", method, "service", method);
  }

  @Configuration(proxyBeanMethods = false)
  @EnableCaching(order = 1000)
  static class Caching {
    @Bean
    CacheManager caches() {
      return new ConcurrentMapCacheManager();
    }
  }

  static class Prices {
    @Cacheable("prices")
    @AgentTool(domain = "service", effect = Effect.NONE)
    public String price(String sku) {
      return sku;
    }
  }

  @Test
  void aCacheThatIsOrderedOutsideTakesNoQuota() {
    Prices prices =
        apps.of(Caching.class, Prices.class)
            .domain("service", "rate-limit.requests=1/d")
            .start()
            .get(Prices.class);

    assertThat(prices.price("a") + prices.price("a")).isEqualTo("aa");
    assertRejected(RejectionReason.QUOTA, () -> prices.price("b"));
  }
}
