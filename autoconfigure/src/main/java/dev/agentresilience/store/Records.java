package dev.agentresilience.store;

import static java.util.concurrent.CompletableFuture.completedFuture;
import static java.util.concurrent.CompletableFuture.failedFuture;

import dev.agentresilience.store.RecordStore.RecordKey;
import dev.agentresilience.store.RecordStore.Reply;
import java.util.List;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * The records of one kind, as typed values. Only totals and the quotas in Redis are stored without
 * it.
 *
 * <pre>{@code
 * record Counter(int v, long count) implements Versioned {}
 *
 * Records<Counter> counters = new Records<>(store, RecordKind.of("counter", Counter.class, 1));
 * counters.update(id, seen -> {
 *   long count = seen.exists() ? seen.requireValue().count() : 0;
 *   return Content.of(new Counter(1, count + 1)).expiringIn(Duration.ofDays(1));
 * });
 * }</pre>
 *
 * <p>A record that is damaged or of a newer version is never replaced or removed. As in {@link
 * RecordStore}, no method blocks, and an outage fails the future. So does a record whose encryption
 * key is missing, except in a list, where it is unreadable.
 */
public class Records<T extends Versioned> {

  /** It is applied again after each lost race, so it must have no effect outside the value. */
  @FunctionalInterface
  public interface Change<T extends Versioned> {
    /** Is given a readable record or none. Null leaves it as it is. */
    @Nullable Content<T> apply(StoreReply<T> seen);
  }

  final RecordStore store;
  final RecordKind<T> kind;
  private final int mostLostRaces;

  public Records(RecordStore store, RecordKind<T> kind) {
    this(store, kind, 100);
  }

  /** For a kind of which more than 100 callers may change one record at the same moment. */
  protected Records(RecordStore store, RecordKind<T> kind, int mostLostRaces) {
    this.store = store;
    this.kind = kind;
    this.mostLostRaces = mostLostRaces;
  }

  /** The records of another kind in the same store. */
  public final <U extends Versioned> Records<U> ofKind(RecordKind<U> other) {
    return new Records<>(store, other);
  }

  /** The store's time, in epoch milliseconds. */
  public final CompletableFuture<Long> now() {
    return store.now();
  }

  public final CompletableFuture<StoreReply<T>> get(String id) {
    return typed(id, null, store.get(key(id)));
  }

  /** Assumes that there is no such record, so that a first write needs no read. */
  public final Stored<T> absent(String id) {
    return new Stored<>(kind, id, null, null);
  }

  /** Creates the record unless it exists. Either way the reply has the value that is stored. */
  public final CompletableFuture<StoreReply<T>> putIfAbsent(String id, Content<T> content) {
    return replace(absent(id), content);
  }

  /** Writes the content if the record, or its absence, is still as it was seen. */
  public final CompletableFuture<StoreReply<T>> replace(Stored<T> seen, Content<T> content) {
    return replace(seen, content, UUID.randomUUID().toString());
  }

  /**
   * The same under a chosen revision, by which a caller can recognise a write whose reply was lost.
   */
  public final CompletableFuture<StoreReply<T>> replace(
      Stored<T> seen, Content<T> content, String revision) {
    return seen.isUnreadable()
        ? failedFuture(seen.unreadable())
        : typed(
            seen.id(),
            content.value,
            store.putOver(key(seen.id()), seen.record, content.toWrite(revision, kind)));
  }

  /** Removes the record if it is still as it was seen. */
  public final CompletableFuture<StoreReply<T>> delete(Stored<T> seen) {
    return seen.isUnreadable()
        ? failedFuture(seen.unreadable())
        : typed(seen.id(), null, store.compareAndDelete(key(seen.id()), seen.revision()));
  }

  /** A reservation's record and the totals, as they stand after {@link #add}. */
  public record WithTotals<T extends Versioned>(StoreReply<T> reply, List<Total> totals) {}

  /**
   * Replaces a reservation as it was seen, and adds to totals with it. See {@link RecordStore#add}.
   *
   * @param content null removes it
   */
  public final CompletableFuture<WithTotals<T>> add(
      Stored<T> seen, @Nullable Content<T> content, List<RecordStore.Increment> increments) {
    RecordStore.Addition addition =
        new RecordStore.Addition(
            seen.id(),
            seen.exists() ? seen.revision() : null,
            content == null ? null : content.toWrite(UUID.randomUUID().toString(), kind),
            increments);
    return seen.isUnreadable()
        ? failedFuture(seen.unreadable())
        : store
            .add(addition)
            .thenCompose(
                added ->
                    typed(
                            seen.id(),
                            content == null ? null : content.value,
                            completedFuture(added.reply()))
                        .thenApply(reply -> new WithTotals<>(reply, added.totals())));
  }

  /** Reads the record and changes it. The reply is written only if the change was stored. */
  public final CompletableFuture<StoreReply<T>> update(String id, Change<T> change) {
    return get(id)
        .thenCompose(
            first ->
                untilWritten(
                    first,
                    seen -> {
                      Content<T> next = change.apply(seen);
                      return next == null ? completedFuture(seen) : replace(seen, next);
                    }));
  }

  /**
   * The loop behind {@link #update}, for a change that starts from an earlier reply, deletes, or
   * has to wait for something. It ends at a written reply or an unreadable record, and fails with
   * {@link StoreUnavailableException} after too many lost races.
   *
   * @param attempt gives the reply to its write, or the very reply that it was given to end the
   *     loop
   */
  public final CompletableFuture<StoreReply<T>> untilWritten(
      StoreReply<T> first, Function<StoreReply<T>, CompletableFuture<StoreReply<T>>> attempt) {
    record Progress<T extends Versioned>(StoreReply<T> reply, int attempts, boolean ended) {}
    return AsyncLoop.run(
            completedFuture(new Progress<>(first, 0, false)),
            last -> {
              if (last.ended() || last.reply().isUnreadable()) {
                return null;
              }
              if (last.attempts() == mostLostRaces) {
                throw new StoreUnavailableException(
                    "The " + kind.name() + " record keeps changing", null, false);
              }
              return attempt
                  .apply(last.reply())
                  .thenApply(
                      reply ->
                          new Progress<>(
                              reply,
                              last.attempts() + 1,
                              reply.written() || reply.equals(last.reply())));
            })
        .thenApply(Progress::reply);
  }

  /** The records that were written with {@link Content#listed} under this name. */
  public final RecordList<T> list(String name) {
    return new RecordList<>(this, name, null, false, null);
  }

  private RecordKey key(String id) {
    return new RecordKey(kind.name(), id);
  }

  private CompletableFuture<StoreReply<T>> typed(
      String id, @Nullable T sent, CompletableFuture<Reply> answer) {
    return answer.thenApply(
        reply -> {
          StoreReply<T> typed = new StoreReply<>(kind, id, reply, reply.written() ? sent : null);
          typed.requireKey();
          return typed;
        });
  }
}
