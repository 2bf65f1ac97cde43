package dev.agentresilience.testing;

import static dev.agentresilience.testing.CallStyle.outcomeOf;
import static java.util.concurrent.CompletableFuture.completedFuture;

import dev.agentresilience.AgentTool;
import dev.agentresilience.Effect;
import dev.agentresilience.Reconciliation;
import java.math.BigDecimal;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import reactor.core.publisher.Mono;

/** Tools with an effect in the domain {@code payments}, which do what the test has set. */
public class Payments {
  /** What the tools return. */
  public record Receipt(String id, BigDecimal amount) {}

  /** Proves that nothing happened. */
  public static final class Declined extends RuntimeException {
    private static final long serialVersionUID = 1L;
  }

  public static final Receipt RECEIPT = new Receipt("r-1", new BigDecimal("10.50"));

  private volatile Callable<Object> body = () -> RECEIPT;
  private volatile Callable<Object> lookUp = Reconciliation::unknown;
  private volatile Callable<Object> standIn = () -> new Receipt("stand-in", BigDecimal.ONE);

  public <T extends Callable<Object>> T body(T next) {
    body = next;
    return next;
  }

  public <T extends Callable<Object>> T lookUp(T next) {
    lookUp = next;
    return next;
  }

  public <T extends Callable<Object>> T standIn(T next) {
    standIn = next;
    return next;
  }

  /** Calls the {@code ONCE} tool of that style, which has a reconcile method. */
  public static Receipt charge(CallStyle style, Payments proxy, String order) throws Exception {
    return switch (style) {
      case BLOCKING -> proxy.once(order, 1);
      case FUTURE -> outcomeOf(proxy.onceAsFuture(order, 1));
      case MONO -> outcomeOf(proxy.onceAsMono(order, 1).toFuture());
      case FLUX -> throw new IllegalArgumentException("An effect returns no stream");
    };
  }

  @AgentTool(
      domain = "payments",
      effect = Effect.ONCE,
      key = "#order",
      reconcile = "find",
      notAppliedOn = Declined.class)
  public Receipt once(String order, long cents) throws Exception {
    return (Receipt) body.call();
  }

  @AgentTool(domain = "payments", effect = Effect.ONCE, key = "#order", reconcile = "find")
  public CompletableFuture<Receipt> onceAsFuture(String order, long cents) {
    return Tools.futureOf(body)
        .thenCompose(
            result ->
                result instanceof CompletableFuture<?> later
                    ? later.thenApply(Receipt.class::cast)
                    : completedFuture((Receipt) result));
  }

  @AgentTool(domain = "payments", effect = Effect.ONCE, key = "#order", reconcile = "findAsMono")
  public Mono<Receipt> onceAsMono(String order, long cents) {
    return Mono.fromCallable(body)
        .flatMap(
            result ->
                result instanceof CompletableFuture<?> later
                    ? Mono.fromFuture(later)
                    : Mono.just(result))
        .cast(Receipt.class);
  }

  @AgentTool(
      domain = "payments",
      effect = Effect.ONCE,
      key = "'order-' + #order",
      ignoreArguments = "note")
  public Object blind(String order, String note) throws Exception {
    return body.call();
  }

  @AgentTool(domain = "payments", effect = Effect.KEYED, key = "#order")
  public Receipt keyed(String order) throws Exception {
    return (Receipt) body.call();
  }

  @AgentTool(
      domain = "payments",
      effect = Effect.KEYED,
      key = "#order",
      reconcile = "find",
      fallback = "elsewhere")
  public Receipt keyedOrElse(String order, long cents) throws Exception {
    return (Receipt) body.call();
  }

  @AgentTool(
      domain = "payments",
      effect = Effect.ONCE,
      key = "#order",
      fallback = {"elsewhere", "lastResort"})
  public Receipt onceOrElse(String order, long cents) throws Exception {
    return (Receipt) body.call();
  }

  @AgentTool(
      domain = "payments",
      effect = Effect.ONCE,
      key = "#order",
      fallback = {"otherProvider", "lastResort"})
  public Receipt onceOrOtherProvider(String order, long cents) throws Exception {
    return (Receipt) body.call();
  }

  @AgentTool(effect = Effect.ONCE, key = "#order")
  public Receipt otherProvider(String order, long cents, Throwable why) throws Exception {
    return (Receipt) standIn.call();
  }

  @AgentTool(domain = "payments", effect = Effect.ONCE)
  public void notify(Map<String, Set<String>> recipients) throws Exception {
    body.call();
  }

  @SuppressWarnings("unchecked")
  Reconciliation<Receipt> find(String order, long cents) throws Exception {
    return (Reconciliation<Receipt>) lookUp.call();
  }

  Mono<Reconciliation<Receipt>> findAsMono(String order, long cents) {
    return Mono.fromCallable(() -> find(order, cents));
  }

  Receipt elsewhere(String order, long cents) throws Exception {
    return (Receipt) standIn.call();
  }

  Receipt lastResort(String order, long cents) {
    return new Receipt("last resort", BigDecimal.ZERO);
  }
}
