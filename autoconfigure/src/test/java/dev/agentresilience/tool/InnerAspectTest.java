package dev.agentresilience.tool;

import static org.assertj.core.api.Assertions.assertThat;

import dev.agentresilience.AgentTool;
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
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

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
}
