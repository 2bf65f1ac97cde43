package dev.agentresilience.journal;

import static java.util.concurrent.CompletableFuture.completedFuture;

import dev.agentresilience.RunStep.Kind;
import dev.agentresilience.journal.key.Ids;
import dev.agentresilience.store.Content;
import dev.agentresilience.store.RecordList;
import dev.agentresilience.store.RecordStore;
import dev.agentresilience.store.Records;
import dev.agentresilience.store.Stored;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.function.Function;
import java.util.stream.IntStream;

/** Where the store keeps steps: in one list, with a group for each run. None expires by itself. */
final class StepRecords extends Records<StepRecord> {

  private static final String LIST = "steps";
  private static final int FIRST_PAGE = 16;
  private static final int LARGEST_PAGE = 500;

  /** Writes at once: enough to keep up with the runs, and too few to hold up their calls. */
  private static final int BATCH = 8;

  /** What the store can send well within its timeout. */
  private static final long CHARACTERS_A_PAGE = 4L << 20;

  StepRecords(RecordStore store) {
    super(store, StepRecord.KIND);
  }

  static Content<StepRecord> contentOf(String group, StepRecord step) {
    return Content.of(step).listed(LIST, group, Duration.ZERO);
  }

  static long sizeOf(Stored<StepRecord> stored) {
    return stored.value() == null ? 0 : stored.content().json().length();
  }

  /** Gives a run's steps to an action. One that is written meanwhile may come twice. */
  CompletableFuture<?> forEach(
      String group, Function<Stored<StepRecord>, CompletableFuture<?>> action) {
    return forEach(list(LIST).inGroup(group), FIRST_PAGE, action);
  }

  private CompletableFuture<?> forEach(
      RecordList<StepRecord> rest,
      int size,
      Function<Stored<StepRecord>, CompletableFuture<?>> action) {
    return rest.page(size)
        .thenCompose(
            page ->
                inTurn(batchesOf(page), batch -> together(batch, action))
                    .thenCompose(
                        done ->
                            page.size() < size
                                ? completedFuture(null)
                                : forEach(rest.after(page), sizeAfter(page), action)));
  }

  private static <T> List<List<T>> batchesOf(List<T> all) {
    return IntStream.iterate(0, from -> from < all.size(), from -> from + BATCH)
        .mapToObj(from -> all.subList(from, Math.min(from + BATCH, all.size())))
        .toList();
  }

  private static CompletableFuture<?> together(
      List<Stored<StepRecord>> batch, Function<Stored<StepRecord>, CompletableFuture<?>> action) {
    return CompletableFuture.allOf(
        batch.stream().map(Stored::requireKey).map(action).toArray(CompletableFuture<?>[]::new));
  }

  private static int sizeAfter(List<Stored<StepRecord>> page) {
    long each = 1 + page.stream().mapToLong(StepRecords::sizeOf).sum() / page.size();
    return (int)
        Math.max(1, Math.min(CHARACTERS_A_PAGE / each, Math.min(4 * page.size(), LARGEST_PAGE)));
  }

  static <T> CompletableFuture<?> inTurn(List<T> all, Function<T, CompletableFuture<?>> action) {
    CompletableFuture<?> last = completedFuture(true);
    for (T each : all) {
      last = last.thenCompose(before -> action.apply(each));
    }
    return last;
  }

  /** An effect keeps its content, which is what an undo needs. */
  CompletableFuture<?> deleteContent(String group) {
    return forEach(
        group,
        stored -> {
          StepRecord step = stored.value();
          return step == null || step.content == null || step.kind == Kind.EFFECT
              ? completedFuture(null)
              : replace(
                  stored, contentOf(group, step.withoutContent(step.outcome)), Ids.newRevision());
        });
  }

  CompletableFuture<?> deleteAll(String group) {
    return forEach(group, stored -> stored.isUnreadable() ? completedFuture(null) : delete(stored));
  }
}
