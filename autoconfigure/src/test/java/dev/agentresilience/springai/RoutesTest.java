package dev.agentresilience.springai;

import static dev.agentresilience.springai.ChatApps.toldToModel;
import static dev.agentresilience.testing.ModelReply.text;
import static dev.agentresilience.testing.ModelReply.toolCall;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import dev.agentresilience.AgentRun;
import dev.agentresilience.AgentScope;
import dev.agentresilience.AgentTask;
import dev.agentresilience.AgentTasks;
import dev.agentresilience.AgentTool;
import dev.agentresilience.Approval;
import dev.agentresilience.ApprovalRequiredException;
import dev.agentresilience.Approvals;
import dev.agentresilience.Effect;
import dev.agentresilience.TaskState;
import dev.agentresilience.TransientToolException;
import dev.agentresilience.testing.App;
import dev.agentresilience.testing.ModelProvider;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.function.Function;
import java.util.function.UnaryOperator;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.ai.chat.client.AdvisorParams;
import org.springframework.ai.chat.client.ChatClient;
import org.springframework.ai.chat.client.ChatClient.ChatClientRequestSpec;
import org.springframework.ai.chat.client.ChatClientRequest;
import org.springframework.ai.chat.client.ChatClientResponse;
import org.springframework.ai.chat.client.advisor.api.AdvisorChain;
import org.springframework.ai.chat.client.advisor.api.BaseAdvisor;
import org.springframework.ai.chat.model.ChatModel;
import org.springframework.ai.chat.model.ChatResponse;
import org.springframework.ai.chat.prompt.ChatOptions;
import org.springframework.ai.chat.prompt.Prompt;
import org.springframework.ai.model.chat.client.autoconfigure.ChatClientBuilderConfigurer;
import org.springframework.ai.model.tool.ToolCallingChatOptions;
import org.springframework.ai.model.tool.ToolCallingManager;
import org.springframework.ai.openai.OpenAiChatModel;
import org.springframework.ai.openai.OpenAiChatOptions;
import org.springframework.ai.support.ToolCallbacks;
import org.springframework.ai.tool.ToolCallback;
import org.springframework.ai.tool.ToolCallbackProvider;
import org.springframework.ai.tool.annotation.Tool;
import org.springframework.ai.tool.definition.ToolDefinition;
import org.springframework.ai.tool.function.FunctionToolCallback;
import org.springframework.ai.tool.method.MethodToolCallbackProvider;
import org.springframework.beans.factory.annotation.Qualifier;
import org.springframework.context.annotation.Bean;
import org.springframework.core.Ordered;
import reactor.core.publisher.Flux;

/** The ways by which a model reaches a tool while the application runs. */
class RoutesTest {
  private static final String[] LISTED = {
    "tools.wipe.effect=once", "tools.wipe.key=#what", "tools.wipe.approve-when=#what == 'all'"
  };
  private static final List<String> arrived = new CopyOnWriteArrayList<>();

  @RegisterExtension final ModelApps apps = new ModelApps();
  private final ModelProvider provider = apps.provider;
  private int routes;

  record Request(String what) {}

  record Wiped(String what, long bytes) {}

  public static class Disk {
    @Tool
    public Wiped wipe(String what) {
      if (what.equals("busy")) {
        throw new TransientToolException("busy");
      }
      arrived.add(what);
      return new Wiped(what, 1);
    }
  }

  public static class Agent {
    @Tool
    @AgentTool(effect = Effect.ONCE, key = "#what", approveWhen = "#what == 'all'")
    public void wipe(String what) {
      arrived.add(what);
    }

    public Object raw() {
      return List.of(this);
    }

    public ChatClientRequestSpec withOwnTools(ChatClient client) {
      return client.prompt("Go").tools(this);
    }
  }

  @BeforeEach
  void forget() {
    arrived.clear();
  }

  private static ToolCallback function() {
    return FunctionToolCallback.builder("wipe", (Request it) -> new Disk().wipe(it.what()))
        .inputType(Request.class)
        .build();
  }

