package dev.agentresilience.tool;

import dev.agentresilience.call.Conversation;
import dev.agentresilience.call.Invocation;
import dev.agentresilience.call.ToolRequest;
import org.jspecify.annotations.Nullable;

/**
 * One tool call of a model, from the checks before it to what the model is told. An adapter calls
 * {@link #run}, and then either {@link #returned} or {@link #failed}.
 */
public final class ModelToolCall {
  private final ModelTools tools;
  private final Conversation conversation;
  private final String name;
  private final String schema;
  private final String input;
  private final ToolRequest request;
  private volatile boolean isLeftOut;

  ModelToolCall(
      ModelTools tools, Conversation conversation, String name, String schema, String input) {
    this.tools = tools;
    this.conversation = conversation;
    this.name = name;
    this.schema = schema;
    this.input = input;
    request = conversation.request(name, tools.specOf(name));
  }

  /** Runs the tool, unless the call is incomplete or the run refuses it. */
  public @Nullable Object run(Invocation tool) throws Throwable {
    isLeftOut = conversation.hasEnded();
    conversation.admit(request, this::argumentHash);
    if (conversation.takeCutOff(name, this::argumentHash)) {
      throw IncompleteCallException.cutOff();
    }
    String missing = InputSchema.firstMissing(schema, input);
    if (missing != null) {
      throw IncompleteCallException.lacking(missing);
    }
    return request.run(tool);
  }

  /** Gives what the conversation must end with although the tool has returned, or null. */
  public @Nullable RuntimeException returned() {
    return conversation.returned(request);
  }

  /** Counts a failure. Gives what the conversation must end with, or null if the model is told. */
  public @Nullable RuntimeException failed(Throwable failure) {
    return failure instanceof MistakesException mistakes
        ? conversation.end(mistakes)
        : conversation.failed(request, argumentHash(), failure);
  }

  /** What the last guarded call in it threw, for a library that has turned that into text. */
  public @Nullable Throwable lastThrown() {
    return request.lastThrown();
  }

  /** All that the model is told of a failure. */
  public String lineFor(Throwable failure) {
    if (isLeftOut) {
      return ModelErrorMessage.ofLeftOut(name);
    }
    return tools.lineFor(name, failure, request.mayHaveActedBefore(failure));
  }

  private String argumentHash() {
    return JsonArguments.hashOf(input);
  }
}
