package dev.agentresilience.langchain4j;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;
import static java.util.concurrent.CompletableFuture.completedFuture;

import dev.agentresilience.agent.IncompleteCallException;
import dev.agentresilience.agent.ModelToolCall;
import dev.agentresilience.agent.ResultNote;
import dev.agentresilience.agent.ToolReply;
import dev.agentresilience.approval.DeniedWithNoteException;
import dev.agentresilience.failure.Disposition;
import dev.agentresilience.value.ValueCodec;
import dev.langchain4j.agent.tool.ToolExecutionRequest;
import dev.langchain4j.agent.tool.ToolSpecification;
import dev.langchain4j.data.message.Content;
import dev.langchain4j.data.message.TextContent;
import dev.langchain4j.exception.AsyncNotSupportedException;
import dev.langchain4j.exception.ToolArgumentsException;
import dev.langchain4j.exception.ToolErrorVisibleToLlm;
import dev.langchain4j.exception.ToolExecutionException;
import dev.langchain4j.internal.JsonSchemaElementUtils;
import dev.langchain4j.invocation.InvocationContext;
import dev.langchain4j.service.Result;
import dev.langchain4j.service.tool.DefaultToolExecutor;
import dev.langchain4j.service.tool.ToolExecutionResult;
import dev.langchain4j.service.tool.ToolExecutor;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionStage;
import org.jspecify.annotations.Nullable;
import org.springframework.core.ResolvableType;
import org.springframework.util.StringUtils;
import tools.jackson.databind.json.JsonMapper;

/**
 * A tool as a conversation calls it.
 *
 * @param mayEndCall whether the service may return its result in place of an answer
 * @param loop has the application's own error handlers
 */
