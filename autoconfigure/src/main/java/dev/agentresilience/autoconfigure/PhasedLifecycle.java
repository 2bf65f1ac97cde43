package dev.agentresilience.autoconfigure;

import org.springframework.context.SmartLifecycle;

/** Starts and stops one part of the library, in its place among the others. */
final class PhasedLifecycle implements SmartLifecycle {

  /** In the order in which they stop, after the web server has drained its requests. */
  enum Part {
    /** Before calls, so that a task can use its grace. */
    TASKS(3_072),
    /** Before executors and connections are stopped. */
    CALLS(4_096),
    /** After calls and tasks, so that their last alerts are sent. */
    ALERTS(8_192);

    private final int phase;

    Part(int belowDefault) {
      phase = DEFAULT_PHASE - belowDefault;
    }
  }

  private final Part part;
  private final Runnable onStart;
  private final Runnable onStop;
  private volatile boolean running;

  PhasedLifecycle(Part part, Runnable onStart, Runnable onStop) {
    this.part = part;
    this.onStart = onStart;
    this.onStop = onStop;
  }

  @Override
  public void start() {
    onStart.run();
    running = true;
  }

  @Override
  public void stop() {
    onStop.run();
    running = false;
  }

  @Override
  public boolean isRunning() {
    return running;
  }

  @Override
  public boolean isPauseable() {
    return part == Part.TASKS;
  }

  @Override
  public int getPhase() {
    return part.phase;
  }
}
