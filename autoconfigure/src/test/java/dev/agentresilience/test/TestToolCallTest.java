package dev.agentresilience.test;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;
import static org.assertj.core.api.Assertions.assertThatIllegalStateException;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.agentresilience.ToolCall;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.Test;

class TestToolCallTest {

  @Test
  void answersWhatItWasGivenAndAddsUpUsage() {
    try (TestToolCall call =
        TestToolCall.open()
            .withOperationId("operation")
            .withAttempt(3)
            .withRemaining(Duration.ZERO)
            .withIdempotencyKey("key")) {
      ToolCall.current().recordUsage(10, 1);
      ToolCall.current().recordUsage(20, 2);

      assertThat(ToolCall.current())
          .returns("operation", ToolCall::operationId)
          .returns(3, ToolCall::attempt)
          .returns(Duration.ZERO, ToolCall::remaining)
          .returns("key", ToolCall::idempotencyKey);
      assertThat(call.inputTokens()).isEqualTo(30);
      assertThat(call.outputTokens()).isEqualTo(3);
    }
    assertThatIllegalStateException().isThrownBy(ToolCall::current);
  }

  @Test
  void nestsAndMayBeClosedTwice() {
    try (TestToolCall outer = TestToolCall.open()) {
      TestToolCall first = TestToolCall.open();
      first.close();
      try (TestToolCall second = TestToolCall.open()) {
        first.close();
        assertThat(ToolCall.current()).isSameAs(second);
      }
      assertThat(ToolCall.current()).isSameAs(outer);
    }
  }

  @Test
  void leavesNoCallBehindWhenClosedOutOfOrder() {
    TestToolCall outer = TestToolCall.open();
    TestToolCall inner = TestToolCall.open();
    outer.close();
    inner.close();

    assertThatIllegalStateException().isThrownBy(ToolCall::current);
  }

  @Test
  void refusesWhatARealCallCannotBe() {
    try (TestToolCall call = TestToolCall.open()) {
      assertThatIllegalArgumentException().isThrownBy(() -> call.withAttempt(0));
      assertThatIllegalArgumentException().isThrownBy(() -> call.withIdempotencyKey(" "));
      assertThatIllegalArgumentException().isThrownBy(() -> call.recordUsage(-1, 0));
      assertThatIllegalArgumentException()
          .isThrownBy(() -> call.withRemaining(Duration.ofMillis(-1)));
      assertThatThrownBy(
              CompletableFuture.runAsync(call::close, job -> new Thread(job).start())::join)
          .hasCauseInstanceOf(IllegalStateException.class);
    }
  }
}
