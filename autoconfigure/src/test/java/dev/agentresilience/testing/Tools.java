package dev.agentresilience.testing;

import static java.util.concurrent.CompletableFuture.completedFuture;
import static java.util.concurrent.CompletableFuture.failedFuture;

import dev.agentresilience.AgentTool;
import dev.agentresilience.Effect;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.concurrent.CompletionStage;
import java.util.function.Supplier;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;

/** Tools without an effect in the domain {@code service}, whose bodies the test passes in. */
public class Tools {
  /** The body of a fallback. */
  public interface StandIn {
    Object apply(Throwable failure) throws Exception;
  }

  public static <T> CompletableFuture<T> futureOf(Callable<T> body) {
    try {
      return completedFuture(body.call());
    } catch (Exception failure) {
      return failedFuture(new CompletionException(failure));
    }
  }

  @AgentTool(domain = "service", effect = Effect.NONE)
  public Object blocking(Callable<Object> body) throws Exception {
    return body.call();
  }

  @AgentTool(domain = "service", effect = Effect.NONE)
  public CompletableFuture<Object> future(Callable<Object> body) {
    return futureOf(body);
  }

  @AgentTool(domain = "service", effect = Effect.NONE)
  public Mono<Object> mono(Callable<Object> body) {
    return Mono.fromCallable(body);
  }

  @AgentTool(domain = "service", effect = Effect.NONE)
  public Flux<Object> flux(Callable<Object> body) {
    return Mono.fromCallable(body).flux();
  }

  @AgentTool(domain = "service", effect = Effect.NONE)
  public CompletionStage<Object> stageFrom(Supplier<CompletionStage<Object>> body) {
    return body.get();
  }

  @AgentTool(domain = "service", effect = Effect.NONE)
  public Mono<Object> monoFrom(Supplier<Mono<Object>> body) {
    return body.get();
  }

  @AgentTool(domain = "service", effect = Effect.NONE)
  public Flux<Object> fluxFrom(Supplier<Flux<Object>> body) {
    return body.get();
  }

  @AgentTool(
      domain = "service",
      effect = Effect.NONE,
      fallback = {"first", "second"})
  public Object blockingOrElse(Callable<Object> body, StandIn first, StandIn second)
      throws Exception {
    return body.call();
  }

  @AgentTool(
      domain = "service",
      effect = Effect.NONE,
      fallback = {"first", "secondAsFuture"})
  public CompletableFuture<Object> futureOrElse(
      Callable<Object> body, StandIn first, StandIn second) {
    return futureOf(body);
  }

  @AgentTool(
      domain = "service",
      effect = Effect.NONE,
      fallback = {"first", "secondAsMono"})
  public Mono<Object> monoOrElse(Callable<Object> body, StandIn first, StandIn second) {
    return Mono.fromCallable(body);
  }

  @AgentTool(
      domain = "service",
      effect = Effect.NONE,
      fallback = {"firstAsFlux", "secondAsFlux"})
  public Flux<Object> fluxOrElse(Callable<Object> body, StandIn first, StandIn second) {
    return Mono.fromCallable(body).flux();
  }

  Object first(Callable<Object> body, StandIn first, StandIn second, Throwable failure)
      throws Exception {
    return first.apply(failure);
  }

  Object second(Callable<Object> body, StandIn first, StandIn second) throws Exception {
    return second.apply(null);
  }

  CompletableFuture<Object> secondAsFuture(Callable<Object> body, StandIn first, StandIn second) {
    return futureOf(() -> second.apply(null));
  }

  Mono<Object> secondAsMono(Callable<Object> body, StandIn first, StandIn second) {
    return Mono.fromCallable(() -> second.apply(null));
  }

  Flux<Object> firstAsFlux(
      Callable<Object> body, StandIn first, StandIn second, Throwable failure) {
    return Mono.fromCallable(() -> first.apply(failure)).flux();
  }

  Flux<Object> secondAsFlux(Callable<Object> body, StandIn first, StandIn second) {
    return secondAsMono(body, first, second).flux();
  }
}
