package dev.agentresilience.call.context;

import dev.agentresilience.ApprovalRequiredException;
import dev.agentresilience.approval.ApprovedInput;
import dev.agentresilience.call.spec.ToolSpec;
import java.util.function.UnaryOperator;
import org.jspecify.annotations.Nullable;

/**
 * What a conversation and a tool's guard tell each other about a call that the model itself has
 * made. The AI library lies between them, and may turn any exception into text.
 */
public final class ModelToolCallContext {
  private final ToolSpec spec;
  private final @Nullable EnclosingAttempt around;
  private final String schema;
  private final String input;
  private final UnaryOperator<String> hash;
  private final @Nullable String follows;
  private final @Nullable ApprovalRequiredException waitsBehind;
  private volatile @Nullable ApprovedInput instead;
  private volatile boolean isEarlierCallsResult;

  /**
   * Creates one for each time that the tool is invoked.
   *
   * @param around the attempt in whose body the conversation is held
   * @param hash gives the same for the same JSON in any order and spacing
   * @param follows the id of the approval that the input was taken from
   * @param waitsBehind the request of an earlier call of the same answer
   */
  public ModelToolCallContext(
      ToolSpec spec,
      @Nullable EnclosingAttempt around,
      String schema,
      String input,
      UnaryOperator<String> hash,
      @Nullable String follows,
      @Nullable ApprovalRequiredException waitsBehind) {
    this.spec = spec;
    this.around = around;
    this.schema = schema;
    this.input = input;
    this.hash = hash;
    this.follows = follows;
    this.waitsBehind = waitsBehind;
  }

  /** Whether a guarded call is this one, and not one that the tool's code makes. */
  public boolean is(ToolSpec called, @Nullable EnclosingAttempt parent) {
    return spec.name().equals(called.name()) && (parent == null || parent == around);
  }

  public String schema() {
    return schema;
  }

  public String input() {
    return input;
  }

  public String inputHash() {
    return hash.apply(input);
  }

  public @Nullable String follows() {
    return follows;
  }

  /** Where there is one, the call may ask for its own approval but must not run. */
  public @Nullable ApprovalRequiredException waitsBehind() {
    return waitsBehind;
  }

  /** Has the tool invoked again from the outside, so that all its advice sees the new arguments. */
  public void repeatWith(ApprovedInput approved) {
    instead = approved;
  }

  public @Nullable ApprovedInput instead() {
    return instead;
  }

  /** Notes that it gets the result of a call whose ignored arguments were not these. */
  public void noteEarlierCallsResult() {
    isEarlierCallsResult = true;
  }

  public boolean isEarlierCallsResult() {
    return isEarlierCallsResult;
  }
}
