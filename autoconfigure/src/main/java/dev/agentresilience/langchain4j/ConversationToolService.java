package dev.agentresilience.langchain4j;

import dev.agentresilience.agent.UnknownToolCall;
import dev.langchain4j.agent.tool.ReturnBehavior;
import dev.langchain4j.agent.tool.ToolExecutionRequest;
import dev.langchain4j.agent.tool.ToolSpecification;
import dev.langchain4j.data.message.ChatMessage;
import dev.langchain4j.data.message.ToolExecutionResultMessage;
import dev.langchain4j.data.message.UserMessage;
import dev.langchain4j.exception.ToolArgumentsException;
import dev.langchain4j.invocation.InvocationContext;
import dev.langchain4j.memory.ChatMemory;
import dev.langchain4j.model.chat.request.ChatRequest;
import dev.langchain4j.model.chat.request.ChatRequestParameters;
import dev.langchain4j.model.chat.response.ChatResponse;
import dev.langchain4j.service.AiServiceContext;
import dev.langchain4j.service.tool.ToolExecution;
import dev.langchain4j.service.tool.ToolExecutionResult;
import dev.langchain4j.service.tool.ToolExecutor;
import dev.langchain4j.service.tool.ToolService;
import dev.langchain4j.service.tool.ToolServiceContext;
import dev.langchain4j.service.tool.ToolServiceResult;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * An AI service's loop of tool calls, with each tool wrapped. It looks for the application at each
 * use, since a service may be built before that has started.
 */
final class ConversationToolService extends ToolService {
  private boolean hasStrategyForUnknownTools;

  @Override
  public void hallucinatedToolNameStrategy(
      Function<ToolExecutionRequest, ToolExecutionResultMessage> strategy) {
    super.hallucinatedToolNameStrategy(strategy);
    hasStrategyForUnknownTools = true;
  }

  /** Without a strategy of the application's, LangChain4j would end the conversation. */
  @Override
  public ToolExecutionResult applyToolHallucinationStrategy(ToolExecutionRequest request) {
    ServiceCall call = ServiceCalls.current();
    if (call == null || hasStrategyForUnknownTools) {
      return super.applyToolHallucinationStrategy(request);
    }
    UnknownToolCall unknown = new UnknownToolCall(Objects.toString(request.name(), ""));
    String message = call.conversation().callTool(unknown).join().message();
    return ToolExecutionResult.builder().isError(true).resultText(message).build();
  }

  @Override
  public ToolServiceContext createContext(
      InvocationContext invocation, UserMessage question, List<ChatMessage> messages) {
    return wrapAll(
        super.createContext(invocation, question, messages), ServiceCalls.of(invocation));
  }

  /**
   * A conversation that a tool has ended throws only here. By now chat memory holds a result for
   * each tool call, without which a provider would refuse every later request.
   */
  @Override
  public NextChatRequest prepareNextChatRequest(
      AiServiceContext service,
      Object memoryId,
      List<ChatMessage> messages,
      InvocationContext invocation,
      ToolServiceContext tools,
      Map<ToolExecutionRequest, ToolExecutionResult> results,
      ChatRequestParameters parameters) {
    ServiceCall call = ServiceCalls.of(invocation);
    RuntimeException ending = call == null ? null : call.ending();
    if (ending != null) {
      throw ending;
    }
    NextChatRequest next =
        super.prepareNextChatRequest(
            service, memoryId, messages, invocation, tools, results, parameters);
    return new NextChatRequest(
        next.chatRequest(),
        next.messages(),
        wrapAll(next.toolServiceContext(), call),
        next.parameters());
  }

  /**
   * A recorded conversation that has ended will go on from here, so LangChain4j must not take its
   * end for a tool's error and compensate the earlier tools.
   */
  @Override
  public ToolResultsOutcome processToolResults(
      AiServiceContext service,
      List<ToolExecutionRequest> requests,
      Map<ToolExecutionRequest, ToolExecutionResult> results,
      List<ToolExecution> executions,
      InvocationContext invocation,
      ToolServiceContext tools) {
    ServiceCall call = ServiceCalls.known(invocation);
    RuntimeException ending = call == null ? null : call.ending();
    if (call != null
        && ending != null
        && call.conversation().isRecorded()
        && (call.defersMemory() || !service.hasChatMemory())) {
      throw ending;
    }
    return super.processToolResults(service, requests, results, executions, invocation, tools);
  }

