package dev.agentresilience.journal;

import static java.util.concurrent.CompletableFuture.completedFuture;
import static java.util.concurrent.CompletableFuture.failedFuture;

import dev.agentresilience.CallRejectedException;
import dev.agentresilience.RejectionReason;
import dev.agentresilience.RunStep;
import dev.agentresilience.journal.RunRecord.State;
import dev.agentresilience.journal.key.Ids;
import dev.agentresilience.journal.key.Occurrences;
import dev.agentresilience.journal.key.TaskRef;
import dev.agentresilience.store.Records;
import dev.agentresilience.store.StoreFailures;
import dev.agentresilience.store.StoreReply;
import dev.agentresilience.store.StoreUnavailableException;
import dev.agentresilience.store.Stored;
import dev.agentresilience.time.Timekeeper;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.Comparator;
import java.util.Deque;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.function.Function;
import java.util.function.LongConsumer;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * What a durable run has recorded, as one of its attempts sees it. It goes to the store at its
 * first use. No method blocks, and an outage fails the future with a {@link CallRejectedException}.
 */
public final class Journal {

  static final Comparator<StepRecord> OLDEST_FIRST =
      Comparator.<StepRecord>comparingLong(step -> step.order).thenComparingLong(step -> step.at);

  private static final int MOST_FAILURES = 64;
  private static final long WAIT_FOR_THREADS_NANOS = TimeUnit.SECONDS.toNanos(2);

  final Journals journals;
  final Visits visits = new Visits();
  private final Thread ownThread = Thread.currentThread();

  private final @Nullable String tenant;
  private final String id;
  private final @Nullable TaskRef task;
  private final boolean recordsConversations;
  private final Place root = new Place(this, List.of(), new Occurrences());
  private final Deque<Throwable> failuresOfCalls = new ArrayDeque<>(0);
  private volatile LongConsumer earlierTokens = tokens -> {};
  private @Nullable CompletableFuture<Opened> opening;
  private long openedAt;
  private long awaitsThreadsUntil = -1;
  private CompletableFuture<?> discardingLoops = completedFuture(true);
  private volatile @Nullable Opened opened;

  /** The bindings are those of earlier attempts. */
  record Opened(Stored<RunRecord> run, StoredSteps steps, Bindings earlier) {

    /** The id of a step's record, which no other run's has. */
    String idOf(String key) {
      return Ids.of(steps.group, key);
    }

    @Nullable StepRecord firstAnswerOf(String conversation) {
      return steps.get(idOf(conversation));
    }
  }

  Journal(
      Journals journals,
      @Nullable String tenant,
      String id,
      @Nullable TaskRef task,
      boolean recordsConversations) {
    this.journals = journals;
    this.tenant = tenant;
    this.id = id;
    this.task = task;
    this.recordsConversations = recordsConversations;
  }

  /** The place of what is nested in no step. */
  public Place root() {
    return root;
  }

  /** What the record of an effect knows this run by. */
  public String origin() {
    return RunRecord.keyOf(tenant, id);
  }

  public boolean recordsConversations() {
    return recordsConversations;
  }

  /**
   * The listener learns, once the journal has been read, how many tokens earlier attempts spent.
   */
  public void onEarlierTokens(LongConsumer listener) {
    earlierTokens = listener;
  }

  /** Does work with the journal once it has been read. */
  <T extends @Nullable Object> CompletableFuture<T> with(
      Function<Opened, CompletableFuture<T>> work) {
    return open()
        .thenCompose(work)
        .exceptionallyCompose(
            failure ->
                failedFuture(
                    StoreFailures.unwrap(failure) instanceof StoreUnavailableException outage
                        ? new CallRejectedException(
                            RejectionReason.STORE_UNAVAILABLE,
                            "The run cannot be recorded. " + outage.getMessage(),
                            null,
                            outage)
                        : failure));
  }