  private static String input(String what) {
    return "{\"what\":\"" + what + "\"}";
  }

  private ChatModel modelThatIsNoBean() {
    return OpenAiChatModel.builder()
        .options(
            OpenAiChatOptions.builder()
                .baseUrl(provider.url() + "/v1")
                .apiKey("key")
                .model("own")
                .build())
        .build();
  }

  private static void stream(ChatClientRequestSpec prompt) {
    prompt.stream().content().blockLast();
  }

  /** The model asks for what needs approval, and twice for one effect that does not. */
  private void assertGuardedOnce(App app, Runnable conversation) {
    String small = "file" + routes++;
    long successes = app.calls("success");
    int requests = provider.requests().size();
    arrived.clear();
    provider.answer(
        toolCall("wipe", input("all")),
        toolCall("wipe", input(small)),
        toolCall("wipe", input(small)),
        text("Done"));

    conversation.run();

    assertThat(provider.requests()).hasSize(requests + 4);
    assertThat(arrived).containsExactly(small);
    assertThat(app.get(Approvals.class).pending()).extracting(Approval::tool).containsOnly("wipe");
    assertThat(app.calls("replayed")).isEqualTo(routes);
    assertThat(app.calls("success") - successes).isIn(1L, 1L + 4);
    assertThat(toldToModel(provider).get(2)).isEqualTo(toldToModel(provider).get(1));
  }

  @Test
  void aBeanThatOffersItselfIsGuarded() {
    App app = apps.of("openai", Agent.class).start();
    Agent agent = app.get(Agent.class);
    ChatClient byHand = ChatClient.create(app.get(ChatModel.class));
    ToolCallback decorated = new Logged(ToolCallbacks.from(((List<?>) agent.raw()).get(0))[0]);

    assertGuardedOnce(app, () -> agent.withOwnTools(ChatApps.client(app)).call().content());
    assertGuardedOnce(app, () -> stream(agent.withOwnTools(ChatApps.client(app))));
    assertGuardedOnce(app, () -> agent.withOwnTools(byHand).call().content());
    assertGuardedOnce(app, () -> byHand.prompt("Go").tools(decorated).call().content());
  }

  @Test
  void anAnnotatedObjectMadeWithNewFailsBeforeTheFirstRequest() {
    App app = apps.of("openai", Agent.class).start();
    ChatModel model = app.get(ChatModel.class);
    provider.answer(toolCall("wipe", input("all")), text("Done"));

    for (Runnable route :
        List.<Runnable>of(
            () -> ChatApps.client(app).prompt("Go").tools(new Agent()).call().content(),
            () -> stream(ChatApps.client(app).prompt("Go").tools(new Agent())),
            () -> ChatClient.create(model).prompt("Go").tools(new Agent()).call().content(),
            () -> model.call(promptWith(ToolCallbacks.from(new Agent())[0])))) {
      assertThatThrownBy(route::run).hasStackTraceContaining("Make the class a bean");
    }
    assertThat(provider.requests()).isEmpty();
  }

  static class CallbackBean {
    @Bean
    FunctionToolCallback<?, ?> callback() {
      return (FunctionToolCallback<?, ?>) function();
    }

    @Bean
    ToolCallback decorated(@Qualifier("callback") ToolCallback callback) {
      return new Logged(callback);
    }
  }

  static class ProviderBeans {
    record Injected(
        @Qualifier("changing") ToolCallbackProvider changing,
        @Qualifier("methods") ToolCallbackProvider methods,
        @Qualifier("list") List<ToolCallback> list) {}

    @Bean(defaultCandidate = false)
    ToolCallbackProvider changing() {
      return () -> new ToolCallback[] {function()};
    }

    @Bean(defaultCandidate = false)
    ToolCallbackProvider methods() {
      return MethodToolCallbackProvider.builder().toolObjects(new Disk()).build();
    }

    @Bean(defaultCandidate = false)
    List<ToolCallback> list() {
      return List.of(function());
    }
  }

