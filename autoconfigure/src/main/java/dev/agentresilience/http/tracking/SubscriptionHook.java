package dev.agentresilience.http.tracking;

import dev.agentresilience.call.http.HttpRequestTracker;
import java.util.function.Function;
import org.reactivestreams.Publisher;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Hooks;
import reactor.core.publisher.Mono;
import reactor.util.context.Context;

/**
 * Writes the attempt into the context of each subscription that is made in it, as by {@code
 * block()} or {@code toFuture()}. The later requests of a chain start on Reactor's threads, where
 * nothing else tells whose they are.
 */
final class SubscriptionHook {
  private SubscriptionHook() {}

  /** It holds no application, so one serves the whole JVM and is never removed. */
  static void install() {
    Hooks.onLastOperator(SubscriptionHook.class.getName(), SubscriptionHook::inAttempt);
  }

  private static Publisher<Object> inAttempt(Publisher<Object> source) {
    HttpRequestTracker tracker = HttpRequestTracker.current();
    // Automatic propagation carries the attempt itself, and a write would reset thread-locals.
    if (tracker == null || Hooks.isAutomaticContextPropagationEnabled()) {
      return source;
    }
    Function<Context, Context> write =
        context ->
            context.hasKey(HttpRequestTracker.class)
                ? context
                : context.put(HttpRequestTracker.class, tracker);
    if (source instanceof Mono<Object> one) {
      return one.contextWrite(write);
    }
    return source instanceof Flux<Object> many ? many.contextWrite(write) : source;
  }
}
