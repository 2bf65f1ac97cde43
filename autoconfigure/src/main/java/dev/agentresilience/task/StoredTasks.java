package dev.agentresilience.task;

import static dev.agentresilience.store.StoreFailures.await;
import static java.util.Objects.requireNonNull;
import static java.util.concurrent.CompletableFuture.completedFuture;

import dev.agentresilience.AgentTasks;
import dev.agentresilience.ResultUnavailableException;
import dev.agentresilience.TaskRun;
import dev.agentresilience.TaskState;
import dev.agentresilience.store.DomainNames;
import dev.agentresilience.store.OperatorNames;
import dev.agentresilience.store.Pages;
import dev.agentresilience.store.RecordList;
import dev.agentresilience.store.RecordStore.Cursor;
import dev.agentresilience.store.StoreReply;
import dev.agentresilience.store.Stored;
import dev.agentresilience.store.Visibility;
import dev.agentresilience.task.definition.Payloads;
import dev.agentresilience.task.definition.TaskCatalog;
import dev.agentresilience.task.definition.TaskDefinition;
import dev.agentresilience.value.StoredValue;
import java.time.Instant;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.function.BiPredicate;
import java.util.function.Consumer;
import java.util.function.Predicate;
import java.util.function.Supplier;
import org.apache.commons.logging.Log;
import org.apache.commons.logging.LogFactory;
import org.jspecify.annotations.Nullable;

/** Stores what applications and operators ask for. Any process may, with or without the task. */
public final class StoredTasks implements AgentTasks {
  private static final Log log = LogFactory.getLog(StoredTasks.class);

  private final TaskRecords records;
  private final TaskRunIndex index;
  private final Submissions submissions;
  private final TaskEndings endings;
  private final TaskCatalog catalog;
  private final Visibility visibility;
  private final TaskReporter reporter;
  private final boolean sharedStore;
  private final Consumer<String> wake;
  private volatile String lastWarnedOf = "";

  StoredTasks(
      TaskRecords records,
      TaskRunIndex index,
      Submissions submissions,
      TaskEndings endings,
      TaskCatalog catalog,
      Visibility visibility,
      TaskReporter reporter,
      boolean sharedStore,
      Consumer<String> wake) {
    this.records = records;
    this.catalog = catalog;
    this.index = index;
    this.submissions = submissions;
    this.endings = endings;
    this.visibility = visibility;
    this.reporter = reporter;
    this.sharedStore = sharedStore;
    this.wake = wake;
  }

  @Override
  public void submit(String task, String id, @Nullable Object payload) {
    checkAndSubmit(task, id, payload, null);
  }

  @Override
  public void submit(String task, String id, @Nullable Object payload, Instant notBefore) {
    checkAndSubmit(task, id, payload, requireNonNull(notBefore, "notBefore"));
  }

  private void checkAndSubmit(
      String task, String id, @Nullable Object payload, @Nullable Instant notBefore) {
    if (!TaskRecord.isId(id)) {
      throw new IllegalArgumentException(
          "A run's id must have 1 to 1,024 characters, and no control character");
    }
    TaskDefinition known = lookUp(task);
    StoredValue stored = catalog.payloads().write(payload, known);
    if (known != null && stored != null) {
      known.body().checkPayload(stored);
    }
    TaskRecord record =
        TaskRecord.of(known == null ? task : known.name(), id, visibility.scope(), stored);
    record.notBefore = notBefore;
    submissions.submit(record, Payloads.typeOf(payload, known));
  }

  /** Null for a task that only another process can have. */
  private @Nullable TaskDefinition lookUp(String task) {
    if (task.length() > TaskCatalog.MAX_NAME
        || DomainNames.canonical(task).isEmpty()
        || task.chars().anyMatch(Character::isISOControl)) {
      throw new IllegalArgumentException("That is not the name of a task");
    }
    TaskDefinition known = catalog.find(task);
    if (known == null && catalog.isComplete()) {
      if (!sharedStore) {
        throw new IllegalArgumentException(
            "There is no task '%s'. The tasks are: %s"
                .formatted(task, catalog.tasks().stream().map(TaskDefinition::name).toList()));
      }
      if (!task.equals(lastWarnedOf)) {
        lastWarnedOf = task;
        log.warn("This process has no task '" + task + "', so its runs wait for one that has");
      }
    }
    return known;
  }

