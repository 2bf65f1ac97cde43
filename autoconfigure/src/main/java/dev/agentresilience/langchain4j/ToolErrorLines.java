package dev.agentresilience.langchain4j;

import dev.agentresilience.call.Conversation;
import dev.agentresilience.tool.ModelTools;
import dev.langchain4j.agent.tool.ToolExecutionRequest;
import dev.langchain4j.exception.ToolErrorVisibleToLlm;
import dev.langchain4j.invocation.InvocationContext;
import dev.langchain4j.service.tool.ToolErrorContext;
import dev.langchain4j.service.tool.ToolErrorHandlerResult;
import java.util.Collections;
import java.util.Deque;
import java.util.Map;
import java.util.Objects;
import java.util.UUID;
import java.util.WeakHashMap;
import java.util.concurrent.ConcurrentLinkedDeque;
import org.jspecify.annotations.Nullable;
import org.springframework.util.StringUtils;

/** Tells the model of an AI service what became of a tool call, and stops one that repeats. */
public final class ToolErrorLines implements AutoCloseable {
  /** AI services are built by a static method, where no bean can be reached. */
  private static final Deque<ToolErrorLines> RUNNING = new ConcurrentLinkedDeque<>();

  private final ModelTools tools;

  /** Each lives as long as its {@link InvocationContext} holds the id. */
  private final Map<UUID, Conversation> conversations =
      Collections.synchronizedMap(new WeakHashMap<>());

  private ToolErrorLines(ModelTools tools) {
    this.tools = tools;
  }

  /** Serves every AI service of this JVM until it is closed, or a later application starts. */
  public static ToolErrorLines install(ModelTools tools) {
    ToolErrorLines lines = new ToolErrorLines(tools);
    RUNNING.addFirst(lines);
    return lines;
  }

  static @Nullable ToolErrorLines current() {
    return RUNNING.peekFirst();
  }

  ToolErrorHandlerResult toolFailed(Throwable failure, ToolErrorContext context) {
    count(failure, context);
    return ToolErrorHandlerResult.text(
        failure instanceof ToolErrorVisibleToLlm written
                && StringUtils.hasText(written.messageForLlm())
            ? written.messageForLlm()
            : tools.lineFor(context.toolExecutionRequest().name(), failure));
  }

  ToolErrorHandlerResult argumentsFailed(Throwable failure, ToolErrorContext context) {
    count(failure, context);
    return ToolErrorHandlerResult.text(
        tools.lineForBadArguments(context.toolExecutionRequest().name(), failure));
  }

  private void count(Throwable failure, ToolErrorContext context) {
    ToolExecutionRequest request = context.toolExecutionRequest();
    tools.failed(
        conversations.computeIfAbsent(
            context.invocationContext().invocationId(),
            id -> Conversation.begin(tools.engine(), null)),
        request.name(),
        Objects.requireNonNullElse(request.arguments(), ""),
        failure);
  }

  @Override
  public void close() {
    RUNNING.remove(this);
  }
}
