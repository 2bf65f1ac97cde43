package dev.agentresilience.langchain4j;

import dev.agentresilience.agent.Conversation;
import dev.agentresilience.tool.listed.ModelTools;
import dev.langchain4j.internal.CurrentInvocation;
import dev.langchain4j.invocation.InvocationContext;
import dev.langchain4j.model.chat.request.ChatRequest;
import java.util.Collections;
import java.util.Deque;
import java.util.Map;
import java.util.UUID;
import java.util.WeakHashMap;
import java.util.concurrent.ConcurrentLinkedDeque;
import org.jspecify.annotations.Nullable;

/** The calls of AI services that are under way, and the application that serves them. */
public final class ServiceCalls implements AutoCloseable {
  /** AI services are built by a static method, where no bean can be reached. */
  private static final Deque<ServiceCalls> RUNNING = new ConcurrentLinkedDeque<>();

  /**
   * Each lives as long as its {@link InvocationContext} holds the id, since a stream that is
   * cancelled or never started reports no end. So a call must refer to neither of the two.
   */
  private static final Map<UUID, ServiceCall> CALLS =
      Collections.synchronizedMap(new WeakHashMap<>());

  private final ModelTools tools;

  private ServiceCalls(ModelTools tools) {
    this.tools = tools;
  }

  /** Serves every AI service of this JVM until it is closed, or a later application starts. */
  public static ServiceCalls install(ModelTools tools) {
    ServiceCalls calls = new ServiceCalls(tools);
    RUNNING.addFirst(calls);
    return calls;
  }

  static boolean isInstalled() {
    return !RUNNING.isEmpty();
  }

  /** Begins it on this thread if it is new. Null while no application runs. */
  static @Nullable ServiceCall of(InvocationContext context) {
    ServiceCall known = CALLS.get(context.invocationId());
    if (known != null) {
      return known;
    }
    // A call in a run belongs to that run's application, even if a later one has started.
    ServiceCalls serving =
        RUNNING.stream()
            .filter(calls -> Conversation.isInRun(calls.tools))
            .findFirst()
            .orElseGet(RUNNING::peekFirst);
    if (serving == null) {
      return null;
    }
    UUID id = context.invocationId();
    UUID copy = new UUID(id.getMostSignificantBits(), id.getLeastSignificantBits());
    ServiceCall begun = new ServiceCall(serving.tools, copy);
    return CALLS.computeIfAbsent(id, same -> begun);
  }

  /** As {@link #of}, but begins it only in a run. */
  static @Nullable ServiceCall inRun(InvocationContext context) {
    return RUNNING.stream().anyMatch(calls -> Conversation.isInRun(calls.tools))
        ? of(context)
        : known(context);
  }

  static @Nullable ServiceCall known(InvocationContext context) {
    return CALLS.get(context.invocationId());
  }

  /** The one that makes this request, if a durable run records it. */
  static @Nullable ServiceCall recording(ChatRequest request) {
    ServiceCall call = current();
    return call != null && call.identify(request) ? call : null;
  }

  /** The one for which LangChain4j works on this thread. */
  static @Nullable ServiceCall current() {
    return isInstalled() ? CALLS.get(CurrentInvocation.invocationId()) : null;
  }

  @Override
  public void close() {
    RUNNING.remove(this);
  }
}
