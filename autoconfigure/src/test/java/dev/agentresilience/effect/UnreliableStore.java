package dev.agentresilience.effect;

import dev.agentresilience.store.RecordStore;
import dev.agentresilience.store.StoreUnavailableException;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.concurrent.CompletableFuture;
import java.util.function.Supplier;

/** A store whose requests wait until a test delivers, repeats or loses them, in any order. */
final class UnreliableStore implements RecordStore {
  private final RecordStore real;
  private final List<Request> waiting = new ArrayList<>();
  private final List<Runnable> replies = new ArrayList<>();

  /** Requests that timed out for their senders, and may still arrive. */
  private final List<Request> stray = new ArrayList<>();

  private record Request(
      Supplier<CompletableFuture<Reply>> operation, CompletableFuture<Reply> reply) {
    void fail() {
      reply.completeExceptionally(new StoreUnavailableException("lost", null, true));
    }
  }

  UnreliableStore(RecordStore real) {
    this.real = real;
  }

  void step(Random random) {
    if (!stray.isEmpty() && random.nextInt(10) == 0) {
      stray.remove(random.nextInt(stray.size())).operation().get().join();
    } else if (!replies.isEmpty() && random.nextBoolean()) {
      replies.remove(random.nextInt(replies.size())).run();
    } else if (!waiting.isEmpty()) {
      handle(waiting.remove(random.nextInt(waiting.size())), random.nextInt(20));
    }
  }

  private void handle(Request request, int fate) {
    switch (fate) {
      case 0 -> request.fail();
      case 1 -> {
        stray.add(request);
        request.fail();
      }
      case 2 -> {
        request.operation().get().join();
        request.fail();
      }
      case 3 -> {
        request.operation().get().join();
        waiting.add(request);
      }
      default -> {
        Reply reply = request.operation().get().join();
        replies.add(() -> request.reply().complete(reply));
      }
    }
  }

  /** Answers everything, in order and without faults. */
  void drain() {
    while (!waiting.isEmpty() || !replies.isEmpty()) {
      if (replies.isEmpty()) {
        handle(waiting.remove(0), -1);
      }
      replies.remove(0).run();
    }
  }

  private CompletableFuture<Reply> send(Supplier<CompletableFuture<Reply>> operation) {
    Request request = new Request(operation, new CompletableFuture<>());
    waiting.add(request);
    return request.reply();
  }

  @Override
  public CompletableFuture<Long> now() {
    return real.now();
  }

  @Override
  public CompletableFuture<Reply> get(RecordKey key) {
    return send(() -> real.get(key));
  }

  @Override
  public CompletableFuture<Reply> putIfAbsent(RecordKey key, Write write) {
    return send(() -> real.putIfAbsent(key, write));
  }

  @Override
  public CompletableFuture<Reply> compareAndSet(
      RecordKey key, String expectedRevision, Write write) {
    return send(() -> real.compareAndSet(key, expectedRevision, write));
  }

  @Override
  public CompletableFuture<Reply> compareAndDelete(RecordKey key, String expectedRevision) {
    return send(() -> real.compareAndDelete(key, expectedRevision));
  }

  @Override
  public CompletableFuture<Added> add(Addition addition) {
    return real.add(addition);
  }

  @Override
  public CompletableFuture<List<StoredRecord>> list(Query query) {
    return real.list(query);
  }

  @Override
  public CompletableFuture<List<Cursor>> positions(Query query) {
    return real.positions(query);
  }
}
