package dev.agentresilience.scope;

import static org.awaitility.Awaitility.await;

import dev.agentresilience.AgentScope;
import dev.agentresilience.Alert;
import dev.agentresilience.AlertChannel;
import dev.agentresilience.CallRejectedException;
import dev.agentresilience.call.spec.Domain;
import dev.agentresilience.testing.App;
import dev.agentresilience.testing.Apps;
import dev.agentresilience.testing.ManualTime;
import dev.agentresilience.testing.Tools;
import io.micrometer.core.instrument.MeterRegistry;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.CopyOnWriteArrayList;
import org.junit.jupiter.api.extension.RegisterExtension;

/** An application with tenants and the domain {@code service}, in manual time. */
abstract class ScopesFixture {
  @RegisterExtension final Apps apps = new Apps();
  final ManualTime time = new ManualTime();
  final Callers callers = new Callers();
  final List<Alert> alerts = new CopyOnWriteArrayList<>();
  App app;
  Domain domain;

  App prepare(String... keys) {
    return apps.of(Tools.class)
        .time(time)
        .bean(AgentScope.class, callers)
        .bean(AlertChannel.class, alerts::add)
        .domain("service", keys);
  }

  void start(App prepared) {
    app = prepared.start();
    domain = app.domainNamed("service");
  }

  Tools as(String tenant) {
    return callers.as(tenant, app.get(Tools.class));
  }

  /** How many of so many calls in a row are not rejected. */
  int admitted(String tenant, int calls) throws Exception {
    return admitted(as(tenant), calls);
  }

  static int admitted(Tools tools, int calls) throws Exception {
    for (int done = 0; done < calls; done++) {
      try {
        tools.blocking(() -> "ok");
      } catch (CallRejectedException full) {
        return done;
      }
    }
    return calls;
  }

  int held() {
    return (int) app.get(MeterRegistry.class).get("agent.scopes.held").gauge().value();
  }

  /**
   * Sweeps run on another thread, so the first to end may have begun before the time had passed.
   */
  @SuppressWarnings("ReferenceEquality") // Each sweep leaves a new status.
  void sweepAfter(Duration duration) {
    time.advance(duration);
    for (int sweeps = 0; sweeps < 2; sweeps++) {
      ScopesStatus before = domain.scopes().status();
      advanceUntil(Duration.ofMillis(200), () -> domain.scopes().status() != before);
    }
  }

  void advanceUntil(Duration step, Callable<Boolean> done) {
    await()
        .pollInSameThread()
        .pollInterval(Duration.ofMillis(2))
        .until(
            () -> {
              if (done.call()) {
                return true;
              }
              time.advance(step);
              return false;
            });
  }
}
