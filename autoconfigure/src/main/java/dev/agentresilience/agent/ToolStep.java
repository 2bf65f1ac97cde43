package dev.agentresilience.agent;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;
import static java.util.concurrent.CompletableFuture.completedFuture;

import dev.agentresilience.tool.InputSchema;
import dev.agentresilience.tool.JsonArguments;
import dev.agentresilience.tool.MistakesException;
import dev.agentresilience.tool.ModelTools;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.concurrent.atomic.AtomicReference;
import org.apache.commons.logging.Log;
import org.apache.commons.logging.LogFactory;
import org.jspecify.annotations.Nullable;

/** One tool call of a model, from the checks before it to what the model is told. */
public final class ToolStep<R> {
  /** The manual gives this name, and applications set its level. */
  private static final Log log = LogFactory.getLog("dev.agentresilience.tool.ModelTools");

  private final ModelTools tools;
  private final Conversation conversation;
  private final ModelToolCall<R> call;
  private final ToolRequest request;
  private final boolean isLeftOut;

  public ToolStep(ModelTools tools, Conversation conversation, ModelToolCall<R> call) {
    this.tools = tools;
    this.conversation = conversation;
    this.call = call;
    request = conversation.request(call.name, tools.specOf(call.name));
    isLeftOut = conversation.hasEnded();
  }

  public CompletableFuture<ToolReply<R>> start() {
    CompletableFuture<R> started;
    try {
      check();
      started = invoke();
    } catch (Error fatal) {
      throw fatal;
    } catch (Throwable thrown) {
      if (thrown instanceof InterruptedException) {
        Thread.currentThread().interrupt();
      }
      return completedFuture(failed(thrown));
    }
    return started.handle(
        (result, thrown) -> thrown == null ? returned(result) : failedLater(thrown));
  }

  private ToolReply<R> failedLater(Throwable thrown) {
    return failed(
        thrown instanceof CompletionException
            ? requireNonNullElse(thrown.getCause(), thrown)
            : thrown);
  }

  /** Throws if the run refuses the call, or the call is incomplete. */
  private void check() {
    conversation.admit(request, this::argumentHash);
    if (conversation.takeCutOff(call.name, this::argumentHash)) {
      throw IncompleteCallException.cutOff();
    }
    String missing = InputSchema.firstMissing(call.schema, call.input);
    if (missing != null) {
      throw IncompleteCallException.lacking(missing);
    }
  }

  @SuppressWarnings("unchecked") // The request returns what the invocation did.
  private CompletableFuture<R> invoke() throws Throwable {
    boolean needsGuard = tools.isListed(call.name) && !call.isGuardedInside();
    return (CompletableFuture<R>)
        requireNonNull(
            request.run(() -> needsGuard ? completedFuture(invokeUnderGuard()) : call.start()));
  }

  /** The guard knows only text, so the library's own result is kept for a call that is new. */
  private R invokeUnderGuard() throws Throwable {
    AtomicReference<Map.@Nullable Entry<String, R>> fresh = new AtomicReference<>();
    String text =
        tools.call(
            call.name,
            call.schema,
            call.input,
            () -> {
              R result = call.invoke();
              String stored = call.textOf(result);
              fresh.set(Map.entry(stored, result));
              return stored;
            });
    Map.Entry<String, R> kept = fresh.get();
    return kept != null && kept.getKey().equals(text)
        ? kept.getValue()
        : call.resultOf(requireNonNullElse(text, ""));
  }

  private ToolReply<R> returned(R result) {
    Throwable hidden = call.failureBehind(result, request.lastThrown());
    if (hidden != null) {
      RuntimeException ending = endingAfter(hidden);
      return new ToolReply<>(null, hidden, messageFor(hidden), ending);
    }
    RuntimeException ending = conversation.returned(request);
    return ending == null ? new ToolReply<>(result, null, null, null) : reply(ending, ending);
  }

  private ToolReply<R> failed(Throwable thrown) {
    return reply(thrown, endingAfter(call.unwrap(thrown)));
  }

  private @Nullable RuntimeException endingAfter(Throwable failure) {
    return failure instanceof MistakesException mistakes
        ? conversation.end(mistakes)
        : conversation.failed(request, argumentHash(), failure);
  }

  private ToolReply<R> reply(Throwable thrown, @Nullable RuntimeException ending) {
    String message = call.needsMessage(thrown, ending != null) ? messageFor(thrown) : null;
    return new ToolReply<>(null, thrown, message, ending);
  }

  private String messageFor(Throwable thrown) {
    Throwable failure = call.unwrap(thrown);
    if (call.isBadArguments(thrown)) {
      return logged(ModelErrorMessage.ofBadArguments(call.name), failure);
    }
    String applications = call.applicationsMessageIn(failure);
    if (applications != null) {
      return applications;
    }
    if (isLeftOut) {
      return ModelErrorMessage.ofLeftOut(call.name);
    }
    String refusal = ModelErrorMessage.refusalIn(failure);
    if (refusal != null) {
      // The text is the application's, and may quote arguments.
      log.debug("Told the model that tool " + call.name + " refuses", failure);
      return refusal;
    }
    return logged(
        ModelErrorMessage.of(
            call.name,
            failure,
            tools.verdictOn(call.name, failure),
            tools.rules().statusIn(failure),
            request.mayHaveActedBefore(failure)),
        failure);
  }

  /** No caller sees the failure. It may quote arguments, so its text shows only at DEBUG. */
  private static String logged(String message, Throwable failure) {
    StackTraceElement[] trace = failure.getStackTrace();
    log.warn(
        "Told the model \"%s\" for %s%s"
            .formatted(
                message, failure.getClass().getName(), trace.length == 0 ? "" : " at " + trace[0]));
    log.debug("The failure behind it", failure);
    return message;
  }

  private String argumentHash() {
    return JsonArguments.hashOf(call.input);
  }
}