  @Test
  void aListedToolThatIsABeanIsGuardedOnceOnAModelThatIsNoneAndOnAnyOther() {
    App app =
        apps.of("openai", Disk.class, ProviderBeans.class, ProviderBeans.Injected.class)
            .bean(ToolCallback.class, function())
            .settings(LISTED)
            .start();
    ProviderBeans.Injected injected = app.get(ProviderBeans.Injected.class);

    for (ChatClient client :
        List.of(ChatClient.create(modelThatIsNoBean()), ChatApps.client(app))) {
      for (Object tool :
          List.of(
              app.get(Disk.class),
              app.get(ToolCallback.class),
              new Logged(app.get(ToolCallback.class)),
              injected.changing(),
              injected.methods(),
              injected.list())) {
        assertGuardedOnce(app, () -> client.prompt("Go").tools(tool).call().content());
      }
    }
  }

  @Test
  void aCallbackBeanThatIsCalledDirectlyIsGuardedAndKeepsItsClass() {
    App app = apps.bare(CallbackBean.class).settings(LISTED).start();

    for (ToolCallback callback :
        List.of(app.get(FunctionToolCallback.class), app.get(Logged.class))) {
      assertThatThrownBy(() -> callback.call(input("all")))
          .hasCauseInstanceOf(ApprovalRequiredException.class);
      assertThat(callback.call(input("a"))).isEqualTo("{\"what\":\"a\",\"bytes\":1}");
    }
    assertThat(arrived).containsExactly("a");
  }

  @Test
  void soIsAListedMethodOfABeanWhoseRecordsAreThoseOfItsCallback() {
    App app = apps.of("openai", Disk.class).settings(LISTED).start();
    Disk disk = app.get(Disk.class);
    provider.answer(toolCall("wipe", input("a")), text("Done"));
    ChatApps.client(app).prompt("Go").tools(new Disk()).call().content();

    assertThat(disk.wipe("a")).isEqualTo(new Wiped("a", 1));
    assertThat(disk.wipe("b")).isEqualTo(new Wiped("b", 1));
    assertThatThrownBy(() -> disk.wipe("all")).isInstanceOf(ApprovalRequiredException.class);
    assertThat(arrived).containsExactly("a", "b");
  }

  @Test
  void aListedToolThatCallsItselfMakesANewCall() {
    ToolCallback[] bean = new ToolCallback[1];
    App app =
        apps.bare()
            .bean(
                ToolCallback.class,
                FunctionToolCallback.builder("wipe", (Request it) -> bean[0].call(input("all")))
                    .inputType(Request.class)
                    .build())
            .settings("tools.wipe.effect=none", LISTED[2])
            .start();
    bean[0] = app.get(ToolCallback.class);

    assertThatThrownBy(() -> bean[0].call(input("a")))
        .hasRootCauseInstanceOf(ApprovalRequiredException.class);
  }

  @Test
  void aListedToolThatIsNoBeanIsGuardedOnEveryClientOfAModelBean() {
    App app = apps.of("openai").settings(LISTED).start();
    ChatModel model = app.get(ChatModel.class);
    ChatClient configured =
        app.get(ChatClientBuilderConfigurer.class)
            .configure(ChatClient.builder(modelThatIsNoBean()))
            .build();
    Advises adds = new Advises(0, it -> it.mutate().toolCallbacks(List.of(function())).build());
    Advises replaces = new Advises(0, it -> promptOptions(function()));
    Advises copies = new Advises(1_000, it -> it.mutate().temperature(0.1).build());

    for (ChatClient client :
        List.of(ChatClient.create(model), ChatClient.create(new Wrapper(model)), configured)) {
      assertGuardedOnce(
          app, () -> client.prompt("Go").tools(new Disk()).advisors(copies).call().content());
      assertGuardedOnce(app, () -> stream(client.prompt("Go").tools(function())));
      assertGuardedOnce(app, () -> stream(client.prompt("Go").advisors(adds, copies)));
      assertGuardedOnce(app, () -> client.prompt("Go").advisors(replaces).call().content());
    }
  }

