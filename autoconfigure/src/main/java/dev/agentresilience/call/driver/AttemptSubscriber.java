package dev.agentresilience.call.driver;

import dev.agentresilience.call.AsyncAttempt;
import org.jspecify.annotations.Nullable;
import reactor.core.publisher.BaseSubscriber;
import reactor.util.context.Context;

/** Ends an attempt when its publisher ends, with a {@code Mono}'s value if there is one. */
class AttemptSubscriber extends BaseSubscriber<Object> {
  final AsyncAttempt attempt;
  private final Context context;
  private @Nullable Object value;

  AttemptSubscriber(AsyncAttempt attempt, Context context) {
    this.attempt = attempt;
    this.context = context;
  }

  @Override
  public Context currentContext() {
    return context;
  }

  @Override
  protected void hookOnNext(Object next) {
    value = next;
  }

  @Override
  protected void hookOnComplete() {
    attempt.ended(value, null);
  }

  @Override
  protected void hookOnError(Throwable failure) {
    attempt.ended(null, failure);
  }
}
