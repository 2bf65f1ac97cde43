package dev.agentresilience.testing;

import dev.agentresilience.AgentRun;
import dev.agentresilience.AgentTask;
import dev.agentresilience.AgentTasks;
import dev.agentresilience.TaskRun;
import dev.agentresilience.TaskState;
import java.io.IOException;
import java.time.Duration;
import java.util.List;
import java.util.Queue;
import java.util.Set;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Supplier;
import org.awaitility.Awaitility;

/**
 * An application with a task and a provider, which the tests of a class share. Each test has a run
 * of its own. A subclass adds the models and tools of its AI library, and starts the application.
 */
public abstract class ScriptedRuns implements AutoCloseable {
  /** Ends the conversation, and so the attempt, at the request that it answers. */
  public static final ModelReply OUTAGE = ModelReply.error(503);

  /** What the bodies of the tools have done. */
  public final List<String> done = new CopyOnWriteArrayList<>();

  public final App app;
  protected final ModelProvider provider = new ModelProvider();

  private final Queue<ModelReply> script = new ConcurrentLinkedQueue<>();
  private final AtomicInteger runs = new AtomicInteger();
  private volatile Runnable job = () -> {};
  private int earlierRequests;

  class Tickets {
    @AgentTask
    public void ticket() {
      job.run();
    }
  }

  protected ScriptedRuns(Class<?>... beans) {
    provider.always(request -> script.isEmpty() ? ModelReply.error(400) : script.remove());
    app =
        App.of(beans)
            .bean(Tickets.class, new Tickets())
            .settings("shutdown.grace=0", "scheduler.poll-interval=10ms")
            .settings("tasks.ticket.retry.max-attempts=3", "tasks.ticket.retry.initial-delay=1ms");
  }

  /** Forgets the last run, and gives these answers to the requests of the next in turn. */
  public void newRun(ModelReply... answers) {
    runs.incrementAndGet();
    done.clear();
    earlierRequests = provider.requests().size();
    script.clear();
    then(answers);
  }

  public void then(ModelReply... answers) {
    script.addAll(List.of(answers));
  }

  public String runId() {
    return "run-" + runs.get();
  }

  /** Null if an outage has ended it. */
  public <T> T attempt(Supplier<T> work) {
    try (AgentRun ignored = app.resilience().openDurableRun(runId())) {
      return work.get();
    } catch (RuntimeException failure) {
      if (String.valueOf(failure.getMessage()).contains("Scripted 503")) {
        return null;
      }
      throw failure;
    }
  }

  public void submit(Runnable work) {
    job = work;
    app.get(AgentTasks.class).submit("ticket", runId(), null);
  }

  /** Until the task is done, dead or waits for a person. */
  public TaskRun awaitRest() {
    return Awaitility.await()
        .pollDelay(Duration.ZERO)
        .pollInterval(Duration.ofMillis(5))
        .atMost(Duration.ofMinutes(1))
        .until(
            () -> app.get(AgentTasks.class).find(runId()).orElseThrow(),
            run -> !Set.of(TaskState.WAITING, TaskState.RUNNING).contains(run.state()));
  }

  public static ModelReply calling(String tool) {
    return ModelReply.toolCall(tool, "{}");
  }

  /** The bodies of this run's requests, as they arrived. */
  public List<String> requests() {
    return provider.requests().stream()
        .skip(earlierRequests)
        .map(ModelProvider.Request::body)
        .toList();
  }

  /** The provider numbers its ids through all runs. */
  public static List<String> withoutIds(List<?> texts) {
    return texts.stream()
        .map(each -> each.toString().replaceAll("(toolu|call)_\\d+", "id"))
        .toList();
  }

  @Override
  public void close() throws IOException {
    app.close();
    provider.close();
  }
}
