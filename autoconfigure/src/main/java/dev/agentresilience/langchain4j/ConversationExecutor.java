package dev.agentresilience.langchain4j;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;
import static java.util.concurrent.CompletableFuture.completedFuture;

import dev.agentresilience.tool.IncompleteCallException;
import dev.agentresilience.tool.ModelToolCall;
import dev.langchain4j.agent.tool.ToolExecutionRequest;
import dev.langchain4j.agent.tool.ToolSpecification;
import dev.langchain4j.exception.AsyncNotSupportedException;
import dev.langchain4j.exception.ToolArgumentsException;
import dev.langchain4j.exception.ToolErrorVisibleToLlm;
import dev.langchain4j.exception.ToolExecutionException;
import dev.langchain4j.internal.Exceptions;
import dev.langchain4j.internal.JsonSchemaElementUtils;
import dev.langchain4j.invocation.InvocationContext;
import dev.langchain4j.service.tool.ToolExecutionResult;
import dev.langchain4j.service.tool.ToolExecutor;
import java.util.concurrent.CompletableFuture;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;
import org.springframework.util.StringUtils;
import tools.jackson.databind.json.JsonMapper;

/**
 * A tool as a conversation calls it.
 *
 * @param hasHandlerFor whether the application words such a failure itself
 */
record ConversationExecutor(
    ToolExecutor target, @Nullable ToolSpecification offered, Predicate<Throwable> hasHandlerFor)
    implements ToolExecutor {

  @Override
  public String execute(ToolExecutionRequest request, Object memoryId) {
    return target.execute(request, memoryId);
  }

  @Override
  public ToolExecutionResult executeWithContext(
      ToolExecutionRequest request, InvocationContext context) {
    ServiceCall service = ServiceCalls.of(context);
    return service == null
        ? target.executeWithContext(request, context)
        : service.conversation().resume(() -> new Execution(service, request, context).blocking());
  }

  @Override
  public CompletableFuture<ToolExecutionResult> executeAsync(
      ToolExecutionRequest request, InvocationContext context) {
    ServiceCall service = ServiceCalls.of(context);
    return service == null
        ? target.executeAsync(request, context)
        : service.conversation().resume(() -> new Execution(service, request, context).async());
  }

  private String schema() {
    return offered == null || offered.parameters() == null
        ? "{}"
        : JsonMapper.shared()
            .writeValueAsString(JsonSchemaElementUtils.toMap(offered.parameters()));
  }

  /** What the tool threw, without LangChain4j's wrapper. */
  private static Throwable ownOf(Throwable thrown) {
    boolean isWrapper =
        thrown instanceof ToolExecutionException || thrown instanceof ToolArgumentsException;
    return isWrapper ? requireNonNullElse(thrown.getCause(), thrown) : thrown;
  }

  private static ToolExecutionResult error(String text) {
    return ToolExecutionResult.builder().isError(true).resultText(text).build();
  }

  private final class Execution {
    private final ServiceCall service;
    private final ToolExecutionRequest request;
    private final InvocationContext context;
    private final String schema = schema();
    private final String input;
    private final ModelToolCall call;
    private volatile @Nullable ToolExecutionResult ofListed;

    Execution(ServiceCall service, ToolExecutionRequest request, InvocationContext context) {
      this.service = service;
      this.request = request;
      this.context = context;
      input = requireNonNullElse(request.arguments(), "");
      call = service.tools.askedFor(service.conversation(), request.name(), schema, input);
    }

    ToolExecutionResult blocking() {
      Object result;
      try {
        result =
            call.run(() -> isListed() ? runListed() : target.executeWithContext(request, context));
      } catch (Error fatal) {
        throw fatal;
      } catch (Throwable thrown) {
        return failed(thrown);
      }
      return returned((ToolExecutionResult) requireNonNull(result));
    }

    /** A listed tool is guarded as one that blocks, and this is a thread for tools. */
    CompletableFuture<ToolExecutionResult> async() {
      if (isListed()) {
        return completedFuture(blocking());
      }
      CompletableFuture<?> started;
      try {
        started =
            (CompletableFuture<?>)
                requireNonNull(call.run(() -> target.executeAsync(request, context)));
      } catch (Error fatal) {
        throw fatal;
      } catch (Throwable thrown) {
        return completedFuture(failed(thrown));
      }
      return started.handle(
          (result, thrown) ->
              thrown == null
                  ? returned((ToolExecutionResult) result)
                  : failed(Exceptions.unwrapCompletionException(thrown)));
    }

    private boolean isListed() {
      return service.tools.isListed(request.name());
    }

    private ToolExecutionResult runListed() throws Throwable {
      String text = service.tools.call(request.name(), schema, input, this::attemptListed);
      ToolExecutionResult fresh = ofListed;
      return fresh != null
          ? fresh
          : ToolExecutionResult.builder().resultText(requireNonNullElse(text, "")).build();
    }

    private String attemptListed() throws Throwable {
      ToolExecutionResult result;
      try {
        result = target.executeWithContext(request, context);
      } catch (ToolExecutionException wrapper) {
        throw ownOf(wrapper);
      }
      if (result.isError()) {
        throw new IllegalStateException("Tool " + request.name() + " returned an error");
      }
      ofListed = result;
      return result.resultText();
    }

    private ToolExecutionResult returned(ToolExecutionResult result) {
      // An executor that the application made itself turns an exception into its message.
      Throwable hidden = result.isError() ? call.lastThrown() : null;
      if (hidden != null) {
        call.failed(hidden);
        return error(lineFor(hidden));
      }
      RuntimeException ending = call.returned();
      return ending == null ? result : error(lineFor(ending));
    }

    private ToolExecutionResult failed(Throwable thrown) {
      if (thrown instanceof AsyncNotSupportedException callersMistake) {
        throw callersMistake;
      }
      Throwable failure = ownOf(thrown);
      boolean isIncomplete = thrown instanceof IncompleteCallException;
      RuntimeException forHandler =
          isIncomplete
              ? new ToolArgumentsException(thrown)
              : thrown.equals(failure)
                  ? new ToolExecutionException(thrown)
                  : (RuntimeException) thrown;
      if (call.failed(failure) == null && hasHandlerFor.test(forHandler)) {
        throw forHandler;
      }
      return error(
          thrown instanceof ToolArgumentsException
              ? service.tools.lineForBadArguments(request.name(), failure)
              : lineFor(failure));
    }

    private String lineFor(Throwable failure) {
      return failure instanceof ToolErrorVisibleToLlm written
              && StringUtils.hasText(written.messageForLlm())
          ? written.messageForLlm()
          : call.lineFor(failure);
    }
  }
}