  /** A dynamic provider may add tools before any round trip. */
  private ToolServiceContext wrapAll(ToolServiceContext tools, @Nullable ServiceCall call) {
    if (tools.toolExecutors().values().stream().allMatch(ConversationExecutor.class::isInstance)) {
      return tools;
    }
    if (call != null) {
      tools.toolExecutors().values().forEach(call.tools.targets()::useBeans);
    }
    Map<String, ToolSpecification> offered = new HashMap<>();
    tools.availableTools().forEach(tool -> offered.put(tool.name(), tool));
    tools.effectiveTools().forEach(tool -> offered.put(tool.name(), tool));
    Map<String, ToolExecutor> wrapped = new HashMap<>(tools.toolExecutors());
    wrapped.replaceAll(
        (name, executor) ->
            executor instanceof ConversationExecutor
                ? executor
                : new ConversationExecutor(
                    executor,
                    offered.get(name),
                    tools.returnBehavior(name) != ReturnBehavior.TO_LLM,
                    this));
    return tools.toBuilder().toolExecutors(wrapped).build();
  }

  @Override
  public ToolServiceResult executeInferenceAndToolsLoop(
      AiServiceContext service,
      Object memoryId,
      ChatResponse answer,
      ChatRequestParameters parameters,
      List<ChatMessage> messages,
      ChatMemory memory,
      InvocationContext invocation,
      ToolServiceContext tools,
      Function<ChatRequest, ChatResponse> model) {
    noteNoStream(invocation);
    return super.executeInferenceAndToolsLoop(
        service, memoryId, answer, parameters, messages, memory, invocation, tools, model);
  }

  @Override
  public CompletableFuture<ToolServiceResult> executeInferenceAndToolsLoopAsync(
      AiServiceContext service,
      Object memoryId,
      ChatResponse answer,
      ChatRequestParameters parameters,
      List<ChatMessage> messages,
      ChatMemory memory,
      InvocationContext invocation,
      ToolServiceContext tools,
      CompletableFuture<?> cancellation,
      Function<ChatRequest, CompletableFuture<ChatResponse>> model) {
    noteNoStream(invocation);
    return super.executeInferenceAndToolsLoopAsync(
        service,
        memoryId,
        answer,
        parameters,
        messages,
        memory,
        invocation,
        tools,
        cancellation,
        model);
  }

  private static void noteNoStream(InvocationContext invocation) {
    ServiceCall call = ServiceCalls.of(invocation);
    if (call != null) {
      call.markNotStreamed();
    }
  }

  /** Whether the application has set an error handler that LangChain4j would give this to. */
  boolean hasHandlerFor(Throwable thrown) {
    return thrown instanceof ToolArgumentsException
        ? super.hasExplicitArgumentsErrorHandler()
        : super.hasExplicitExecutionErrorHandler();
  }

  /** The words of the application's error handler for a failure. */
  String handle(
      RuntimeException failure, ToolExecutionRequest request, InvocationContext invocation) {
    ToolExecutor failing =
        (call, memoryId) -> {
          throw failure;
        };
    return executeWithErrorHandling(
            request, failing, invocation, argumentsErrorHandler(), executionErrorHandler())
        .resultText();
  }

  /** LangChain4j would otherwise warn that exceptions' messages reach the model. */
  @Override
  public boolean hasExplicitExecutionErrorHandler() {
    return super.hasExplicitExecutionErrorHandler() || ServiceCalls.isInstalled();
  }

  @Override
  public boolean hasExplicitArgumentsErrorHandler() {
    return super.hasExplicitArgumentsErrorHandler() || ServiceCalls.isInstalled();
  }
}