  /** A run that stays in use is opened again before its retention can end. */
  private synchronized CompletableFuture<Opened> open() {
    long now = journals.time.nanos();
    if (opening == null
        || opening.isCompletedExceptionally()
        || (task == null
            && opening.isDone()
            && now - openedAt > Timekeeper.nanosOf(journals.limits.retention()) / 2)) {
      openedAt = now;
      journals.cleaner.start();
      RunRecord fresh = RunRecord.begin(tenant, id, task);
      opening = claim(fresh).thenCompose(run -> read(run, fresh)).thenApply(read -> opened = read);
    }
    return opening;
  }

  /** Creates the run's record, or keeps it from ending. A new run costs one write and no read. */
  private CompletableFuture<StoreReply<RunRecord>> claim(RunRecord fresh) {
    Records<RunRecord> runs = journals.runs;
    Duration wait = task == null ? journals.limits.retention() : JournalCleaner.FIRST_LOOK_AT_TASK;
    return runs.untilWritten(
        runs.absent(RunRecord.keyOf(tenant, id)).asOf(0),
        seen -> {
          RunRecord run = seen.value();
          if (run == null) {
            return runs.replace(seen, fresh.dueIn(wait));
          }
          if (hasEnded(run, seen)) {
            return journals.cleaner.remove(seen).thenApply(left -> left.asOf(left.now()));
          }
          TaskRef owner = run.task() != null ? run.task() : task;
          return task != null && run.task() != null && run.state() == State.OPEN
              ? completedFuture(seen)
              : runs.replace(seen, run.in(State.OPEN).of(owner, run.tokensBefore()).dueIn(wait));
        });
  }

  private boolean hasEnded(RunRecord run, StoreReply<RunRecord> seen) {
    TaskRef owner = run.task();
    return run.state() == State.REMOVING
        || (owner == null ? seen.dueAt() <= seen.now() : task != null && !task.isSameRunAs(owner));
  }

  private CompletableFuture<Opened> read(Stored<RunRecord> stored, RunRecord fresh) {
    RunRecord run = stored.requireValue();
    Opened before = opened;
    if (before != null && before.steps.group.equals(run.group())) {
      return completedFuture(new Opened(stored, before.steps, before.earlier));
    }
    StoredSteps steps = new StoredSteps(journals.steps, journals.limits, run.group());
    if (run.group().equals(fresh.group())) {
      return completedFuture(new Opened(stored, steps, new Bindings(List.of())));
    }
    return steps
        .read()
        .thenCompose(
            read ->
                task == null || task.equals(run.task())
                    ? completedFuture(stored)
                    : startAnew(stored, steps))
        .thenApply(
            current -> {
              earlierTokens.accept(
                  Math.max(0, steps.tokens() - current.requireValue().tokensBefore()));
              return new Opened(current, steps, new Bindings(steps.all()));
            });
  }

  /** For the replay of a dead letter. It is noted last, so that a crash has it done again. */
  private CompletableFuture<Stored<RunRecord>> startAnew(
      Stored<RunRecord> stored, StoredSteps steps) {
    RunRecord next = stored.requireValue().of(task, steps.tokens());
    return askAfresh(steps, any -> true)
        .thenCompose(
            discarded ->
                journals.runs.update(
                    stored.id(), seen -> next.dueIn(JournalCleaner.FIRST_LOOK_AT_TASK)))
        .thenApply(reply -> reply);
  }

  /**
   * Whether a conversation that was recorded under another setting is still left to a thread that
   * may come with that one. An attempt waits for this once.
   */
  synchronized boolean awaitsThreads() {
    long now = journals.time.nanos();
    if (awaitsThreadsUntil < 0) {
      awaitsThreadsUntil = now + WAIT_FOR_THREADS_NANOS;
    }
    return now < awaitsThreadsUntil;
  }

  /** Tells the caller's thread from the attempt's others; 0 for the run's own. */
  long currentThread() {
    Thread here = Thread.currentThread();
    return here.equals(ownThread) ? 0 : here.getId();
  }

