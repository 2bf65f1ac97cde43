package dev.agentresilience.springai.resume;

import dev.agentresilience.AgentRun;
import dev.agentresilience.AgentTask;
import dev.agentresilience.AgentTasks;
import dev.agentresilience.AgentTool;
import dev.agentresilience.Effect;
import dev.agentresilience.TaskRun;
import dev.agentresilience.TaskState;
import dev.agentresilience.ToolRefusedException;
import dev.agentresilience.springai.SpringAi;
import dev.agentresilience.testing.App;
import dev.agentresilience.testing.ModelProvider;
import dev.agentresilience.testing.ModelReply;
import java.io.IOException;
import java.time.Duration;
import java.util.List;
import java.util.Queue;
import java.util.Set;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.awaitility.Awaitility;
import org.springframework.ai.chat.client.ChatClient;
import org.springframework.ai.chat.client.ChatClient.ChatClientRequestSpec;
import org.springframework.ai.tool.annotation.Tool;

/**
 * An application with tools and a task, which the tests of a class share. Each has a run of its
 * own.
 */
final class Shop implements AutoCloseable {
  /** Ends the {@code ChatClient} call, and so the attempt, at the request that it answers. */
  static final ModelReply OUTAGE = ModelReply.error(503);

  /** What the bodies of the tools have done. */
  final List<String> done = new CopyOnWriteArrayList<>();

  final App app;
  volatile Supplier<String> inTool = () -> "";

  private final ModelProvider provider = new ModelProvider();
  private final Queue<ModelReply> script = new ConcurrentLinkedQueue<>();
  private final AtomicInteger runs = new AtomicInteger();
  private volatile Runnable job = () -> {};
  private int earlierRequests;

  /** Each result differs from the last, so a body that ran again shows in the next request. */
  class Tools {
    private String did(String what) {
      done.add(what);
      return what + " #" + done.size();
    }

    @Tool
    public String unannotated() {
      return did("unannotated");
    }

    @Tool
    public String broken() {
      throw new IllegalStateException(did("broken"));
    }

    @Tool
    @AgentTool(effect = Effect.NONE)
    public String stock() {
      return did("stock");
    }

    @Tool
    @AgentTool(effect = Effect.NONE)
    public String cancel() {
      throw new ToolRefusedException(did("already shipped"));
    }

    @Tool
    @AgentTool(
        effect = Effect.ONCE,
        key = "#run + #orderId",
        approveWhen = "#orderId.startsWith('big')")
    public String refund(String orderId) {
      return did("refund " + orderId);
    }

    @Tool
    public String research() {
      return inTool.get();
    }
  }

  class Tickets {
    @AgentTask
    public void ticket() {
      job.run();
    }
  }

  /** The SDK is "anthropic" or "openai", or "both" for a chain of the two. */
  Shop(String sdk, Class<?>... beans) {
    this(sdk, List.of(), beans);
  }

  Shop(String sdk, List<String> settings, Class<?>... beans) {
    provider.always(request -> script.isEmpty() ? ModelReply.error(400) : script.remove());
    app =
        App.of(Stream.concat(Stream.of(beans), Stream.of(SpringAi.class)).toArray(Class[]::new))
            .bean(Tools.class, new Tools())
            .bean(Tickets.class, new Tickets())
            .properties(provider.properties())
            .settings("shutdown.grace=0", "scheduler.poll-interval=10ms")
            .settings("tasks.ticket.retry.max-attempts=3", "tasks.ticket.retry.initial-delay=1ms");
    List<String> models = sdk.equals("both") ? List.of("anthropic", "openAi") : List.of();
    for (String model : models) {
      String entry = "chat.models[" + models.indexOf(model) + "].";
      String domain = "m" + models.indexOf(model);
      app.settings(entry + "bean=" + model + "ChatModel", entry + "domain=" + domain)
          .domain(domain, "retry.max-attempts=1", "breaker.enabled=false");
    }
    if (models.isEmpty()) {
      app.properties("spring.ai.model.chat=" + sdk)
          .domain("model", "retry.max-attempts=1", "breaker.enabled=false");
    }
    app.settings(settings.toArray(String[]::new)).start();
  }

  /** Forgets the last run, and gives these answers to the requests of the next in turn. */
  void newRun(ModelReply... answers) {
    runs.incrementAndGet();
    done.clear();
    earlierRequests = provider.requests().size();
    script.clear();
    then(answers);
  }

  void then(ModelReply... answers) {
    script.addAll(List.of(answers));
  }

  String runId() {
    return "run-" + runs.get();
  }

  /** Null if an outage has ended it. */
  <T> T attempt(Supplier<T> work) {
    try (AgentRun ignored = app.resilience().openDurableRun(runId())) {
      return work.get();
    } catch (RuntimeException failure) {
      if (String.valueOf(failure.getMessage()).contains("503")) {
        return null;
      }
      throw failure;
    }
  }

  void submit(Runnable work) {
    job = work;
    app.get(AgentTasks.class).submit("ticket", runId(), null);
  }

  /** Until the task is done, dead or waits for a person. */
  TaskRun awaitRest() {
    return Awaitility.await()
        .pollDelay(Duration.ZERO)
        .pollInterval(Duration.ofMillis(5))
        .atMost(Duration.ofMinutes(1))
        .until(
            () -> app.get(AgentTasks.class).find(runId()).orElseThrow(),
            run -> !Set.of(TaskState.WAITING, TaskState.RUNNING).contains(run.state()));
  }

  ChatClientRequestSpec prompt(String question) {
    return app.get(ChatClient.Builder.class).build().prompt(question).tools(tools());
  }

  Tools tools() {
    return app.get(Tools.class);
  }

  static ModelReply calling(String tool) {
    return ModelReply.toolCall(tool, "{}");
  }

  static ModelReply refunding(String orderId) {
    return ModelReply.toolCall("refund", "{\"orderId\":\"" + orderId + "\"}");
  }

  /** The bodies of this run's requests, as they arrived. */
  List<String> requests() {
    return provider.requests().stream()
        .skip(earlierRequests)
        .map(ModelProvider.Request::body)
        .toList();
  }

  /** The provider numbers its ids through all runs. */
  static List<String> withoutIds(List<String> requests) {
    return requests.stream().map(body -> body.replaceAll("(toolu|call)_\\d+", "id")).toList();
  }

  @Override
  public void close() throws IOException {
    app.close();
    provider.close();
  }
}
