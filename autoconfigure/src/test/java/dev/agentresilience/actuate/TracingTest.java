package dev.agentresilience.actuate;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.agentresilience.testing.Apps;
import dev.agentresilience.testing.Script;
import dev.agentresilience.testing.Tools;
import io.micrometer.observation.Observation;
import io.micrometer.observation.ObservationHandler;
import java.io.IOException;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.springframework.boot.micrometer.observation.autoconfigure.ObservationAutoConfiguration;

class TracingTest {
  @RegisterExtension final Apps apps = new Apps();

  @Test
  void aHandlerGetsOneObservationForEachCallWithoutTheExceptionsMessage() throws Exception {
    Recorder recorder = new Recorder();
    Tools tools =
        apps.of(Tools.class, ObservationAutoConfiguration.class)
            .bean(Recorder.class, recorder)
            .domain("service", "retry.initial-delay=1ms")
            .start()
            .get(Tools.class);

    tools.blocking(Script.of(new IOException("down"), "well"));
    assertThatThrownBy(() -> tools.blocking(Script.of(new IllegalArgumentException("secret"))))
        .hasMessage("secret");

    assertThat(recorder.stopped)
        .extracting(Observation.Context::getName)
        .containsExactly("agent.tool.call", "agent.tool.call");
    assertThat(
            recorder.stopped.get(0).getAllKeyValues().stream()
                .map(pair -> pair.getKey() + "=" + pair.getValue()))
        .contains("tool=blocking", "domain=service", "outcome=success", "attempts=2");
    assertThat(recorder.stopped.get(1).getError()).hasMessageNotContaining("secret").hasNoCause();
  }

  static final class Recorder implements ObservationHandler<Observation.Context> {
    final List<Observation.Context> stopped = new CopyOnWriteArrayList<>();

    @Override
    public boolean supportsContext(Observation.Context context) {
      return true;
    }

    @Override
    public void onStop(Observation.Context context) {
      stopped.add(context);
    }
  }
}
