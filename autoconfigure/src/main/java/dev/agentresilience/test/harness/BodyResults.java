package dev.agentresilience.test.harness;

import dev.agentresilience.call.spec.ReturnStyle;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionStage;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;
import org.reactivestreams.Publisher;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;

/** Acts on a body's result in whichever style the body delivers it. */
final class BodyResults {
  private BodyResults() {}

  /**
   * What the body returned, with an action between its success and the guard. What the action
   * throws takes the place of the result.
   *
   * @param dropsElements whether a stream's elements are lost too
   */
  static @Nullable Object afterSuccess(
      ReturnStyle style,
      @Nullable Object returned,
      boolean dropsElements,
      Consumer<@Nullable Object> action) {
    if (style == ReturnStyle.BLOCKING) {
      action.accept(returned);
      return returned;
    }
    if (returned == null) {
      return null;
    }
    if (style == ReturnStyle.MONO || style == ReturnStyle.FLUX) {
      return Publishers.afterSuccess(style, returned, dropsElements, action);
    }
    CompletionStage<?> stage = (CompletionStage<?>) returned;
    CompletableFuture<@Nullable Object> result = new CompletableFuture<>();
    stage
        .thenAccept(
            value -> {
              action.accept(value);
              result.complete(value);
            })
        .whenComplete(
            (done, failure) -> {
              if (failure != null) {
                result.completeExceptionally(failure);
              }
            });
    result.whenComplete(
        (value, failure) -> {
          if (result.isCancelled()) {
            stage.toCompletableFuture().cancel(true);
          }
        });
    return result;
  }

  /** What a body of this style returns whose result is that of the future. */
  static @Nullable Object of(ReturnStyle style, CompletableFuture<?> result) {
    return switch (style) {
      case BLOCKING -> result.join();
      case FUTURE, CALLBACKS -> result;
      case MONO, FLUX -> Publishers.of(result);
    };
  }

  /** Loaded only where a tool uses Reactor. */
  private static final class Publishers {
    static Object afterSuccess(
        ReturnStyle style,
        Object returned,
        boolean dropsElements,
        Consumer<@Nullable Object> action) {
      Publisher<?> publisher = (Publisher<?>) returned;
      if (style == ReturnStyle.MONO) {
        return Mono.from(publisher).doOnSuccess(action);
      }
      return Flux.from(publisher)
          .filter(element -> !dropsElements)
          .concatWith(Mono.fromRunnable(() -> action.accept(null)));
    }

    static Object of(CompletableFuture<?> result) {
      return Mono.fromFuture(result);
    }
  }
}
