package dev.agentresilience.test.tester;

import dev.agentresilience.AgentTask;
import dev.agentresilience.AgentTool;
import dev.agentresilience.Alert;
import dev.agentresilience.AlertChannel;
import dev.agentresilience.Effect;
import dev.agentresilience.Reconciliation;
import dev.agentresilience.ToolCall;
import dev.agentresilience.autoconfigure.AgentResilienceAutoConfiguration;
import dev.agentresilience.test.AgentTest;
import io.micrometer.core.instrument.simple.SimpleMeterRegistry;
import java.lang.annotation.Retention;
import java.lang.annotation.RetentionPolicy;
import java.util.Collections;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import org.junit.jupiter.api.Timeout;
import org.springframework.boot.autoconfigure.ImportAutoConfiguration;
import org.springframework.boot.test.context.SpringBootTest;
import org.springframework.context.annotation.Import;
import org.springframework.context.event.EventListener;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;

/**
 * An application whose production settings name a store, secrets and channels that do not exist.
 */
@ImportAutoConfiguration(AgentResilienceAutoConfiguration.class)
@Import({Shop.World.class, Shop.Tools.class, Shop.Tasks.class, SimpleMeterRegistry.class})
class Shop {

  @Retention(RetentionPolicy.RUNTIME)
  @Timeout(40)
  @AgentTest(
      classes = Shop.class,
      properties = "spring.config.name=tester-shop",
      webEnvironment = SpringBootTest.WebEnvironment.NONE)
  @interface ShopTest {}

  /** What has happened outside the process. */
  static class World implements AlertChannel {
    final List<String> events = new CopyOnWriteArrayList<>();
    volatile Callable<?> job = () -> null;

    synchronized String note(String event) {
      events.add(event);
      notifyAll();
      return event;
    }

    synchronized void awaitEvent(String event) throws InterruptedException {
      while (!events.contains(event)) {
        wait();
      }
    }

    int count(String event) {
      return Collections.frequency(events, event);
    }

    @Override
    public void send(Alert alert) {
      note("alert");
    }

    @EventListener
    void hear(Alert alert) {
      note("alert");
    }
  }

  static class Tools {
    private final World world;

    Tools(World world) {
      this.world = world;
    }

    @AgentTool(domain = "bank", effect = Effect.ONCE, key = "#order", reconcile = "findPayment")
    public String pay(String order) {
      return world.note("pay " + order);
    }

    @AgentTool(domain = "bank", effect = Effect.ONCE, key = "#order", reconcile = "findPayment")
    public CompletableFuture<String> payLater(String order) {
      return CompletableFuture.supplyAsync(() -> world.note("pay " + order));
    }

    @AgentTool(domain = "bank", effect = Effect.ONCE, key = "#order", reconcile = "findPayment")
    public Mono<String> payReactively(String order) {
      return Mono.fromCallable(() -> world.note("pay " + order));
    }

    @AgentTool(domain = "apart", effect = Effect.ONCE, key = "#order", reconcile = "findPayment")
    public String payApart(String order) {
      return world.note("pay " + order);
    }

    @AgentTool(domain = "bank", effect = Effect.ONCE, key = "#order", ignoreArguments = "reply")
    public CompletableFuture<String> await(String order, CompletableFuture<String> reply) {
      world.note("await " + order);
      return reply;
    }

    Reconciliation<String> findPayment(String order) {
      world.note("find " + order);
      return world.count("pay " + order) > 0
          ? Reconciliation.applied("pay " + order)
          : Reconciliation.notApplied();
    }

    @AgentTool(domain = "bank", effect = Effect.ONCE, key = "#order")
    public String mail(String order) {
      return world.note("mail " + order);
    }

    @AgentTool(domain = "bank", effect = Effect.ONCE, key = "#order", approveWhen = "true")
    public String refund(String order) {
      return world.note("refund " + order);
    }

    @AgentTool(domain = "bank", effect = Effect.NONE)
    public String look() {
      world.note("look");
      return "attempt " + ToolCall.current().attempt();
    }

    @AgentTool(domain = "bank", effect = Effect.NONE)
    public Flux<String> list() {
      return Flux.just("a", "b").doOnSubscribe(subscription -> world.note("list"));
    }

    @AgentTool(domain = "bank", effect = Effect.NONE)
    public <T> T within(Callable<T> work) throws Exception {
      return work.call();
    }

    @AgentTool(domain = "quick", effect = Effect.NONE)
    public <T> T quickly(Callable<T> work) throws Exception {
      return work.call();
    }

    @AgentTool(domain = "scarce", effect = Effect.NONE)
    public String ration() {
      return world.note("ration");
    }
  }

  static class Tasks {
    private final World world;

    Tasks(World world) {
      this.world = world;
    }

    @AgentTask
    public void job() throws Exception {
      world.job.call();
    }

    @AgentTask
    public void report() {
      world.note("report");
    }
  }
}