  /** The total that holds the run's cost, and how often its limit has been granted again. */
  public record CostTotal(String id, int grants) {}

  public CompletableFuture<CostTotal> costTotal() {
    return with(
        open -> {
          RunRecord run = open.run.requireValue();
          return completedFuture(new CostTotal(run.totalId(), run.grants()));
        });
  }

  /** Notes the grant with this number, from 1. It is safe to repeat. */
  public CompletableFuture<?> grantCost(int number) {
    return with(
        open ->
            journals
                .runs
                .update(
                    open.run.id(),
                    seen -> {
                      RunRecord run = seen.value();
                      return run == null || run.grants() >= number
                          ? null
                          : run.withGrants(number)
                              .dueIn(Duration.ofMillis(seen.dueAt() - seen.now()));
                    })
                .thenApply(stored -> reopenWith(stored, open)));
  }

  private synchronized Opened reopenWith(Stored<RunRecord> run, Opened before) {
    if (!run.exists()) {
      throw new StoreUnavailableException("Its record is gone", null, false);
    }
    Opened now = new Opened(run, before.steps, before.earlier);
    opened = now;
    opening = completedFuture(now);
    return now;
  }

  /** Whether this attempt has needed it. */
  public boolean isUsed() {
    return opened != null;
  }

  /** Oldest first. */
  public CompletableFuture<List<StepRecord>> steps() {
    return with(open -> completedFuture(open.steps.all()));
  }

  /** Whether a person has denied the run's latest call with an effect or an approval. */
  public boolean endsWithDenial() {
    Opened open = opened;
    return open != null
        && open.steps.all().stream()
            .filter(
                step -> step.kind == RunStep.Kind.EFFECT || step.kind == RunStep.Kind.APPROVED_CALL)
            .reduce((earlier, later) -> later)
            .filter(last -> RejectionReason.DENIED.name().equals(last.cause))
            .isPresent();
  }

  /** Keeps steps from being replayed. An answer takes with it all that has followed from it. */
  public CompletableFuture<?> discard(Predicate<StepRecord> which) {
    return with(open -> open.steps.discard(open.steps.all().stream().filter(which).toList()));
  }

  /** Discards what follows each conversation's last effect or approval. */
  public CompletableFuture<?> askAfresh() {
    return with(open -> askAfresh(open.steps, any -> true));
  }

  private static CompletableFuture<?> askAfresh(StoredSteps steps, Predicate<StepRecord> which) {
    List<StepRecord> all = steps.all();
    return steps.discard(
        all.stream().filter(which).filter(new Bindings(all)::followsTheLast).toList());
  }

  /** Deletes the content of a task that is done. The rest goes when the task does. */
  public CompletableFuture<?> finish(Duration retention) {
    return isUsed() || task == null
        ? with(open -> journals.cleaner.finish(open.run, retention))
        : journals.finishIfAny(tenant, id, task, retention);
  }

  /** Discards what follows the last effect or approval of one conversation. */
  void discardLoop(String conversation) {
    CompletableFuture<?> discarded =
        with(open -> askAfresh(open.steps, step -> conversation.equals(step.conversation)));
    synchronized (this) {
      discardingLoops = CompletableFuture.allOf(discardingLoops, discarded);
    }
  }

  /** Completes once no next attempt can replay the loops that this one has met. */
  public synchronized CompletableFuture<?> loopsDiscarded() {
    return discardingLoops;
  }

  /** Notes a failure of a model or a tool, which says nothing against the answers before it. */
  public synchronized void callFailed(Throwable failure) {
    if (!isFailureOfCall(failure)) {
      failuresOfCalls.addFirst(failure);
      if (failuresOfCalls.size() > MOST_FAILURES) {
        failuresOfCalls.removeLast();
      }
    }
  }

  @SuppressWarnings("ReferenceEquality") // An equal one may be the task's own.
  public synchronized boolean isFailureOfCall(Throwable failure) {
    return failuresOfCalls.stream().anyMatch(known -> known == failure);
  }
}
