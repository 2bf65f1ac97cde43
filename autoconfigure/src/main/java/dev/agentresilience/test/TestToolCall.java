package dev.agentresilience.test;

import static java.util.Objects.requireNonNull;

import dev.agentresilience.ToolCall;
import dev.agentresilience.context.CurrentContext;
import java.math.BigDecimal;
import java.time.Duration;
import java.util.UUID;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.atomic.AtomicReference;
import org.jspecify.annotations.Nullable;
import org.springframework.util.Assert;

/**
 * Stands in for {@link ToolCall#current()} in a unit test that calls a tool's method directly. It
 * guards nothing, and needs no Spring context and no test library.
 *
 * <pre>{@code
 * try (TestToolCall call = TestToolCall.open().withIdempotencyKey("key-1")) {
 *   tools.refund("order-1");
 * }
 * }</pre>
 */
public final class TestToolCall implements ToolCall, AutoCloseable {
  private final Thread thread = Thread.currentThread();
  private final CurrentContext.@Nullable Binding replaced = CurrentContext.get();
  private final AtomicLong inputTokens = new AtomicLong();
  private final AtomicLong outputTokens = new AtomicLong();
  private final AtomicReference<BigDecimal> cost = new AtomicReference<>(BigDecimal.ZERO);
  private volatile String operationId = UUID.randomUUID().toString();
  private volatile String idempotencyKey = UUID.randomUUID().toString();
  private volatile int attempt = 1;
  private volatile Duration remaining = Duration.ofSeconds(30);
  private boolean closed;

  private TestToolCall() {}

  /**
   * Makes a new stand-in this thread's current call until it is closed. It is attempt 1, with 30
   * seconds left and a random id and key.
   */
  public static TestToolCall open() {
    TestToolCall call = new TestToolCall();
    CurrentContext.bind(() -> call.closed ? null : call);
    return call;
  }

  /** Sets the operation's id, and returns this. */
  public TestToolCall withOperationId(String operationId) {
    Assert.hasText(operationId, "An operation's id cannot be blank");
    this.operationId = operationId;
    return this;
  }

  /** Sets the attempt's number, from 1, and returns this. */
  public TestToolCall withAttempt(int attempt) {
    Assert.isTrue(attempt >= 1, "Attempts count from 1");
    this.attempt = attempt;
    return this;
  }

  /** Sets the time that is left, which does not run down, and returns this. */
  public TestToolCall withRemaining(Duration remaining) {
    Assert.isTrue(!remaining.isNegative(), "The remaining time cannot be negative");
    this.remaining = remaining;
    return this;
  }

  /** Sets the idempotency key, and returns this. */
  public TestToolCall withIdempotencyKey(String idempotencyKey) {
    Assert.hasText(idempotencyKey, "An idempotency key cannot be blank");
    this.idempotencyKey = idempotencyKey;
    return this;
  }

  @Override
  public String operationId() {
    return operationId;
  }

  @Override
  public int attempt() {
    return attempt;
  }

  @Override
  public Duration remaining() {
    return remaining;
  }

  @Override
  public String idempotencyKey() {
    return idempotencyKey;
  }

  @Override
  public void recordUsage(long inputTokens, long outputTokens) {
    Assert.isTrue(inputTokens >= 0 && outputTokens >= 0, "A count of tokens cannot be negative");
    this.inputTokens.addAndGet(inputTokens);
    this.outputTokens.addAndGet(outputTokens);
  }

  @Override
  public void recordCost(BigDecimal cost) {
    Assert.isTrue(cost.signum() >= 0, "A cost cannot be negative");
    this.cost.accumulateAndGet(cost, BigDecimal::add);
  }

  /** The sum of the costs that the tool has recorded. */
  public BigDecimal cost() {
    return requireNonNull(cost.get());
  }

  /** The sum of the input tokens that the tool has recorded. */
  public long inputTokens() {
    return inputTokens.get();
  }

  /** The sum of the output tokens that the tool has recorded. */
  public long outputTokens() {
    return outputTokens.get();
  }

  /**
   * Gives the thread back the call that it had before.
   *
   * @throws IllegalStateException on another thread than the one that opened it
   */
  @Override
  public void close() {
    Assert.state(
        thread.equals(Thread.currentThread()), "Close a TestToolCall on the thread that opened it");
    if (!closed) {
      closed = true;
      CurrentContext.bind(replaced);
    }
  }
}
