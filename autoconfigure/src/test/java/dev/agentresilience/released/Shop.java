package dev.agentresilience.released;

import dev.agentresilience.AgentScope;
import dev.agentresilience.AgentTask;
import dev.agentresilience.AgentTool;
import dev.agentresilience.Effect;
import dev.agentresilience.ToolCall;
import dev.agentresilience.testing.App;
import java.io.IOException;
import java.math.BigDecimal;
import java.net.ConnectException;
import java.time.LocalDate;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Callable;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CopyOnWriteArrayList;

/**
 * An application that a release runs to fill a store, and later code to finish its work. Its names
 * and types are in the stored records, so they stay as they are.
 */
final class Shop {
  /** The shop runs once with no tenants and once for a tenant, in one store. */
  enum Edition {
    SINGLE(null),
    TENANTS("acme");

    final String tenant;

    Edition(String tenant) {
      this.tenant = tenant;
    }
  }

  record Order(String id, BigDecimal amount, Map<String, Integer> items, LocalDate due) {
    static Order of(String id, String amount) {
      return new Order(id, new BigDecimal(amount), Map.of("Käse", 2), LocalDate.of(2001, 2, 3));
    }
  }

  record Receipt(String order, BigDecimal amount, List<String> notes) {
    static Receipt of(Order order) {
      return new Receipt(order.id(), order.amount(), List.of("it's \"paid\" | 支払い"));
    }
  }

  record Letter(String order, String text, boolean urgent) {}

  /** What lies outside the application. */
  static final class World {
    final List<String> arrived = new CopyOnWriteArrayList<>();
    final Map<String, Callable<?>> faults = new ConcurrentHashMap<>();

    void loseReplyTo(String request) {
      fail(request, new IOException("no reply"));
    }

    void refuseConnectionFor(String request) {
      fail(request, new ConnectException("refused"));
    }

    private void fail(String request, Exception failure) {
      faults.put(
          request,
          () -> {
            throw failure;
          });
    }

    void receive(String request) throws Exception {
      arrived.add(request);
      faults.getOrDefault(request, () -> null).call();
    }
  }

  static class Tools {
    private final World world;

    Tools(World world) {
      this.world = world;
    }

    @AgentTool(effect = Effect.ONCE, key = "#order.id", approveWhen = "#order.amount > 100")
    public Receipt charge(Order order) throws Exception {
      world.receive("charge " + order.id());
      return Receipt.of(order);
    }

    @AgentTool(effect = Effect.KEYED, key = "#orderId")
    public void refund(String orderId) throws Exception {
      world.arrived.add(ToolCall.current().idempotencyKey());
      world.receive("refund " + orderId);
    }

    @AgentTool(effect = Effect.ONCE)
    public String mail(Letter letter) throws Exception {
      world.receive("mail " + letter.order());
      return "sent for " + letter.order();
    }

    @AgentTool(effect = Effect.ONCE, key = "#receipt.order")
    public void ship(Receipt receipt) throws Exception {
      world.receive("ship " + receipt.order() + " for " + receipt.amount());
    }
  }

  static class Tasks {
    private final Tools tools;

    Tasks(Tools tools) {
      this.tools = tools;
    }

    @AgentTask
    public void fulfil(Order order) throws Exception {
      tools.mail(letterFor(order.id()));
      tools.ship(tools.charge(order));
    }
  }

  private Shop() {}

  static Letter letterFor(String order) {
    return new Letter(order, "Thank you", false);
  }

  static App in(App store, Edition edition, World world) {
    if (edition.tenant != null) {
      Thread caller = Thread.currentThread();
      store.bean(
          AgentScope.class, () -> Thread.currentThread().equals(caller) ? edition.tenant : null);
    }
    return store
        .bean(World.class, world)
        .settings(
            "store.key-prefix=" + edition,
            "store.timeout=30s",
            "scheduler.poll-interval=100ms",
            "shutdown.grace=0",
            "defaults.retry.max-attempts=1");
  }
}
