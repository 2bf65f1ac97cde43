package dev.agentresilience.task;

import dev.agentresilience.AgentTasks;
import dev.agentresilience.TaskRun;
import java.time.Instant;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** The bean while the library is off. It refuses a task run, which nothing would ever start. */
public final class DisabledTasks implements AgentTasks {

  @Override
  public void submit(String task, String id, @Nullable Object payload) {
    throw off();
  }

  @Override
  public void submit(String task, String id, @Nullable Object payload, Instant notBefore) {
    throw off();
  }

  @Override
  public void undo(String id, String by) {
    throw off();
  }

  @Override
  public void cancel(String id, String by) {
    throw off();
  }

  @Override
  public <T> Optional<T> result(String id, Class<T> type) {
    return Optional.empty();
  }

  @Override
  public Optional<TaskRun> find(String id) {
    return Optional.empty();
  }

  @Override
  public List<TaskRun> deadLetters() {
    return List.of();
  }

  @Override
  public List<TaskRun> deadLetters(@Nullable String scope, @Nullable TaskRun after, int limit) {
    return List.of();
  }

  @Override
  public List<TaskRun> archive() {
    return List.of();
  }

  @Override
  public List<TaskRun> archive(@Nullable String scope, @Nullable TaskRun after, int limit) {
    return List.of();
  }

  @Override
  public void replay(String id) {
    throw off();
  }

  @Override
  public int replayAll(String task) {
    return 0;
  }

  @Override
  public void discard(String id) {
    throw off();
  }

  private static IllegalStateException off() {
    return new IllegalStateException(
        "There are no tasks while agent.resilience.enabled is false. To store runs without starting them, set agent.resilience.scheduler.enabled to false instead.");
  }
}
