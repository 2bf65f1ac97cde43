package dev.agentresilience.langchain4j;

import static org.assertj.core.api.Assertions.assertThat;

import dev.agentresilience.AgentRun;
import dev.agentresilience.AgentTask;
import dev.agentresilience.AgentTasks;
import dev.agentresilience.AgentTool;
import dev.agentresilience.Effect;
import dev.agentresilience.TaskRun;
import dev.agentresilience.TaskState;
import dev.agentresilience.ToolRefusedException;
import dev.agentresilience.testing.App;
import dev.agentresilience.testing.ModelProvider;
import dev.agentresilience.testing.ModelReply;
import dev.langchain4j.agent.tool.ReturnBehavior;
import dev.langchain4j.agent.tool.Tool;
import dev.langchain4j.exception.HttpException;
import dev.langchain4j.model.anthropic.AnthropicChatModel;
import dev.langchain4j.model.anthropic.AnthropicStreamingChatModel;
import dev.langchain4j.model.chat.ChatModel;
import dev.langchain4j.model.chat.StreamingChatModel;
import dev.langchain4j.model.openai.OpenAiChatModel;
import dev.langchain4j.model.openai.OpenAiStreamingChatModel;
import dev.langchain4j.service.AiServices;
import dev.langchain4j.service.TokenStream;
import java.io.IOException;
import java.time.Duration;
import java.util.List;
import java.util.Queue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.Flow;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Supplier;
import org.awaitility.Awaitility;
import org.springframework.core.NestedExceptionUtils;
import reactor.adapter.JdkFlowAdapter;

/** An application with tools and a task, which the tests of a class share. Each has its own run. */
final class Shop implements AutoCloseable {
  /** Ends the service's call, and so the attempt, at the request that it answers. */
  static final ModelReply OUTAGE = ModelReply.error(503);

  /** What the bodies of the tools have done. */
  final List<String> done = new CopyOnWriteArrayList<>();

  final App app;

  private final ModelProvider provider = new ModelProvider();
  private final Queue<ModelReply> script = new ConcurrentLinkedQueue<>();
  private final AtomicInteger runs = new AtomicInteger();
  private volatile Runnable job = () -> {};
  private int earlierRequests;

  interface Clerk {
    String chat(String question);

    CompletableFuture<String> chatLater(String question);

    TokenStream stream(String question);

    Flow.Publisher<String> publish(String question);
  }

  enum Style {
    BLOCKING,
    FUTURE,
    STREAM,
    PUBLISHER;

    String ask(Clerk clerk, String question) {
      CompletableFuture<String> end = new CompletableFuture<>();
      StringBuilder text = new StringBuilder();
      switch (this) {
        case BLOCKING -> end.complete(clerk.chat(question));
        case FUTURE -> {
          return clerk.chatLater(question).orTimeout(20, TimeUnit.SECONDS).join();
        }
        case STREAM ->
            clerk.stream(question)
                .onPartialResponse(text::append)
                .onCompleteResponse(whole -> end.complete(text.toString()))
                .onError(end::completeExceptionally)
                .start();
        case PUBLISHER ->
            JdkFlowAdapter.flowPublisherToFlux(clerk.publish(question))
                .subscribe(
                    text::append, end::completeExceptionally, () -> end.complete(text.toString()));
      }
      return end.orTimeout(20, TimeUnit.SECONDS).join();
    }
  }

  record Receipt(String what, int number) {}

  /** Each result differs from the last, so a body that ran again shows in the next request. */
  class Tools {
    private String did(String what) {
      done.add(what);
      return what + " #" + done.stream().filter(what::equals).count();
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
    public String refund(String orderId, String reason) {
      return did("refund " + orderId + " for " + reason);
    }

    @Tool(returnBehavior = ReturnBehavior.IMMEDIATE)
    public Receipt receipt() {
      return new Receipt(did("receipt"), 7);
    }
  }

  class Tickets {
    @AgentTask
    public void ticket() {
      job.run();
    }
  }

  Shop() {
    provider.always(request -> script.isEmpty() ? ModelReply.error(400) : script.remove());
    String url = provider.url() + "/v1";
    app =
        App.of()
            .bean(Tools.class, new Tools())
            .bean(Tickets.class, new Tickets())
            .bean(
                ChatModel.class,
                AnthropicChatModel.builder()
                    .baseUrl(url)
                    .apiKey("key")
                    .modelName("claude")
                    .returnThinking(true)
                    .sendThinking(true)
                    .build())
            .bean(
                StreamingChatModel.class,
                AnthropicStreamingChatModel.builder()
                    .baseUrl(url)
                    .apiKey("key")
                    .modelName("claude")
                    .returnThinking(true)
                    .sendThinking(true)
                    .build())
            .settings("shutdown.grace=0", "scheduler.poll-interval=10ms")
            .settings("tasks.ticket.retry.max-attempts=3", "tasks.ticket.retry.initial-delay=1ms")
            .domain("model", "retry.max-attempts=1", "breaker.enabled=false")
            .start();
  }

  /** Anthropic's models are beans, and so guarded. */
  <T> AiServices<T> anthropic(Class<T> service) {
    return AiServices.builder(service)
        .chatModel(app.get(ChatModel.class))
        .streamingChatModel(app.get(StreamingChatModel.class))
        .tools(app.get(Tools.class));
  }

  /** OpenAI's are no beans. */
  <T> AiServices<T> openAi(Class<T> service) {
    String url = provider.url() + "/v1";
    return AiServices.builder(service)
        .chatModel(
            OpenAiChatModel.builder()
                .baseUrl(url)
                .modelName("gpt")
                .maxRetries(0)
                .returnThinking(true)
                .sendThinking(true)
                .build())
        .streamingChatModel(
            OpenAiStreamingChatModel.builder()
                .baseUrl(url)
                .modelName("gpt")
                .returnThinking(true)
                .sendThinking(true)
                .build())
        .tools(app.get(Tools.class));
  }

  /** Forgets the last run, and gives these answers to the requests of the next in turn. */
  void newRun(ModelReply... answers) {
    runs.incrementAndGet();
    done.clear();
    earlierRequests = provider.requests().size();
    script.clear();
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
      if (NestedExceptionUtils.getMostSpecificCause(failure) instanceof HttpException http
          && http.statusCode() == 503) {
        return null;
      }
      throw failure;
    }
  }

  void submit(Runnable work) {
    job = work;
    app.get(AgentTasks.class).submit("ticket", runId(), null);
  }

  void await(TaskState state) {
    TaskRun rested =
        Awaitility.await()
            .pollDelay(Duration.ZERO)
            .pollInterval(Duration.ofMillis(5))
            .atMost(Duration.ofSeconds(20))
            .until(
                () -> app.get(AgentTasks.class).find(runId()).orElseThrow(),
                run -> run.state() == state || run.state() == TaskState.DEAD);
    assertThat(rested.state()).isEqualTo(state);
  }

  static ModelReply calling(String tool) {
    return ModelReply.toolCall(tool, "{}");
  }

  static ModelReply refunding(String orderId, String reason) {
    return ModelReply.toolCall(
        "refund", "{\"orderId\":\"%s\",\"reason\":\"%s\"}".formatted(orderId, reason));
  }

  /** The bodies of this run's requests, as they arrived. */
  List<String> requests() {
    return provider.requests().stream()
        .skip(earlierRequests)
        .map(ModelProvider.Request::body)
        .toList();
  }

  /** The provider numbers its ids through all runs. */
  static List<String> withoutIds(List<?> texts) {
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