  @Override
  public void cancel(String id, String by) {
    cancelFound(() -> meantBy(id), by);
  }

  /** For an operator: the run of exactly this tenant, or of none. */
  public void cancel(@Nullable String scope, String id, String by) {
    cancelFound(() -> index.find(scope, id), by);
  }

  private void cancelFound(Supplier<@Nullable Stored<TaskRecord>> run, String by) {
    OperatorNames.checkName(by);
    change(run, (stored, record) -> endings.cancel(stored, by));
  }

  @Override
  public void undo(String id, String by) {
    undoFound(() -> meantBy(id), by);
  }

  /** For an operator: the run of exactly this tenant, or of none. */
  public void undo(@Nullable String scope, String id, String by) {
    undoFound(() -> index.find(scope, id), by);
  }

  private void undoFound(Supplier<@Nullable Stored<TaskRecord>> run, String by) {
    OperatorNames.checkName(by);
    change(
        run,
        (stored, record) -> {
          boolean isStored = endings.undo(stored, by);
          wake.accept(record.task);
          return isStored;
        });
  }

  @Override
  public <T> Optional<T> result(String id, Class<T> type) {
    Stored<TaskRecord> stored = meantBy(id);
    if (stored == null) {
      return Optional.empty();
    }
    TaskRecord run = stored.requireValue();
    if (run.resultLost != null) {
      throw new ResultUnavailableException(
          "The run is done, but its result could not be stored: " + run.resultLost, null);
    }
    return Optional.ofNullable(run.storedResult())
        .map(result -> catalog.results().read(result, catalog.find(run.task), type));
  }

  @Override
  public Optional<TaskRun> find(String id) {
    return Optional.ofNullable(meantBy(id)).map(StoredTaskRun::of);
  }

  /** A caller with no tenant means its own task run, or else the only one that has this id. */
  private @Nullable Stored<TaskRecord> meantBy(String id) {
    String scope = visibility.scope();
    Stored<TaskRecord> own = index.find(scope, id);
    if (own != null || scope != null) {
      return own;
    }
    List<Stored<TaskRecord>> others = index.findAll(id).limit(2).toList();
    if (others.size() > 1) {
      throw new IllegalStateException(
          "Several tenants have a run with that id. Make this call as the tenant whose run you mean.");
    }
    return others.isEmpty() ? null : others.get(0);
  }

  /** For an operator: the task runs that have this id, of all tenants. */
  public List<TaskRun> findAll(String id, int limit) {
    Pages.checkLimit(limit);
    return index.findAll(id).limit(limit).<TaskRun>map(StoredTaskRun::of).toList();
  }

  public TaskSearch search() {
    return new TaskSearch(records, index);
  }

  @Override
  public List<TaskRun> deadLetters() {
    return deadLetters(null, null, Pages.MOST);
  }

  @Override
  public List<TaskRun> deadLetters(@Nullable String scope, @Nullable TaskRun after, int limit) {
    return page(false, scope, after, limit);
  }

  @Override
  public List<TaskRun> archive() {
    return archive(null, null, Pages.MOST);
  }

  @Override
  public List<TaskRun> archive(@Nullable String scope, @Nullable TaskRun after, int limit) {
    return page(true, scope, after, limit);
  }

  private List<TaskRun> page(
      boolean archived, @Nullable String scope, @Nullable TaskRun after, int limit) {
    Pages.checkLimit(limit);
    return visibility.list(scope, visible -> read(archived, visible, after, limit));
  }

  /** Reads on past records of a newer version, so that only the last page is short. */
  private List<TaskRun> read(
      boolean archived, @Nullable String scope, @Nullable TaskRun after, int limit) {
    RecordList<TaskRecord> list =
        archived ? records.archive().inGroup(Pages.groupOf(scope)) : records.deadLetters();
    // A record can be large, so no more are fetched than asked for, unless some will be left out.
    int pageSize = scope == null ? Math.min(limit, TaskRecords.PAGE) : TaskRecords.PAGE;
    return list.after(after == null ? null : positionOf(after))
        .scan(pageSize)
        .filter(stored -> !stored.requireKey().isUnreadable())
        .<TaskRun>map(StoredTaskRun::of)
        .filter(run -> scope == null || scope.equals(run.scope()))
        .limit(limit)
        .toList();
  }

