package dev.agentresilience.undo;

import dev.agentresilience.AgentRun;
import dev.agentresilience.AgentTask;
import dev.agentresilience.AgentTool;
import dev.agentresilience.ApprovalRequiredException;
import dev.agentresilience.Effect;
import dev.agentresilience.ToolCall;
import dev.agentresilience.ToolRefusedException;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CopyOnWriteArrayList;
import org.springframework.beans.factory.ObjectProvider;
import org.springframework.http.ResponseEntity;
import reactor.core.publisher.Mono;

/** Tools that note what has really happened to each order, in whichever application. */
public class Orders {

  public record Receipt(String key, long cents) {}

  /** A task that fulfils the order with its run's id. */
  public static class Fulfilment {
    private final ObjectProvider<Orders> orders;

    public Fulfilment(ObjectProvider<Orders> orders) {
      this.orders = orders;
    }

    @AgentTask
    public String fulfil() {
      fulfil(orders.getObject(), AgentRun.current().id());
      return "shipped";
    }

    /** Dies with a request for approval pending. */
    @AgentTask
    public void bill() {
      try {
        orders.getObject().invoice(AgentRun.current().id());
      } catch (ApprovalRequiredException asked) {
        throw new ToolRefusedException("Nobody can be waited for");
      }
    }

    static void fulfil(Orders orders, String order) {
      orders.reserve(order);
      orders.charge(order, 900);
      orders.ship(order);
    }
  }

  private static final Map<String, List<String>> EVENTS = new ConcurrentHashMap<>();
  private static final Map<String, Runnable> BEFORE = new ConcurrentHashMap<>();
  static final Map<String, Receipt> REFUNDED = new ConcurrentHashMap<>();

  static List<String> eventsOf(String order) {
    return EVENTS.computeIfAbsent(order, first -> new CopyOnWriteArrayList<>());
  }

  static void failOnce(String order, String event, RuntimeException failure) {
    once(
        order,
        event,
        () -> {
          throw failure;
        });
  }

  static void once(String order, String event, Runnable before) {
    BEFORE.put(event + order, before);
  }

  private static void happen(String event, String order) {
    Runnable before = BEFORE.remove(event + order);
    if (before != null) {
      before.run();
    }
    eventsOf(order).add(event);
  }

  @AgentTool(domain = "shop", effect = Effect.ONCE, undo = "release")
  public void reserve(String order) {
    happen("reserve", order);
  }

  @AgentTool(domain = "shop", effect = Effect.ONCE, key = "#order")
  public void release(String order) {
    happen("release", order);
  }

  @AgentTool(domain = "shop", effect = Effect.ONCE, key = "#order", undo = "refund")
  public Receipt charge(String order, long cents) {
    happen("charge", order);
    return new Receipt(ToolCall.current().idempotencyKey(), cents);
  }

  void refund(String order, long cents, Receipt receipt) {
    happen("refund", order);
    REFUNDED.put(order + "/" + cents, receipt);
  }

  @AgentTool(domain = "shop", effect = Effect.ONCE, key = "#order")
  public void ship(String order) {
    happen("ship", order);
  }

  @AgentTool(domain = "shop", effect = Effect.KEYED, key = "#order", undo = "unlock")
  public Mono<String> lock(String order) {
    return Mono.fromRunnable(() -> happen("lock", order)).thenReturn("locked");
  }

  @AgentTool(domain = "shop", effect = Effect.NONE)
  public Mono<Void> unlock(String order) {
    return Mono.fromRunnable(() -> happen("unlock", order));
  }

  @AgentTool(
      domain = "shop",
      effect = Effect.ONCE,
      key = "#order",
      fallback = "charge",
      undo = "recall")
  public Receipt transfer(String order, long cents) {
    happen("transfer", order);
    return new Receipt("transfer", cents);
  }

  void recall(String order, long cents) {
    happen("recall", order);
  }

  @AgentTool(
      domain = "shop",
      effect = Effect.ONCE,
      key = "#order",
      approveWhen = "true",
      undo = "credit")
  public void invoice(String order) {
    happen("invoice", order);
  }

  /** The first try for an order is refused with an error response. */
  ResponseEntity<String> credit(String order) {
    boolean isFirst = !eventsOf(order).contains("refused");
    happen(isFirst ? "refused" : "credit", order);
    return ResponseEntity.status(isFirst ? 400 : 200).body("");
  }
}
