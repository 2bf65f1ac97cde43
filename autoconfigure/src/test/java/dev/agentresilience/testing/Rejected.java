package dev.agentresilience.testing;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.catchThrowable;

import dev.agentresilience.CallRejectedException;
import dev.agentresilience.RejectionReason;
import org.assertj.core.api.ThrowableAssert.ThrowingCallable;

/** Assertions on rejections. */
public final class Rejected {
  private Rejected() {}

  public static CallRejectedException assertRejected(
      RejectionReason reason, ThrowingCallable call) {
    Throwable thrown = catchThrowable(call);
    assertThat(thrown).isInstanceOf(CallRejectedException.class);
    CallRejectedException rejection = (CallRejectedException) thrown;
    assertThat(rejection.reason()).isEqualTo(reason);
    return rejection;
  }
}