  private Cursor positionOf(TaskRun entry) {
    Instant since = entry.since();
    if (since == null) {
      throw new IllegalArgumentException("A page can only go on after an entry of its list");
    }
    return new Cursor(since.toEpochMilli(), index.storedIdOf(entry.scope(), entry.id()));
  }

  @Override
  public void replay(String id) {
    replayFound(() -> meantBy(id));
  }

  /** For an operator: the run of exactly this tenant, or of none. */
  public void replay(@Nullable String scope, String id) {
    replayFound(() -> index.find(scope, id));
  }

  private void replayFound(Supplier<@Nullable Stored<TaskRecord>> run) {
    change(
        run,
        (stored, record) -> {
          if (record.state == TaskState.UNDONE && !record.isUndoneDeadLetter()) {
            throw new IllegalStateException(
                "The run was no dead letter before its undo, so its recorded steps are gone. Submit it under a new id.");
          }
          if (!record.isUndoneDeadLetter()) {
            requireDead(record);
          }
          if (record.archived) {
            throw new IllegalStateException(
                "The run is archived. Its effects are no longer on record, so a replay could repeat them.");
          }
          return requeue(stored, record).written();
        });
  }

  private StoreReply<TaskRecord> requeue(Stored<TaskRecord> stored, TaskRecord record) {
    record.replay();
    StoreReply<TaskRecord> reply = await(records.save(stored, records.untilAllowedToStart(record)));
    if (reply.written()) {
      reporter.leftDeadLetters(record, "replayed");
      wake.accept(record.task);
    }
    return reply;
  }

  @Override
  public int replayAll(String task) {
    return replayEach(task, run -> visibility.includes(run.scope));
  }

  /** For an operator: those of exactly this tenant, or of none. */
  public int replayAll(@Nullable String scope, String task) {
    return replayEach(task, run -> Objects.equals(run.scope, scope));
  }

  private int replayEach(String task, Predicate<TaskRecord> wanted) {
    // What dies again meanwhile joins the end of the list, and is not replayed a second time.
    long began = await(records.now());
    return records
        .deadLetters()
        .inGroup(TaskDefinition.keyOf(task))
        .scan(TaskRecords.PAGE)
        .takeWhile(stored -> stored.dueAt() <= began)
        .map(stored -> records.untilWritten(stored.asOf(began), seen -> replayIfDead(seen, wanted)))
        .mapToInt(reply -> await(reply).written() ? 1 : 0)
        .sum();
  }

  private CompletableFuture<StoreReply<TaskRecord>> replayIfDead(
      StoreReply<TaskRecord> seen, Predicate<TaskRecord> wanted) {
    TaskRecord record = seen.value();
    return completedFuture(
        record != null && record.isDeadLetter() && wanted.test(record)
            ? requeue(seen, record)
            : seen);
  }

  @Override
  public void discard(String id) {
    discardFound(() -> meantBy(id));
  }

  /** For an operator: the run of exactly this tenant, or of none. */
  public void discard(@Nullable String scope, String id) {
    discardFound(() -> index.find(scope, id));
  }

  private void discardFound(Supplier<@Nullable Stored<TaskRecord>> run) {
    change(
        run,
        (stored, record) -> {
          requireDead(record);
          boolean gone = !await(records.delete(stored)).exists();
          if (gone) {
            reporter.leftDeadLetters(record, "discarded");
            endings.removeJournal(stored);
          }
          return gone;
        });
  }

  private static void requireDead(TaskRecord record) {
    if (record.state != TaskState.DEAD) {
      throw new IllegalStateException("The run is " + record.state + ", not a dead letter");
    }
  }

  /** Looks the task run up again after a lost race, since its address may have gone to another. */
  private static void change(
      Supplier<@Nullable Stored<TaskRecord>> run,
      BiPredicate<Stored<TaskRecord>, TaskRecord> change) {
    Stored<TaskRecord> stored;
    do {
      stored = run.get();
      if (stored == null) {
        throw new IllegalArgumentException("There is no run with that id");
      }
    } while (!change.test(stored, stored.requireValue()));
  }
}
