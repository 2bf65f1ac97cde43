package dev.agentresilience.alert;

import dev.agentresilience.Alert;
import dev.agentresilience.AlertCause;
import dev.agentresilience.AlertChannel;
import dev.agentresilience.store.backend.MemoryRecordStore;
import dev.agentresilience.testing.ManualTime;
import dev.agentresilience.testing.SwitchedStore;
import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.simple.SimpleMeterRegistry;
import java.io.IOException;
import java.time.Duration;
import java.util.EnumSet;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;

/**
 * Several processes' alerts on one store and one clock. All their work is done on the test's
 * thread.
 */
final class Processes {
  final ManualTime time = new ManualTime();
  final SwitchedStore store = new SwitchedStore(new MemoryRecordStore(time));
  final MeterRegistry meters = new SimpleMeterRegistry();

  Alerts start(ChannelRoute... routes) {
    Alerts alerts =
        new Alerts(new Alerts.Parts("shop", store, "redis", time, meters, Runnable::run));
    alerts.start(List.of(routes), true);
    return alerts;
  }

  void pass(long seconds) {
    time.advance(Duration.ofSeconds(seconds));
  }

  /** A channel that keeps what it gets. */
  static final class Heard implements AlertChannel {
    final List<Alert> alerts = new CopyOnWriteArrayList<>();
    volatile boolean down;

    @Override
    public void send(Alert alert) throws IOException {
      if (down) {
        throw new IOException("down");
      }
      alerts.add(alert);
    }

    ChannelRoute route(String name, int after) {
      return new ChannelRoute(name, this, after, EnumSet.allOf(AlertCause.class));
    }

    List<String> summaries() {
      return alerts.stream().map(Alert::summary).toList();
    }

    List<Integer> counts(AlertCause cause) {
      return alerts.stream().filter(alert -> alert.cause() == cause).map(Alert::count).toList();
    }
  }
}
