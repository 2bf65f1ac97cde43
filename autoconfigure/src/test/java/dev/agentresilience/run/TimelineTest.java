package dev.agentresilience.run;

import static org.assertj.core.api.Assertions.assertThat;

import dev.agentresilience.AgentRun;
import dev.agentresilience.engine.Engine;
import dev.agentresilience.testing.App;
import dev.agentresilience.testing.Apps;
import dev.agentresilience.testing.ManualTime;
import dev.agentresilience.testing.Script;
import dev.agentresilience.testing.SkippingTime;
import dev.agentresilience.testing.Tools;
import java.io.IOException;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

class TimelineTest {
  @RegisterExtension final Apps apps = new Apps();

  @Test
  void aRunShowsItsAttemptsWaitsAndFallbacksWithoutMessages() throws Exception {
    App app =
        apps.of(Tools.class)
            .time(new SkippingTime())
            .domain("service", "retry.max-attempts=2")
            .start();
    RecentRuns recent = app.get(Engine.class).recentRuns();
    recent.startRecording();
    try (AgentRun ignored = app.resilience().openRun("r-1")) {
      app.get(Tools.class)
          .blockingOrElse(Script.of(new IOException("secret")), failure -> "cached", failure -> "");
    }

    assertThat(recent.newestFirst())
        .singleElement()
        .satisfies(
            run ->
                assertThat(run.spans())
                    .extracting(span -> span.kind() + " " + span.note())
                    .containsSubsequence(
                        "attempt IOException",
                        "attempt IOException",
                        "fallback success",
                        "call fallback"));
  }

  @Test
  void aLongRunComesBackWithItsNextStepAndIsListedOnce() {
    RecentRuns recent = new RecentRuns(new ManualTime());
    recent.startRecording();
    Timeline longRun = recent.open("long", null);
    longRun.add(0, "tool", "call", "success", 0, 0);
    for (int run = 0; run < 20; run++) {
      recent.open("short-" + run, null).add(0, "tool", "call", "success", 0, 0);
    }
    assertThat(recent.newestFirst()).extracting(Timeline.View::id).doesNotContain("long");

    longRun.add(1, "tool", "call", "success", 0, 0);
    longRun.add(2, "tool", "call", "success", 0, 0);
    assertThat(recent.newestFirst())
        .extracting(Timeline.View::id)
        .startsWith("long")
        .containsOnlyOnce("long");
  }

  @Test
  void onlyTheLatestRunsAndStepsAreKeptAndOnlyOnceRecordingHasStarted() {
    RecentRuns recent = new RecentRuns(new ManualTime());
    assertThat(recent.open("unseen", null)).isNull();
    recent.startRecording();
    for (int run = 0; run < 25; run++) {
      Timeline timeline = recent.open("r-" + run, null);
      for (int step = 0; step < 230; step++) {
        timeline.add(0, "tool", "call", "step " + step, 0, 0);
      }
    }

    assertThat(recent.newestFirst())
        .hasSize(20)
        .first()
        .satisfies(
            run -> {
              assertThat(run.id()).isEqualTo("r-24");
              assertThat(run.omitted()).isEqualTo(30);
              assertThat(run.spans())
                  .hasSize(200)
                  .last()
                  .extracting(Timeline.Span::note)
                  .isEqualTo("step 229");
            });
  }
}
