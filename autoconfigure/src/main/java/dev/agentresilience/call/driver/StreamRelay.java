package dev.agentresilience.call.driver;

import dev.agentresilience.call.AsyncAttempt;
import org.jspecify.annotations.Nullable;
import org.reactivestreams.Publisher;
import org.reactivestreams.Subscription;
import reactor.core.publisher.FluxSink;
import reactor.core.publisher.Operators;
import reactor.util.context.Context;

/**
 * Passes demand up to the attempt in progress and its elements down. Only the source's own silence
 * counts towards the timeout, not the time that a slow subscriber takes.
 */
final class StreamRelay {
  private final FluxSink<Object> sink;
  private long demand;
  private boolean delivering;
  private @Nullable Source source;

  StreamRelay(FluxSink<Object> sink) {
    this.sink = sink;
  }

  void subscribe(Publisher<?> publisher, AsyncAttempt attempt, Context context) {
    Source next = new Source(attempt, context);
    attempt.stopBy(next::cancel);
    publisher.subscribe(next);
  }

  void request(long more) {
    Source current;
    synchronized (this) {
      boolean wasPaused = demand == 0;
      demand = Operators.addCap(demand, more);
      current = source;
      if (wasPaused) {
        retime();
      }
    }
    if (current != null && more > 0) {
      current.request(more);
    }
  }

  private synchronized long connect(Source next) {
    source = next;
    if (demand == 0) {
      retime();
    }
    return demand;
  }

  private synchronized void delivering(boolean begins) {
    delivering = begins;
    if (begins && demand != Long.MAX_VALUE) {
      demand--;
    }
    retime();
  }

  private void retime() {
    if (source != null) {
      source.attempt.expectElement(demand > 0 && !delivering);
    }
  }

  private final class Source extends AttemptSubscriber {
    Source(AsyncAttempt attempt, Context context) {
      super(attempt, context);
    }

    @Override
    protected void hookOnSubscribe(Subscription subscription) {
      long wanted = connect(this);
      if (wanted > 0) {
        request(wanted);
      }
    }

    @Override
    protected void hookOnNext(Object element) {
      if (attempt.acceptElement()) {
        delivering(true);
        attempt.asCaller(() -> sink.next(element));
        delivering(false);
      }
    }
  }
}
