package dev.agentresilience.journal;

import dev.agentresilience.time.Timekeeper;
import java.util.concurrent.TimeUnit;

/** Times a step for the history. */
record Stopwatch(Timekeeper time, long startedAt, long startedNanos) {

  static Stopwatch start(Timekeeper time) {
    return new Stopwatch(time, time.now().toEpochMilli(), time.nanos());
  }

  StepRecord stamp(StepRecord step) {
    step.at = startedAt;
    step.ms = TimeUnit.NANOSECONDS.toMillis(time.nanos() - startedNanos);
    return step;
  }
}
