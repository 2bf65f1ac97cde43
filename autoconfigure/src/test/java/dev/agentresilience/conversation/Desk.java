package dev.agentresilience.conversation;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.agentresilience.AgentTask;
import dev.agentresilience.AgentTasks;
import dev.agentresilience.TaskRun;
import dev.agentresilience.TaskState;
import dev.agentresilience.springai.SpringAi;
import dev.agentresilience.testing.App;
import dev.agentresilience.testing.ModelProvider;
import dev.agentresilience.testing.ModelReply;
import dev.langchain4j.model.anthropic.AnthropicChatModel;
import dev.langchain4j.model.anthropic.AnthropicStreamingChatModel;
import dev.langchain4j.model.chat.ChatModel;
import dev.langchain4j.model.chat.StreamingChatModel;
import dev.langchain4j.model.openai.OpenAiChatModel;
import dev.langchain4j.model.openai.OpenAiStreamingChatModel;
import java.io.IOException;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Function;
import java.util.function.Supplier;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import tools.jackson.databind.JsonNode;

/**
 * An application that works on tickets with both AI libraries. The tests of a class share it, and
 * each has tickets of its own. A ticket's id is also its question and its order.
 */
final class Desk implements AutoCloseable {
  private static final Pattern TICKET = Pattern.compile("ticket-\\d+-");

  final Bank bank = new Bank();
  final App app;

  private final ModelProvider provider = new ModelProvider();
  private final Map<String, Supplier<List<ModelReply>>> scripts = new ConcurrentHashMap<>();
  private final Map<String, Runnable> jobs = new ConcurrentHashMap<>();
  private final AtomicInteger tickets = new AtomicInteger();

  class Tickets {
    @AgentTask
    public void ticket(String id) {
      jobs.get(id).run();
    }
  }

  Desk(String sdk, List<Class<?>> tools, String... settings) {
    String url = provider.url() + "/v1";
    boolean isOpenAi = sdk.equals("openai");
    provider.always(this::reply);
    app =
        App.of(Stream.concat(tools.stream(), Stream.of(SpringAi.class)).toArray(Class[]::new))
            .properties(provider.properties())
            .properties(
                "spring.ai.model.chat=" + sdk,
                "spring.ai.tools.limits.max-calls-per-tool-default=6")
            .bean(Desk.class, this)
            .bean(Tickets.class, new Tickets())
            .bean(
                ChatModel.class,
                isOpenAi
                    ? OpenAiChatModel.builder().baseUrl(url).modelName("m").build()
                    : AnthropicChatModel.builder().baseUrl(url).apiKey("k").modelName("m").build())
            .bean(
                StreamingChatModel.class,
                isOpenAi
                    ? OpenAiStreamingChatModel.builder().baseUrl(url).modelName("m").build()
                    : AnthropicStreamingChatModel.builder()
                        .baseUrl(url)
                        .apiKey("k")
                        .modelName("m")
                        .build())
            .settings(
                "shutdown.grace=0",
                "defaults.rate-limit.max-cooldown=0",
                "scheduler.poll-interval=10ms",
                "defaults.retry.max-attempts=1",
                "defaults.breaker.enabled=false",
                "tasks.ticket.retry.max-attempts=3",
                "tasks.ticket.retry.initial-delay=1ms")
            .settings(settings)
            .start();
  }

  String newTicket() {
    return "ticket-" + tickets.incrementAndGet() + "-";
  }

  /** Each conversation on the ticket gets these answers in turn, and then the last again. */
  void script(String ticket, ModelReply... answers) {
    scripts.put(ticket, () -> List.of(answers));
  }

  /** The same for a model that never words a call twice alike. It is given a new word each time. */
  void scriptReworded(String ticket, Function<String, List<ModelReply>> answers) {
    AtomicInteger wordings = new AtomicInteger();
    scripts.put(ticket, () -> answers.apply("wording" + wordings.incrementAndGet()));
  }

  static ModelReply calling(String tool, String ticket) {
    return ModelReply.toolCall(tool, order(ticket));
  }

  /** As a task does that only logs what goes wrong. */
  static void ignoringFailure(Runnable work) {
    try {
      work.run();
    } catch (RuntimeException ignored) {
      // What follows from that is what the tests look at.
    }
  }

  static String order(String ticket) {
    return "{\"order\":\"" + ticket + "\"}";
  }

  private ModelReply reply(ModelProvider.Request request) {
    Matcher ticket = TICKET.matcher(request.json().path("messages").toString());
    List<ModelReply> script = scripts.get(ticket.find() ? ticket.group() : "").get();
    int turn = 0;
    for (JsonNode message : request.json().path("messages")) {
      String role = message.path("role").asString();
      boolean isQuestion = role.equals("user") && !message.toString().contains("tool_result");
      turn = isQuestion ? 0 : role.equals("assistant") ? turn + 1 : turn;
    }
    return script.get(Math.min(turn, script.size() - 1));
  }

  void submit(String ticket, Runnable job) {
    jobs.put(ticket, job);
    app.get(AgentTasks.class).submit("ticket", ticket, ticket);
  }

  /** Until it is done, dead or waits for a person. */
  TaskRun awaitRest(String ticket) {
    return await()
        .pollInSameThread()
        .pollDelay(Duration.ZERO)
        .pollInterval(Duration.ofMillis(5))
        .atMost(Duration.ofMinutes(1))
        .until(
            () -> app.get(AgentTasks.class).find(ticket).orElseThrow(),
            run -> !Set.of(TaskState.WAITING, TaskState.RUNNING).contains(run.state()));
  }

  TaskRun work(String ticket, Runnable job) {
    submit(ticket, job);
    return awaitRest(ticket);
  }

  static void assertEnded(TaskRun run, TaskState state, int attempts) {
    assertThat(run)
        .as("%s, %s", run, run.lastError())
        .extracting(TaskRun::state, TaskRun::attempts)
        .containsExactly(state, attempts);
  }

  List<ModelProvider.Request> requests(String ticket) {
    return provider.requests().stream().filter(sent -> sent.body().contains(ticket)).toList();
  }

  /** The results of tools in the ticket's latest request, oldest first. */
  List<String> told(String ticket) {
    List<ModelProvider.Request> requests = requests(ticket);
    return requests
        .get(requests.size() - 1)
        .json()
        .path("messages")
        .valueStream()
        .flatMap(
            message ->
                message.path("role").asString().equals("tool")
                    ? Stream.of(message)
                    : message.path("content").valueStream().filter(part -> part.has("tool_use_id")))
        .map(result -> result.path("content"))
        .map(content -> content.isString() ? content.asString() : content.toString())
        .toList();
  }

  @Override
  public void close() throws IOException {
    app.close();
    provider.close();
    bank.close();
  }
}
