package dev.agentresilience.effect;

import dev.agentresilience.store.RecordStore.Cursor;
import dev.agentresilience.store.RecordStore.StoredRecord;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** Reads a whole list of the store, a page at a time and without blocking. */
final class PagedRead {
  @FunctionalInterface
  interface Pager {
    CompletableFuture<List<StoredRecord>> after(@Nullable Cursor cursor);
  }

  private final Pager pager;
  private final int pageSize;
  private final Consumer<StoredRecord> each;
  private final CompletableFuture<Boolean> done = new CompletableFuture<>();

  private PagedRead(Pager pager, int pageSize, Consumer<StoredRecord> each) {
    this.pager = pager;
    this.pageSize = pageSize;
    this.each = each;
  }

  static CompletableFuture<Boolean> of(Pager pager, int pageSize, Consumer<StoredRecord> each) {
    PagedRead read = new PagedRead(pager, pageSize, each);
    read.goOn(pager.after(null));
    return read.done;
  }

  /** A loop, since pages that are there at once would otherwise overflow the stack. */
  private void goOn(CompletableFuture<List<StoredRecord>> first) {
    CompletableFuture<List<StoredRecord>> next = first;
    try {
      while (next.isDone()) {
        List<StoredRecord> page = next.join();
        page.forEach(each);
        if (page.size() < pageSize) {
          done.complete(true);
          return;
        }
        next = pager.after(Cursor.after(page.get(pageSize - 1)));
      }
    } catch (RuntimeException failure) {
      done.completeExceptionally(failure);
      return;
    }
    CompletableFuture<List<StoredRecord>> pending = next;
    pending.whenComplete((page, failure) -> goOn(pending));
  }
}
