package dev.agentresilience.fleet;

import dev.agentresilience.testing.SocketServer;
import java.io.IOException;
import java.net.Socket;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.atomic.AtomicLong;

/**
 * A server that makes an entry for every charge that it gets, unless it knows the charge's
 * idempotency key. A charge is a short dialogue, so that the ledger knows at which {@link Point}
 * the caller is.
 */
final class Ledger implements AutoCloseable {

  /** Holds the next charge of a key at a point. */
  record Trap(CompletableFuture<Void> reached, CompletableFuture<Void> released) {
    void release() {
      released.complete(null);
    }
  }

  /** What is lost when the ledger hangs up. The caller cannot tell the two apart. */
  enum Drop {
    REQUEST,
    REPLY
  }

  private record Place(String key, Point point) {}

  private final SocketServer server;
  private final AtomicLong serial = new AtomicLong();
  private final Map<String, List<String>> receipts = new ConcurrentHashMap<>();
  private final Map<String, String> byIdempotencyKey = new ConcurrentHashMap<>();
  private final Map<Place, Trap> traps = new ConcurrentHashMap<>();
  private final Map<String, Drop> toDrop = new ConcurrentHashMap<>();
  private final Map<String, Drop> dropped = new ConcurrentHashMap<>();

  Ledger() throws IOException {
    server = new SocketServer(this::serve);
  }

  int port() {
    return server.port();
  }

  /** One for each time that the key was charged. */
  List<String> receipts(String key) {
    return receipts.getOrDefault(key, List.of());
  }

  Trap trap(String key, Point point) {
    Trap trap = new Trap(new CompletableFuture<>(), new CompletableFuture<>());
    traps.put(new Place(key, point), trap);
    return trap;
  }

  void dropNext(String key, Drop drop) {
    toDrop.put(key, drop);
  }

  boolean hasDropped(String key, Drop drop) {
    return dropped.get(key) == drop;
  }

  private void serve(Socket socket) throws Exception {
    try (Dialogue caller = new Dialogue(socket)) {
      String verb = caller.hear();
      String key = caller.hear();
      if (verb.equals("find")) {
        caller.say(receipts(key).stream().findFirst().orElse(""));
      } else {
        charge(caller, key);
      }
    }
  }

  private void charge(Dialogue caller, String key) throws Exception {
    pass(key, Point.BEFORE_EFFECT);
    caller.say("ready");
    String idempotencyKey = caller.hear();
    if (drops(key, Drop.REQUEST)) {
      return;
    }
    String receipt =
        idempotencyKey.equals(LedgerClient.NO_KEY)
            ? enter(key)
            : byIdempotencyKey.computeIfAbsent(idempotencyKey, first -> enter(key));
    pass(key, Point.AFTER_EFFECT);
    if (drops(key, Drop.REPLY)) {
      return;
    }
    caller.say(receipt);
    caller.hear();
    pass(key, Point.BEFORE_STORE);
    caller.say("bye");
  }

  private String enter(String key) {
    String receipt = "receipt-" + serial.incrementAndGet();
    receipts.computeIfAbsent(key, first -> new CopyOnWriteArrayList<>()).add(receipt);
    return receipt;
  }

  private void pass(String key, Point point) throws Exception {
    Trap trap = traps.remove(new Place(key, point));
    if (trap != null) {
      trap.reached().complete(null);
      trap.released().get();
    }
  }

  private boolean drops(String key, Drop drop) {
    boolean drops = toDrop.remove(key, drop);
    if (drops) {
      dropped.put(key, drop);
    }
    return drops;
  }

  @Override
  public void close() throws IOException {
    server.close();
  }
}
