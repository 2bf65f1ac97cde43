package dev.agentresilience.store;

import static dev.agentresilience.store.StoreFailures.await;
import static java.util.concurrent.CompletableFuture.completedFuture;

import dev.agentresilience.store.RecordStore.Cursor;
import dev.agentresilience.store.RecordStore.Query;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** A part of one list of records, in order of due time and then id. It includes unreadable ones. */
public record RecordList<T extends Versioned>(
    Records<T> records,
    String name,
    @Nullable String group,
    boolean dueOnly,
    @Nullable Cursor start) {

  /** Only the records of this group; with null, all. */
  public RecordList<T> inGroup(@Nullable String only) {
    return new RecordList<>(records, name, only, dueOnly, start);
  }

  /** Only the records whose due time has come. */
  public RecordList<T> due() {
    return new RecordList<>(records, name, group, true, start);
  }

  /** Only the records after this position; with null, all. */
  public RecordList<T> after(@Nullable Cursor position) {
    return new RecordList<>(records, name, group, dueOnly, position);
  }

  /** What follows a page. */
  public RecordList<T> after(List<Stored<T>> page) {
    return after(page.get(page.size() - 1).position());
  }

  /** The first records, from 1 to {@link Pages#MOST}. */
  public CompletableFuture<List<Stored<T>>> page(int limit) {
    return records
        .store
        .list(query(limit))
        .thenApply(
            page ->
                page.stream()
                    .map(each -> new Stored<>(records.kind, each.id(), each, null))
                    .toList());
  }

  /** The same page without the records' content, which a remote store then does not read. */
  public CompletableFuture<List<Cursor>> positions(int limit) {
    return records.store.positions(query(limit));
  }

  /** The positions of all records, for a list that is known to fit in memory. */
  public CompletableFuture<List<Cursor>> allPositions() {
    List<Cursor> all = new ArrayList<>();
    return AsyncLoop.run(
            positions(Pages.MOST),
            page -> {
              all.addAll(page);
              return page.size() < Pages.MOST
                  ? null
                  : after(page.get(Pages.MOST - 1)).positions(Pages.MOST);
            })
        .thenApply(last -> all);
  }

  /** Reads a page at a time, as far as the stream is consumed. It blocks. */
  public Stream<Stored<T>> scan(int pageSize) {
    return pages(pageSize).flatMap(List::stream);
  }

  /** The same as whole pages. */
  public Stream<List<Stored<T>>> pages(int pageSize) {
    return Stream.iterate(
        await(page(pageSize)),
        page -> !page.isEmpty(),
        page -> page.size() < pageSize ? List.of() : await(after(page).page(pageSize)));
  }

  /** Gives every record to an action that does not block. */
  public CompletableFuture<?> forEach(int pageSize, Consumer<Stored<T>> action) {
    return anyMatch(
        pageSize,
        each -> {
          action.accept(each);
          return completedFuture(false);
        });
  }

  /**
   * Tests records until one matches. It tests one at a time, so that a long list does not take the
   * store's connections from calls.
   */
  public CompletableFuture<Boolean> anyMatch(
      int pageSize, Function<Stored<T>, CompletableFuture<Boolean>> test) {
    record Progress<T extends Versioned>(List<Stored<T>> page, int next, boolean found) {}
    return AsyncLoop.run(
            page(pageSize).thenApply(page -> new Progress<>(page, 0, false)),
            at -> {
              if (at.found()) {
                return null;
              }
              if (at.next() < at.page().size()) {
                return test.apply(at.page().get(at.next()))
                    .thenApply(found -> new Progress<>(at.page(), at.next() + 1, found));
              }
              return at.next() < pageSize
                  ? null
                  : after(at.page())
                      .page(pageSize)
                      .thenApply(page -> new Progress<>(page, 0, false));
            })
        .thenApply(Progress::found);
  }

  private Query query(int limit) {
    return new Query(records.kind.name(), name, group, dueOnly, start, limit, records.kind.bulk);
  }
}