record ConversationExecutor(
    ToolExecutor target,
    @Nullable ToolSpecification offered,
    boolean mayEndCall,
    ConversationToolService loop)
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
        : resultOf(
            service.conversation().callTool(new Request(service, request, context, false)).join());
  }

  @Override
  public CompletableFuture<ToolExecutionResult> executeAsync(
      ToolExecutionRequest request, InvocationContext context) {
    ServiceCall service = ServiceCalls.of(context);
    return service == null
        ? target.executeAsync(request, context)
        : service
            .conversation()
            .callTool(new Request(service, request, context, true))
            .thenApply(ConversationExecutor::resultOf);
  }

  static String schemaOf(@Nullable ToolSpecification offered) {
    return offered == null || offered.parameters() == null
        ? "{}"
        : JsonMapper.shared()
            .writeValueAsString(JsonSchemaElementUtils.toMap(offered.parameters()));
  }

  /** A conversation that has ended throws later, once chat memory holds this result. */
  private static ToolExecutionResult resultOf(ToolReply<ToolExecutionResult> reply) {
    if (reply.result() != null) {
      return reply.result();
    }
    if (reply.message() == null) {
      throw forHandler(requireNonNull(reply.thrown()));
    }
    return ToolExecutionResult.builder().isError(true).resultText(reply.message()).build();
  }

  /** The exception as LangChain4j gives it to the application's error handler. */
  private static RuntimeException forHandler(Throwable thrown) {
    if (thrown instanceof IncompleteCallException) {
      return new ToolArgumentsException(thrown);
    }
    return isWrapper(thrown) ? (RuntimeException) thrown : new ToolExecutionException(thrown);
  }

  private static boolean isWrapper(Throwable thrown) {
    return (thrown instanceof ToolExecutionException || thrown instanceof ToolArgumentsException)
        && thrown.getCause() != null;
  }

  private final class Request extends ModelToolCall<ToolExecutionResult> {
    private final ServiceCall service;
    private final ToolExecutionRequest request;
    private final InvocationContext context;
    private final boolean isAsync;
    private @Nullable String handlersMessage;

    Request(
        ServiceCall service,
        ToolExecutionRequest request,
        InvocationContext context,
        boolean isAsync) {
      super(request.name(), schemaOf(offered), requireNonNullElse(request.arguments(), ""));
      this.service = service;
      this.request = request;
      this.context = context;
      this.isAsync = isAsync;
    }

    /** A listed tool blocks also in an asynchronous service, on its thread for tools. */
    @Override
    protected ToolExecutionResult invoke() throws Throwable {
      try {
        return target.executeWithContext(toUse(), context);
      } catch (ToolExecutionException wrapper) {
        throw unwrap(wrapper);
      }
    }

    @Override
    protected CompletableFuture<ToolExecutionResult> start() {
      return isAsync
          ? target.executeAsync(toUse(), context)
          : completedFuture(target.executeWithContext(toUse(), context));
    }

    private ToolExecutionRequest toUse() {
      return inputToUse().equals(requireNonNullElse(request.arguments(), ""))
          ? request
          : request.toBuilder().arguments(inputToUse()).build();
    }

    @Override
    protected ToolExecutionResult withNote(ToolExecutionResult result, ResultNote note) {
      List<Content> parts = new ArrayList<>(result.resultContents());
      if (parts.size() == 1 && parts.get(0) instanceof TextContent only) {
        parts.set(0, TextContent.from(note.around(only.text())));
      } else {
        parts.add(0, TextContent.from(note.alone()));
      }
      return ToolExecutionResult.builder()
          .isError(result.isError())
          .result(result.result())
          .attributes(result.attributes())
          .resultContents(parts)
          .build();
    }

    @Override
    protected String textOf(ToolExecutionResult result) {
      if (result.isError()) {
        throw new IllegalStateException("Tool " + request.name() + " returned an error");
      }
      return requireNonNullElse(result.resultText(), "");
    }

    @Override
    protected ToolExecutionResult resultOf(String text) {
      return ToolExecutionResult.builder().resultText(text).build();
    }

    @Override
    protected String recordedFormOf(ToolExecutionResult result) {
      return codec().write(result);
    }

    @Override
    protected ToolExecutionResult fromRecorded(String text) {
      ToolExecutionResult result = codec().read(text);
      if (!mayEndCall || !ToolResultCodec.lacksObject(text)) {
        return result;
      }
      service.end(
          new IllegalStateException(
              "The result of tool %s is the service's own, but could not be recorded. %s"
                  .formatted(request.name(), ValueCodec.STORABLE_TYPES)));
      return result.toBuilder().isError(true).build();
    }

    /** The object beside the text is stored only where the service's method can return it. */
    private ToolResultCodec codec() {
      boolean isReturned =
          mayEndCall || isResult(ResolvableType.forType(context.methodReturnType()));
      ResolvableType type =
          target instanceof DefaultToolExecutor method
              ? awaited(ResolvableType.forMethodReturnType(method.originalMethod()))
              : ResolvableType.forClass(Object.class);
      return new ToolResultCodec(service.tools.engine().values(), isReturned ? type : null);
    }

    private static boolean isResult(ResolvableType type) {
      return awaited(type).toClass() == Result.class;
    }

    private static ResolvableType awaited(ResolvableType type) {
      return CompletionStage.class.isAssignableFrom(type.toClass())
          ? type.as(CompletionStage.class).getGeneric()
          : type;
    }

    @Override
    protected Throwable unwrap(Throwable thrown) {
      if (thrown instanceof AsyncNotSupportedException callersMistake) {
        throw callersMistake;
      }
      return isWrapper(thrown) ? requireNonNull(thrown.getCause()) : thrown;
    }

    /** An executor that the application made itself turns an exception into its message. */
    @Override
    protected @Nullable Throwable failureBehind(
        ToolExecutionResult result, @Nullable Throwable lastThrown) {
      return result.isError() ? lastThrown : null;
    }

    /** A handler would not be given a denial's note, which is written for the model. */
    @Override
    protected boolean needsMessage(Throwable thrown, boolean endsConversation) {
      return endsConversation
          || Disposition.decisiveIn(thrown) instanceof DeniedWithNoteException
          || !loop.hasHandlerFor(forHandler(thrown))
          || (service.conversation().isRecorded() && askHandler(thrown));
    }

    /** The journal needs the handler's words before LangChain4j would ask for them. */
    private boolean askHandler(Throwable thrown) {
      try {
        handlersMessage = loop.handle(forHandler(thrown), request, context);
        return true;
      } catch (RuntimeException refused) {
        // LangChain4j asks it again, and ends the call with what it throws.
        return false;
      }
    }

    @Override
    protected boolean isBadArguments(Throwable thrown) {
      return handlersMessage == null && thrown instanceof ToolArgumentsException;
    }

    @Override
    protected @Nullable String applicationsMessageIn(Throwable failure) {
      if (handlersMessage != null) {
        return handlersMessage;
      }
      return failure instanceof ToolErrorVisibleToLlm written
              && StringUtils.hasText(written.messageForLlm())
          ? written.messageForLlm()
          : null;
    }
  }
}
