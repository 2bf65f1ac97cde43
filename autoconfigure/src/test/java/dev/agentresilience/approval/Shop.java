package dev.agentresilience.approval;

import static java.util.concurrent.CompletableFuture.completedFuture;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.catchThrowable;

import dev.agentresilience.AgentTool;
import dev.agentresilience.ApprovalRequiredException;
import dev.agentresilience.Effect;
import dev.agentresilience.Reconciliation;
import java.io.IOException;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import org.assertj.core.api.ThrowableAssert.ThrowingCallable;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;

/** Tools that need approval above 100, and note each run of a body. */
public class Shop {
  private final List<String> ran = new CopyOnWriteArrayList<>();
  private volatile Callable<Object> outcome = () -> "ok";
  private volatile Reconciliation<String> finding = Reconciliation.unknown();

  public List<String> ran() {
    return List.copyOf(ran);
  }

  public void outcome(Callable<Object> next) {
    outcome = next;
  }

  public void finding(Reconciliation<String> next) {
    finding = next;
  }

  private String act(String what) throws Exception {
    ran.add(what);
    return (String) outcome.call();
  }

  @AgentTool(effect = Effect.ONCE, key = "#order", approveWhen = "#cents > 100", reconcile = "find")
  public String refund(String order, long cents) throws Exception {
    return act(order + ":" + cents);
  }

  Reconciliation<String> find(String order, long cents) {
    return finding;
  }

  @AgentTool(effect = Effect.ONCE, approveWhen = "#cents > 100")
  public String credit(long cents) throws Exception {
    return act("credit:" + cents);
  }

  @AgentTool(effect = Effect.KEYED, key = "#order", approveWhen = "true")
  public String keyed(String order) throws Exception {
    return act(order);
  }

  @AgentTool(
      effect = Effect.ONCE,
      key = "#to",
      ignoreArguments = {"text", "progress"},
      approveWhen = "true")
  public String mail(String to, String text, Runnable progress) throws Exception {
    return act(text);
  }

  @AgentTool(effect = Effect.NONE, approveWhen = "#rows > 100")
  public String export(long rows) throws Exception {
    return act("export");
  }

  @AgentTool(effect = Effect.NONE, approveWhen = "#rows > 100")
  public CompletableFuture<String> exportAsFuture(long rows) throws Exception {
    return completedFuture(act("export"));
  }

  @AgentTool(effect = Effect.NONE, approveWhen = "#rows > 100")
  public Mono<String> exportAsMono(long rows) {
    return Mono.fromCallable(() -> act("export"));
  }

  @AgentTool(effect = Effect.NONE, approveWhen = "#rows > 100")
  public Flux<String> exportAsFlux(long rows) {
    return Mono.fromCallable(() -> act("export")).flux();
  }

  @AgentTool(effect = Effect.NONE, approveWhen = "#order['large']")
  public String place(Map<String, Object> order) throws Exception {
    return act("place");
  }

  @AgentTool(
      effect = Effect.NONE,
      fallback = {"cached", "buyData"})
  public String price(String sku) throws Exception {
    return act("price");
  }

  String cached(String sku) throws IOException {
    throw new IOException("not cached");
  }

  @AgentTool(effect = Effect.NONE, approveWhen = "true")
  public String buyData(String sku, Throwable why) {
    ran.add("buyData");
    return "bought";
  }

  @AgentTool(effect = Effect.ONCE, key = "#order", fallback = "byCourier")
  public String ship(String order) throws Exception {
    return act("ship");
  }

  @AgentTool(effect = Effect.ONCE, key = "#order", approveWhen = "true")
  public String byCourier(String order) {
    ran.add("byCourier");
    return "couriered";
  }

  static String asked(ThrowingCallable call) {
    Throwable thrown = catchThrowable(call);
    assertThat(thrown).isInstanceOf(ApprovalRequiredException.class);
    return ((ApprovalRequiredException) thrown).approvalId();
  }
}
