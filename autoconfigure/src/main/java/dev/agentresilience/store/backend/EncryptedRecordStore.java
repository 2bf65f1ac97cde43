package dev.agentresilience.store.backend;

import static java.util.concurrent.CompletableFuture.failedFuture;

import dev.agentresilience.store.RecordStore;
import dev.agentresilience.store.StoreUnavailableException;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Function;
import org.apache.commons.logging.Log;
import org.apache.commons.logging.LogFactory;
import org.jspecify.annotations.Nullable;

/**
 * Encrypts whole records on their way to a store with the first key, and decrypts them with any.
 * With no keys it writes in clear, and still tells a record whose key is missing from a damaged
 * one.
 */
public final class EncryptedRecordStore implements RecordStore {

  private static final Log log = LogFactory.getLog(EncryptedRecordStore.class);

  /**
   * These hold no content of users. Every process must be able to follow them, and some are kept
   * for ever, which would keep their key in use.
   */
  private static final Set<String> KINDS_IN_CLEAR =
      Set.of(
          "pauses",
          "breaker",
          "denial",
          "task-id",
          "task-ticks",
          "task-turn",
          "task-tenant",
          "quota-process",
          "quota-use");

  private static final int MOST_MISSING_KEYS = 16;

  private final RecordStore store;
  private final Map<String, RecordCipher> ciphers;
  private final @Nullable RecordCipher first;
  private final Set<String> missingKeys;

  public EncryptedRecordStore(RecordStore store, List<String> keys) {
    this.store = store;
    ciphers = new LinkedHashMap<>();
    missingKeys = ConcurrentHashMap.newKeySet();
    keys.stream().map(RecordCipher::new).forEach(each -> ciphers.putIfAbsent(each.id, each));
    first = ciphers.values().stream().findFirst().orElse(null);
    if (first != null) {
      log.info(
          "Records are encrypted with the key %s, and decrypted with %s"
              .formatted(first.id, ciphers.keySet()));
    }
  }

  /** Another way into the same store, with the same keys. */
  public EncryptedRecordStore(RecordStore store, EncryptedRecordStore sameKeys) {
    this.store = store;
    ciphers = sameKeys.ciphers;
    first = sameKeys.first;
    missingKeys = sameKeys.missingKeys;
  }

  /** The ids of the keys that records have asked for in vain. */
  public List<String> missingKeys() {
    return missingKeys.stream().sorted().toList();
  }

  @Override
  public CompletableFuture<Long> now() {
    return store.now();
  }

  @Override
  public CompletableFuture<Reply> get(RecordKey key) {
    return store.get(key).thenApply(reply -> decrypted(key, reply));
  }

  @Override
  public CompletableFuture<Reply> putIfAbsent(RecordKey key, Write write) {
    return write(key, write, sent -> store.putIfAbsent(key, sent));
  }

  @Override
  public CompletableFuture<Reply> compareAndSet(RecordKey key, String expected, Write write) {
    return write(key, write, sent -> store.compareAndSet(key, expected, sent));
  }

  @Override
  public CompletableFuture<Reply> compareAndDelete(RecordKey key, String expected) {
    return store.compareAndDelete(key, expected).thenApply(reply -> decrypted(key, reply));
  }

  @Override
  public CompletableFuture<Added> add(Addition addition) {
    Write write = addition.write();
    if (write != null && first != null) {
      try {
        write = withJson(write, first.encrypt(addition.key(), write.json()));
      } catch (IllegalStateException unsupported) {
        return failedFuture(unsupported);
      }
    }
    return store
        .add(new Addition(addition.id(), addition.expected(), write, addition.increments()))
        .thenApply(added -> new Added(decrypted(addition.key(), added.reply()), added.totals()));
  }

  private static Write withJson(Write write, String json) {
    return new Write(write.revision(), json, write.listing(), write.expiresIn(), write.bulk());
  }

  @Override
  public CompletableFuture<List<StoredRecord>> list(Query query) {
    return store
        .list(query)
        .thenApply(page -> page.stream().map(each -> decrypted(query.kind(), each)).toList());
  }

  @Override
  public CompletableFuture<List<Cursor>> positions(Query query) {
    return store.positions(query);
  }

  private CompletableFuture<Reply> write(
      RecordKey key, Write write, Function<Write, CompletableFuture<Reply>> send) {
    if (first == null || KINDS_IN_CLEAR.contains(key.kind())) {
      return send.apply(write).thenApply(reply -> decrypted(key, reply));
    }
    String encrypted;
    try {
      encrypted = first.encrypt(key, write.json());
    } catch (IllegalStateException unsupported) {
      return failedFuture(unsupported);
    }
    return send.apply(withJson(write, encrypted))
        .thenApply(
            reply -> {
              StoredRecord current = reply.current();
              return current != null && current.json().equals(encrypted)
                  ? new Reply(reply.written(), with(current, write.json(), null), reply.now())
                  : decrypted(key, reply);
            });
  }

  private Reply decrypted(RecordKey key, Reply reply) {
    StoredRecord current = reply.current();
    return current == null
        ? reply
        : new Reply(reply.written(), decrypted(key.kind(), current), reply.now());
  }

  /** A damaged record keeps its stored text, which no kind can read. */
  private StoredRecord decrypted(String kind, StoredRecord record) {
    String keyId = RecordCipher.keyIdOf(record.json());
    if (keyId == null) {
      return record;
    }
    RecordCipher cipher = ciphers.get(keyId);
    if (cipher == null) {
      if (missingKeys.size() < MOST_MISSING_KEYS && missingKeys.add(keyId)) {
        log.error(StoreUnavailableException.keyMissing(kind, keyId).getMessage());
      }
      return with(record, record.json(), keyId);
    }
    String json = cipher.decrypt(new RecordKey(kind, record.id()), record.json());
    return json == null ? record : with(record, json, null);
  }

  private static StoredRecord with(StoredRecord record, String json, @Nullable String missingKey) {
    return new StoredRecord(
        record.id(), record.revision(), json, record.createdAt(), record.dueAt(), missingKey);
  }
}
