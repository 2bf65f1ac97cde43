package dev.agentresilience.call.context;

import dev.agentresilience.call.spec.ToolSpec;
import org.jspecify.annotations.Nullable;

/** Hears how guarded calls fail. */
public interface FailureListener {

  void callFailed(FailedCall call);

  /** The model's call that the work is part of, if its tool has an effect or may need approval. */
  default @Nullable ModelToolCallContext modelCall() {
    return null;
  }

  /**
   * How a guarded call ended.
   *
   * @param parent the attempt whose code made the call
   * @param failure stands for the error response where one was {@code returned}
   * @param calledAnEffect whether its body did
   */
  record FailedCall(
      ToolSpec spec,
      @Nullable EnclosingAttempt parent,
      Throwable failure,
      boolean returned,
      boolean mayPass,
      boolean calledAnEffect) {}
}
