package dev.agentresilience.springai.mcp;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;
import static java.util.concurrent.CompletableFuture.completedFuture;

import dev.agentresilience.agent.Conversation;
import dev.agentresilience.agent.FailureWatch;
import dev.agentresilience.agent.ModelToolCall;
import dev.agentresilience.agent.ResultNote;
import dev.agentresilience.agent.ToolReply;
import dev.agentresilience.call.spec.ToolSpec;
import dev.agentresilience.springai.conversation.CallbackBeans;
import dev.agentresilience.tool.listed.ModelTools;
import dev.agentresilience.tool.listed.ToolTargets;
import io.modelcontextprotocol.spec.McpError;
import io.modelcontextprotocol.spec.McpSchema;
import io.modelcontextprotocol.spec.McpSchema.CallToolRequest;
import io.modelcontextprotocol.spec.McpSchema.CallToolResult;
import io.modelcontextprotocol.spec.McpSchema.TextContent;
import java.lang.reflect.UndeclaredThrowableException;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutionException;
import java.util.function.BiFunction;
import java.util.function.Function;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;
import org.springframework.util.StringUtils;
import reactor.core.publisher.Mono;
import reactor.core.scheduler.Schedulers;
import tools.jackson.core.type.TypeReference;
import tools.jackson.databind.json.JsonMapper;

/**
 * One tool of this application's MCP server. Its failures leave as tool errors with the message for
 * the model.
 */
final class McpServerTool {
  /** Starts the stored text of a result that is more than one text. It must never change. */
  private static final String WHOLE_RESULT = "mcp-result:";

  private static final TypeReference<Map<String, Object>> ARGUMENTS = new TypeReference<>() {};

  private final String name;
  private final String schema;
  private final boolean isStructured;
  private final ModelTools tools;

  McpServerTool(McpSchema.Tool tool, ModelTools tools) {
    name = tool.name();
    schema = JsonMapper.shared().writeValueAsString(tool.inputSchema());
    isStructured = tool.outputSchema() != null;
    this.tools = tools;
  }

  <C> BiFunction<C, CallToolRequest, CallToolResult> blocking(
      BiFunction<C, CallToolRequest, CallToolResult> handler) {
    boolean needsGuard = needsGuard(handler);
    return (client, request) -> {
      try (Request call =
          new Request(
              request, handler, needsGuard, used -> completedFuture(handler.apply(client, used)))) {
        return resultOf(call.send().join());
      }
    };
  }

  <C> BiFunction<C, CallToolRequest, Mono<CallToolResult>> reactive(
      BiFunction<C, CallToolRequest, Mono<CallToolResult>> handler) {
    boolean needsGuard = needsGuard(handler);
    return (client, request) -> {
      Mono<CallToolResult> result =
          Mono.deferContextual(
              context ->
                  Mono.using(
                      () ->
                          new Request(
                              request,
                              handler,
                              needsGuard,
                              used -> handler.apply(client, used).contextWrite(context).toFuture()),
                      call -> Mono.fromFuture(call.send()).map(McpServerTool::resultOf)));
      // The guard of a listed tool blocks.
      return needsGuard ? result.subscribeOn(Schedulers.boundedElastic()) : result;
    };
  }

  /** A bean's own guard is the better one, since it sees the failure itself and not its text. */
  private boolean needsGuard(Object handler) {
    tools.targets().useBeans(handler);
    return tools.isListed(name) && !CallbackBeans.guardsItself(handler, name);
  }

  private static CallToolResult resultOf(ToolReply<CallToolResult> reply) {
    return reply.result() != null
        ? reply.result()
        : CallToolResult.builder()
            .isError(true)
            .addTextContent(requireNonNull(reply.message()))
            .build();
  }

  /** One call from a client. Its model is elsewhere, so the call is a conversation of its own. */
  private final class Request extends ModelToolCall<CallToolResult> implements AutoCloseable {
    private final Object handler;
    private final boolean needsGuard;
    private final CallToolRequest request;
    private final Function<CallToolRequest, CompletableFuture<CallToolResult>> body;
    private final FailureWatch watch = FailureWatch.open(tools.engine());
    private volatile @Nullable CompletableFuture<CallToolResult> started;

    Request(
        CallToolRequest request,
        Object handler,
        boolean needsGuard,
        Function<CallToolRequest, CompletableFuture<CallToolResult>> body) {
      super(name, schema, JsonMapper.shared().writeValueAsString(request.arguments()));
      this.request = request;
      this.handler = handler;
      this.needsGuard = needsGuard;
      this.body = body;
    }

    CompletableFuture<ToolReply<CallToolResult>> send() {
      return Conversation.begin(tools, null).callTool(this);
    }

