package dev.agentresilience.fleet;

import dev.agentresilience.AgentTool;
import dev.agentresilience.Effect;
import dev.agentresilience.Reconciliation;
import dev.agentresilience.ToolCall;
import java.io.IOException;
import java.util.concurrent.CompletableFuture;
import reactor.core.publisher.Mono;
import reactor.core.scheduler.Scheduler;
import reactor.core.scheduler.Schedulers;

/** The tools under test, as an application would write them. */
class Payments {
  private static final Scheduler CLIENT_THREADS =
      Schedulers.newBoundedElastic(1_000, 1, "ledger-client");

  private final LedgerClient ledger;

  Payments(LedgerClient ledger) {
    this.ledger = ledger;
  }

  @AgentTool(effect = Effect.ONCE, key = "#key")
  public String charge(String key) throws IOException {
    return ledger.charge(key);
  }

  @AgentTool(effect = Effect.ONCE, key = "#key")
  public CompletableFuture<String> chargeFuture(String key) {
    return send(key, LedgerClient.NO_KEY).toFuture();
  }

  @AgentTool(effect = Effect.ONCE, key = "#key")
  public Mono<String> chargeMono(String key) {
    return send(key, LedgerClient.NO_KEY);
  }

  @AgentTool(effect = Effect.ONCE, key = "#key", reconcile = "findCharge")
  public String reconciled(String key) throws IOException {
    return ledger.charge(key);
  }

  @AgentTool(effect = Effect.ONCE, key = "#key", reconcile = "findCharge")
  public CompletableFuture<String> reconciledFuture(String key) {
    return send(key, LedgerClient.NO_KEY).toFuture();
  }

  @AgentTool(effect = Effect.ONCE, key = "#key", reconcile = "findCharge")
  public Mono<String> reconciledMono(String key) {
    return send(key, LedgerClient.NO_KEY);
  }

  @AgentTool(effect = Effect.KEYED, key = "#key")
  public String keyed(String key) throws IOException {
    return ledger.charge(key, ToolCall.current().idempotencyKey());
  }

  @AgentTool(effect = Effect.KEYED, key = "#key")
  public CompletableFuture<String> keyedFuture(String key) {
    return send(key, ToolCall.current().idempotencyKey()).toFuture();
  }

  @AgentTool(effect = Effect.KEYED, key = "#key")
  public Mono<String> keyedMono(String key) {
    return send(key, ToolCall.current().idempotencyKey());
  }

  Reconciliation<String> findCharge(String key) throws IOException {
    return ledger.find(key).map(Reconciliation::applied).orElseGet(Reconciliation::notApplied);
  }

  private Mono<String> send(String key, String idempotencyKey) {
    return Mono.fromCallable(() -> ledger.charge(key, idempotencyKey)).subscribeOn(CLIENT_THREADS);
  }
}
