package dev.agentresilience.agent;

import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/**
 * A tool call as a model wrote it, and the adapter's way to the tool.
 *
 * @param <R> the AI library's type for a tool's result
 */
public abstract class ModelToolCall<R> {
  final String name;
  final String schema;
  final String input;
  volatile String inputToUse;

  /** The schema is the JSON Schema of the input. */
  protected ModelToolCall(String name, String schema, String input) {
    this.name = name;
    this.schema = schema;
    this.input = input;
    inputToUse = input;
  }

  /** What the tool is to be invoked with: the model's input, or else what a person has approved. */
  protected final String inputToUse() {
    return inputToUse;
  }

  /** Invokes the tool once and waits for it. A guard from {@code tools.<name>} may repeat this. */
  protected abstract R invoke() throws Throwable;

  /** Invokes a tool that gets no guard here, and so need not block. */
  protected CompletableFuture<R> start() throws Throwable {
    return CompletableFuture.completedFuture(invoke());
  }

  /** Whether a listed tool meets its guard further in. */
  protected boolean isGuardedInside() {
    return false;
  }

  /** The text under which a result is stored. It throws for a result that reports an error. */
  protected abstract String textOf(R result);

  /** The result that a stored text stands for. */
  protected abstract R resultOf(String text);

  /** The text under which a durable run records a result. */
  protected String recordedFormOf(R result) {
    return textOf(result);
  }

  protected R fromRecorded(String text) {
    return resultOf(text);
  }

  /** The reply to record, where the library would still reword or rethrow a failure. */
  protected ToolReply<R> asModelSees(ToolReply<R> made) {
    return made;
  }

  /** The result as the model gets it where there is more to tell. */
  protected R withNote(R result, ResultNote note) {
    return resultOf(note.around(textOf(result)));
  }

  /** What the tool threw, without the library's wrapper. It rethrows what is not the tool's. */
  protected Throwable unwrap(Throwable thrown) {
    return thrown;
  }

  /**
   * The failure that the library has turned into this result, if it has.
   *
   * @param lastThrown what the last guarded call in the tool threw
   */
  protected @Nullable Throwable failureBehind(R result, @Nullable Throwable lastThrown) {
    return null;
  }

  /** Whether the adapter needs a message for the model, or passes the exception on instead. */
  protected boolean needsMessage(Throwable thrown, boolean endsConversation) {
    return true;
  }

  /** Whether the library could not make the tool's arguments from the input. */
  protected boolean isBadArguments(Throwable thrown) {
    return false;
  }

  /** The text that the application has marked for the model in its library's way, if any. */
  protected @Nullable String applicationsMessageIn(Throwable failure) {
    return null;
  }
}