    @Override
    protected CallToolResult invoke() throws Throwable {
      CompletableFuture<CallToolResult> result = body.apply(toUse());
      try {
        return result.get();
      } catch (ExecutionException failed) {
        throw requireNonNull(failed.getCause());
      } finally {
        result.cancel(true);
      }
    }

    @Override
    protected CompletableFuture<CallToolResult> start() {
      CompletableFuture<CallToolResult> result = body.apply(toUse());
      started = result;
      return result;
    }

    private CallToolRequest toUse() {
      return inputToUse().equals(JsonMapper.shared().writeValueAsString(request.arguments()))
          ? request
          : new CallToolRequest(
              request.name(),
              JsonMapper.shared().readValue(inputToUse(), ARGUMENTS),
              request.meta());
    }

    @Override
    protected CallToolResult withNote(CallToolResult result, ResultNote note) {
      List<McpSchema.Content> parts = new ArrayList<>(result.content());
      parts.add(new TextContent(note.alone()));
      return new CallToolResult(parts, result.isError(), result.structuredContent(), result.meta());
    }

    @Override
    protected boolean isGuardedInside() {
      return !needsGuard;
    }

    @Override
    protected String textOf(CallToolResult result) {
      if (Boolean.TRUE.equals(result.isError())) {
        throw new ToolError();
      }
      return storedFormOf(result);
    }

    @Override
    protected CallToolResult resultOf(String text) {
      return replayOf(text);
    }

    @Override
    protected Throwable unwrap(Throwable thrown) {
      if (thrown instanceof McpError protocol) {
        throw protocol;
      }
      if (thrown instanceof UndeclaredThrowableException && thrown.getCause() != null) {
        return thrown.getCause();
      }
      // Spring AI itself fails at an exception that has no message.
      ToolSpec spec = needsGuard ? null : tools.specOf(name);
      return requireNonNullElse(
          watch.find(
              (tool, seen) ->
                  spec != null && tool.equals(spec.name()) && seen.getMessage() == null),
          thrown);
    }

    /**
     * Spring AI has put the exception's message into the result and dropped the rest, maybe on a
     * thread that no context reaches. Only that text tells it from an error result of the tool's
     * own.
     */
    @Override
    protected @Nullable Throwable failureBehind(
        CallToolResult result, @Nullable Throwable lastThrown) {
      if (!Boolean.TRUE.equals(result.isError())) {
        return null;
      }
      String text = textIn(result);
      ToolSpec spec = tools.specOf(name);
      Throwable failure =
          watch.find(
              (tool, thrown) ->
                  (spec == null
                          ? StringUtils.hasText(thrown.getMessage())
                          : tool.equals(spec.name()))
                      && text.contains(String.valueOf(thrown.getMessage())));
      if (failure != null) {
        return failure;
      }
      boolean mayBeDeliberate =
          spec == null || spec.resultType().toClass().isAssignableFrom(CallToolResult.class);
      boolean hasMessageForModel =
          ToolTargets.layersOf(handler).stream().anyMatch(CallbackBeans.Guarded.class::isInstance);
      return mayBeDeliberate || hasMessageForModel ? null : new ToolError();
    }

    /** Also cancels a call that its client has given up. */
    @Override
    public void close() {
      watch.close();
      CompletableFuture<CallToolResult> result = started;
      if (result != null) {
        result.cancel(true);
      }
    }
  }

  /** Plain text where that is all there is, so that any other route can replay it too. */
  private String storedFormOf(CallToolResult result) {
    boolean isOneText =
        result.content().size() <= 1
            && result.content().stream().allMatch(TextContent.class::isInstance);
    if (isOneText && isStructured) {
      return JsonMapper.shared().writeValueAsString(result.structuredContent());
    }
    String text = textIn(result);
    return isOneText && result.structuredContent() == null && !text.startsWith(WHOLE_RESULT)
        ? text
        : WHOLE_RESULT + JsonMapper.shared().writeValueAsString(result);
  }

  private CallToolResult replayOf(String stored) {
    if (stored.startsWith(WHOLE_RESULT)) {
      return JsonMapper.shared()
          .readValue(stored.substring(WHOLE_RESULT.length()), CallToolResult.class);
    }
    CallToolResult.Builder result = CallToolResult.builder().addTextContent(stored).isError(false);
    return isStructured
        ? result.structuredContent(JsonMapper.shared().readValue(stored, Object.class)).build()
        : result.build();
  }

  private static String textIn(CallToolResult result) {
    return result.content().stream()
        .filter(TextContent.class::isInstance)
        .map(content -> ((TextContent) content).text())
        .collect(Collectors.joining("\n"));
  }

  /** Stands for a failure of which only the text is left. */
  private static final class ToolError extends RuntimeException {
    private static final long serialVersionUID = 1L;
  }
}