  @Test
  void aToolThatAnAdvisorAddsAsksInTheNamedRun() {
    App app = apps.of("openai").settings(LISTED).start();
    provider.answer(toolCall("wipe", input("all")), text("Done"));

    stream(
        ChatApps.client(app)
            .prompt("Go")
            .advisors(new Advises(0, it -> promptOptions(function())))
            .advisors(all -> all.param(AgentRun.ID, "named")));

    assertThat(app.get(Approvals.class).pending())
        .extracting(Approval::runId)
        .containsExactly("named");
  }

  @Test
  void aClientOrABuilderThatIsABeanIsGuardedOnAnyModel() {
    App app =
        apps.bare()
            .bean(ChatClient.class, ChatClient.create(modelThatIsNoBean()))
            .bean(ChatClient.Builder.class, ChatClient.builder(modelThatIsNoBean()))
            .settings(LISTED)
            .start();

    for (ChatClient client : List.of(app.get(ChatClient.class), ChatApps.client(app))) {
      assertGuardedOnce(app, () -> client.prompt("Go").tools(function()).call().content());
    }
  }

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void suchAClientTellsItsModelOfAToolThatDoesNotExist(boolean streamed) {
    App app =
        apps.bare()
            .bean(ChatClient.class, ChatClient.create(modelThatIsNoBean()))
            .bean(ChatClient.Builder.class, ChatClient.builder(modelThatIsNoBean()))
            .start();

    for (ChatClient client : List.of(app.get(ChatClient.class), ChatApps.client(app))) {
      provider.answer(toolCall("erase", input("a")), text("Sorry"));
      assertThat(ChatApps.ask(client.prompt("Go").tools(function()), streamed)).isEqualTo("Sorry");
      assertThat(toldToModel(provider)).singleElement().asString().contains("does not exist");
    }
  }

  static sealed class Sealed extends Logged {
    Sealed() {
      super(function());
    }

    static final class Permitted extends Sealed {}
  }

  @Test
  void aCallbackBeanOfASealedClassIsGuardedByItsInterface() {
    ToolCallback callback =
        apps.bare(Sealed.class).settings(LISTED).start().get(ToolCallback.class);

    assertThatThrownBy(() -> callback.call(input("all")))
        .hasCauseInstanceOf(ApprovalRequiredException.class);
  }

  private static ToolCallingChatOptions promptOptions(ToolCallback tool) {
    return OpenAiChatOptions.builder().model("gpt").toolCallbacks(tool).build();
  }

  private static Prompt promptWith(ToolCallback tool) {
    return new Prompt("Go", promptOptions(tool));
  }

  private static void loop(
      Prompt first, Function<Prompt, ChatResponse> model, ToolCallingManager manager) {
    Prompt prompt = first;
    for (ChatResponse answer = model.apply(prompt);
        answer.hasToolCalls();
        answer = model.apply(prompt)) {
      prompt =
          new Prompt(
              manager.executeToolCalls(prompt, answer).conversationHistory(), first.getOptions());
    }
  }

  @Test
  void aLoopOfTheApplicationsOwnIsGuardedWhereItsModelOrItsManagerIsABean() {
    App app = apps.of("openai").settings(LISTED).start();
    ChatModel model = app.get(ChatModel.class);
    ToolCallingManager own = ToolCallingManager.builder().build();
    ToolCallingManager bean = app.get(ToolCallingManager.class);
    Function<Prompt, ChatResponse> client =
        prompt ->
            ChatApps.client(app)
                .prompt(prompt)
                .advisors(AdvisorParams.toolCallingAdvisorAutoRegister(false))
                .call()
                .chatResponse();

    assertGuardedOnce(app, () -> loop(promptWith(function()), model::call, own));
    assertGuardedOnce(app, () -> loop(promptWith(function()), model::call, bean));
    assertGuardedOnce(app, () -> loop(promptWith(function()), modelThatIsNoBean()::call, bean));
    assertGuardedOnce(app, () -> loop(promptWith(function()), client, bean));
  }

