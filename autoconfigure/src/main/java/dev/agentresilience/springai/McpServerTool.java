package dev.agentresilience.springai;

import dev.agentresilience.call.FailureWatch;
import dev.agentresilience.call.ToolSpec;
import dev.agentresilience.tool.ModelTools;
import dev.agentresilience.tool.ToolObjects;
import io.modelcontextprotocol.spec.McpError;
import io.modelcontextprotocol.spec.McpSchema;
import io.modelcontextprotocol.spec.McpSchema.CallToolRequest;
import io.modelcontextprotocol.spec.McpSchema.CallToolResult;
import io.modelcontextprotocol.spec.McpSchema.TextContent;
import java.lang.reflect.UndeclaredThrowableException;
import java.util.Objects;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.BiFunction;
import java.util.function.Supplier;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;
import org.springframework.util.StringUtils;
import reactor.core.publisher.Mono;
import reactor.core.scheduler.Schedulers;
import tools.jackson.databind.json.JsonMapper;

/** One tool of this application's MCP server. Its failures leave as tool errors of one line. */
final class McpServerTool {
  /** Starts the stored text of a result that is more than one text. It must never change. */
  private static final String WHOLE_RESULT = "mcp-result:";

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
    if (needsGuard(handler)) {
      return (client, request) -> callListed(request, () -> handler.apply(client, request));
    }
    return (client, request) -> {
      try (FailureWatch watch = FailureWatch.open(tools.engine())) {
        try {
          return reworded(handler.apply(client, request), watch, handler);
        } catch (RuntimeException thrown) {
          return errorFor(thrown, watch);
        }
      }
    };
  }

  <C> BiFunction<C, CallToolRequest, Mono<CallToolResult>> reactive(
      BiFunction<C, CallToolRequest, Mono<CallToolResult>> handler) {
    if (needsGuard(handler)) {
      return (client, request) ->
          Mono.deferContextual(
                  context ->
                      Mono.just(
                          callListed(
                              request,
                              () ->
                                  Objects.requireNonNull(
                                      handler
                                          .apply(client, request)
                                          .contextWrite(context)
                                          .block()))))
              .subscribeOn(Schedulers.boundedElastic());
    }
    return (client, request) ->
        Mono.using(
            () -> FailureWatch.open(tools.engine()),
            watch ->
                Mono.defer(() -> handler.apply(client, request))
                    .map(result -> reworded(result, watch, handler))
                    .onErrorResume(Exception.class, thrown -> Mono.just(errorFor(thrown, watch))));
  }

  /** A bean's own guard is the better one, since it sees the failure itself and not its text. */
  private boolean needsGuard(Object handler) {
    tools.objects().useBeans(handler);
    return tools.isListed(name) && !CallbackBeans.guardsItself(handler, name);
  }

  /** Spring AI has already put the exception's message into the result, and dropped the rest. */
  private CallToolResult reworded(CallToolResult result, FailureWatch watch, Object handler) {
    if (!Boolean.TRUE.equals(result.isError())) {
      return result;
    }
    String text = textOf(result);
    ToolSpec spec = tools.specOf(name);
    Throwable failure =
        watch.find(
            (tool, thrown) ->
                (spec == null ? StringUtils.hasText(thrown.getMessage()) : tool.equals(spec.name()))
                    && text.contains(String.valueOf(thrown.getMessage())));
    if (failure != null) {
      return error(failure);
    }
    boolean mayBeDeliberate =
        spec == null || spec.resultType().toClass().isAssignableFrom(CallToolResult.class);
    boolean isWorded =
        ToolObjects.layersOf(handler).stream().anyMatch(CallbackBeans.Guarded.class::isInstance);
    return mayBeDeliberate || isWorded ? result : error(new ToolError());
  }

  private CallToolResult errorFor(Exception thrown, FailureWatch watch) {
    if (thrown instanceof McpError protocol) {
      throw protocol;
    }
    if (thrown instanceof UndeclaredThrowableException && thrown.getCause() != null) {
      return error(thrown.getCause());
    }
    // Spring AI itself fails at an exception that has no message.
    ToolSpec spec = tools.specOf(name);
    Throwable failure =
        watch.find(
            (tool, seen) -> spec != null && tool.equals(spec.name()) && seen.getMessage() == null);
    return error(failure == null ? thrown : failure);
  }

  private CallToolResult callListed(CallToolRequest request, Supplier<CallToolResult> handler) {
    AtomicReference<@Nullable CallToolResult> fresh = new AtomicReference<>();
    String input = JsonMapper.shared().writeValueAsString(request.arguments());
    try {
      String stored =
          tools.call(
              name,
              schema,
              input,
              () -> {
                CallToolResult result = handler.get();
                if (Boolean.TRUE.equals(result.isError())) {
                  throw new ToolError();
                }
                fresh.set(result);
                return storedFormOf(result);
              });
      CallToolResult result = fresh.get();
      return result != null ? result : replayOf(Objects.requireNonNullElse(stored, ""));
    } catch (McpError | Error notTheModels) {
      throw notTheModels;
    } catch (Throwable failure) {
      return error(failure);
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
    String text = textOf(result);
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

  private CallToolResult error(Throwable failure) {
    return CallToolResult.builder()
        .isError(true)
        .addTextContent(tools.lineFor(name, failure))
        .build();
  }

  private static String textOf(CallToolResult result) {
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
