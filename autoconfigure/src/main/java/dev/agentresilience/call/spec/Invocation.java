package dev.agentresilience.call.spec;

import dev.agentresilience.effect.arguments.Arguments;
import dev.agentresilience.effect.arguments.ToolKey;
import dev.agentresilience.value.StoredValue;
import dev.agentresilience.value.UnfitValueException;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** The code and the arguments of one call. */
@FunctionalInterface
public interface Invocation {
  /** Runs the tool's body, once for each attempt. */
  @Nullable Object run() throws Throwable;

  /** What the tool itself returned, where {@link #run} gives that in another form. */
  default @Nullable Object resultBehind(@Nullable Object given) {
    return given;
  }

  default @Nullable Object fallback(int index, Throwable failure) throws Throwable {
    throw new IllegalStateException("The tool has no fallback");
  }

  default @Nullable Object reconcile() throws Throwable {
    throw new IllegalStateException("The tool has no reconcile method");
  }

  /** The arguments that are compared, by name; null where the work has none to compare. */
  default @Nullable Map<String, @Nullable Object> arguments() {
    return null;
  }

  /** Whether two calls can differ in an argument and still be the same. */
  default boolean ignoresArguments() {
    return false;
  }

  /** What a method declares for them, under the same keys. */
  default Map<String, Arguments.Parameter> parameters() {
    return Map.of();
  }

  /** Whether an argument, such as a stream, is good for one body only. It may be slow. */
  default boolean allowsOneBody() {
    return false;
  }

  /** Whether that one body has started, so that no retry or fallback may follow. */
  default boolean isUsedUp() {
    return false;
  }

  /** The tool's own key; null where a part of it is missing. */
  default @Nullable ToolKey key(@Nullable String run, @Nullable String scope) {
    return null;
  }

  /**
   * Asked once a call where {@link ToolSpec#hasApproval()}. If it cannot tell, it says true. A
   * denial that holds the key overrules false.
   */
  default boolean needsApproval(@Nullable String run, @Nullable String scope) {
    return true;
  }

  /** What a person is shown and an approval is bound to, by name: the ignored arguments too. */
  default Map<String, @Nullable Object> argumentsToApprove() {
    Map<String, @Nullable Object> compared = arguments();
    return compared == null ? Collections.<String, @Nullable Object>emptyMap() : compared;
  }

  default long inputTokens(@Nullable String run, @Nullable String scope) {
    return 0;
  }

  /** The most output tokens that the request allows; negative for the domain's reserve. */
  default long outputTokens() {
    return -1;
  }

  /** The name by which a request to a model is priced; null for all other work. */
  default @Nullable String model() {
    return null;
  }

  /** A digest of the key or address that the request carries; null where it has none of its own. */
  default @Nullable String credentials() {
    return null;
  }

  /** The longest backoff or queue that is worth it, for work that has somewhere else to go. */
  default long maxWaitNanos() {
    return Long.MAX_VALUE;
  }

  default boolean hasUndo() {
    return false;
  }

  /** The arguments as they are stored for an undo. It throws {@link UnfitValueException}. */
  default List<StoredValue> argumentsToUndo() {
    return List.of();
  }
}