  @Test
  void optionsThatAreKeptServeEachCallerAsItself() {
    ThreadLocal<String> tenant = new ThreadLocal<>();
    App app = apps.of("openai").bean(AgentScope.class, tenant::get).settings(LISTED).start();
    ChatModel model = app.get(ChatModel.class);
    ChatOptions kept =
        ((OpenAiChatOptions) model.getOptions()).mutate().toolCallbacks(function()).build();
    Function<String, Runnable> asks =
        name ->
            () -> {
              tenant.set(name);
              provider.answer(toolCall("wipe", input("all")), text("Done"));
              loop(new Prompt("Go", kept), model::call, ToolCallingManager.builder().build());
              tenant.remove();
            };

    CompletableFuture.runAsync(asks.apply("acme")).join();
    asks.apply("globex").run();
    asks.apply("initech").run();

    assertThat(app.get(Approvals.class).pending())
        .extracting(Approval::scope)
        .containsExactlyInAnyOrder("acme", "globex", "initech");
  }

  public static class Desk {
    private final ChatModel model;
    private final Disk disk;
    private final ToolCallingManager manager;

    Desk(ChatModel model, Disk disk, ToolCallingManager manager) {
      this.manager = manager;
      this.model = model;
      this.disk = disk;
    }

    @AgentTask
    public void clean(String route) {
      ChatClientRequestSpec prompt = ChatClient.create(model).prompt("Go").tools(disk);
      switch (route) {
        case "call" -> prompt.call().content();
        case "stream" -> stream(prompt);
        default -> loop(promptWith(ToolCallbacks.from(disk)[0]), model::call, manager);
      }
    }
  }

  @Test
  void aTaskDoesNotEndDoneBecauseAHandMadeClientOrLoopSwallowedAFailure() {
    App app =
        apps.of("openai", Desk.class, Disk.class)
            .settings("tools.wipe.effect=once", "tools.wipe.key=#run")
            .start();
    provider.always(
        request ->
            request.body().contains("tool_call_id")
                ? text("Sorry")
                : toolCall("wipe", input("busy")));
    AgentTasks tasks = app.get(AgentTasks.class);

    for (String route : List.of("call", "stream", "loop")) {
      tasks.submit("clean", route, route);
      TaskState end =
          await()
              .atMost(Duration.ofMinutes(1))
              .until(
                  () -> tasks.find(route).orElseThrow().state(),
                  state -> state == TaskState.DONE || state == TaskState.DEAD);
      assertThat(end).as(route).isEqualTo(TaskState.DEAD);
    }
  }

  static class Logged implements ToolCallback {
    private final ToolCallback target;

    Logged(ToolCallback target) {
      this.target = target;
    }

    @Override
    public ToolDefinition getToolDefinition() {
      return target.getToolDefinition();
    }

    @Override
    public String call(String input) {
      return target.call(input);
    }
  }

  private record Wrapper(ChatModel target) implements ChatModel {
    @Override
    public ChatResponse call(Prompt prompt) {
      return target.call(prompt);
    }

    @Override
    public Flux<ChatResponse> stream(Prompt prompt) {
      return target.stream(prompt);
    }

    @Override
    public ChatOptions getOptions() {
      return target.getOptions();
    }
  }

  /** The loop of tool calls has the place 200. */
  private record Advises(int place, UnaryOperator<ToolCallingChatOptions> change)
      implements BaseAdvisor {
    @Override
    public ChatClientRequest before(ChatClientRequest request, AdvisorChain chain) {
      Prompt given = request.prompt();
      ChatOptions options = change.apply((ToolCallingChatOptions) given.getOptions());
      return request.mutate().prompt(new Prompt(given.getInstructions(), options)).build();
    }

    @Override
    public ChatClientResponse after(ChatClientResponse response, AdvisorChain chain) {
      return response;
    }

    @Override
    public int getOrder() {
      return Ordered.HIGHEST_PRECEDENCE + 100 + place;
    }
  }
}
