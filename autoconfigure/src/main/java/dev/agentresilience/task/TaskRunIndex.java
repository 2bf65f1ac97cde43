package dev.agentresilience.task;

import static dev.agentresilience.store.StoreFailures.await;
import static java.util.Objects.requireNonNullElse;

import dev.agentresilience.store.Content;
import dev.agentresilience.store.Digests;
import dev.agentresilience.store.RecordKind;
import dev.agentresilience.store.RecordKind.Marker;
import dev.agentresilience.store.Records;
import dev.agentresilience.store.StoreReply;
import dev.agentresilience.store.Stored;
import java.time.Duration;
import java.util.Objects;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Stores and finds task runs by tenant and id. Its methods block.
 *
 * <p>The first run of an id has that id as its address, where every release looks for it. A run
 * whose id another tenant holds has an address of its own, and an entry in an index by which a
 * caller with no tenant finds it. The entry is written first and removed some time after the run.
 */
final class TaskRunIndex {

  private static final String LIST = "shared";

  private static final Duration CHECKED_EVERY = Duration.ofDays(1);

  private final TaskRecords records;
  private final boolean hasTenants;

  /** An entry has the id of its task run's record, and the hash of that run's id as its group. */
  private final Records<Marker> entries;

  TaskRunIndex(TaskRecords records, boolean hasTenants) {
    this.records = records;
    entries = records.ofKind(RecordKind.ofMarkers("task-id"));
    this.hasTenants = hasTenants;
  }

  /** No id has a control character, so this is no id, and no other tenant's address. */
  private static String ownAddress(@Nullable String scope, String id) {
    return requireNonNullElse(scope, "") + '\n' + id;
  }

  /** Stores a task run unless its tenant has one of that id, which the reply then shows. */
  StoreReply<TaskRecord> create(TaskRecord run) {
    Duration wait = records.untilAllowedToStart(run);
    if (!hasTenants) {
      return await(records.create(run, wait));
    }
    String own = ownAddress(run.scope, run.id);
    StoreReply<TaskRecord> reply = await(records.at(own));
    if (reply.exists()) {
      return reply;
    }
    run.moveTo(run.id);
    // A tenant that took the id of a coming tick would keep that tick from running.
    boolean mayTakeId = run.scope == null || !CronTrigger.couldBeIdOfTick(run.id);
    reply = await(mayTakeId ? records.create(run, wait) : records.at(run.id));
    if (!mayBelongTo(run.scope, reply)) {
      run.moveTo(own);
      index(run);
      reply = await(records.create(run, wait));
    }
    return reply.written() && deleteIfDuplicate(run, reply) ? create(run) : reply;
  }

  /**
   * Two submits of one task run can each take another address, if the id is freed between them.
   * Each looks at the other address after its own write, so at least one finds out.
   */
  private boolean deleteIfDuplicate(TaskRecord run, Stored<TaskRecord> written) {
    String other = run.address().equals(run.id) ? ownAddress(run.scope, run.id) : run.id;
    return mayBelongTo(run.scope, await(records.at(other)))
        && await(records.delete(written)).written();
  }

  /** A record that cannot be read may be anyone's. */
  private static boolean mayBelongTo(@Nullable String scope, Stored<TaskRecord> stored) {
    TaskRecord run = stored.value();
    return run == null ? stored.exists() : Objects.equals(run.scope, scope);
  }

  /**
   * Always with a new revision, so that a sweep which has found no task run cannot remove the
   * entry.
   */
  private void index(TaskRecord run) {
    await(
        entries.untilWritten(
            entries.absent(TaskRecords.idOf(run.address())).asOf(0),
            seen -> entries.replace(seen, entry(run.id))));
  }

  private static Content<Marker> entry(String id) {
    return Content.of(Marker.V1).listed(LIST, Digests.id(id), CHECKED_EVERY);
  }

  /** The run of exactly this tenant, or of none. */
  @Nullable Stored<TaskRecord> find(@Nullable String scope, String id) {
    if (!TaskRecord.isId(id)) {
      return null;
    }
    Stored<TaskRecord> own =
        hasTenants || scope != null ? await(records.at(ownAddress(scope, id))) : null;
    Stored<TaskRecord> found = own != null && own.exists() ? own : await(records.at(id));
    return mayBelongTo(scope, found) ? found : null;
  }

  /** The runs of all tenants, read as far as the stream is consumed. */
  Stream<Stored<TaskRecord>> findAll(String id) {
    if (!TaskRecord.isId(id)) {
      return Stream.empty();
    }
    Stream<String> others =
        entries.list(LIST).inGroup(Digests.id(id)).scan(TaskRecords.PAGE).map(Stored::id);
    return Stream.concat(Stream.of(TaskRecords.idOf(id)), others)
        .<Stored<TaskRecord>>map(each -> await(records.get(each)))
        .filter(Stored::exists);
  }

  /** A task run's place in the order of a list, also just after it has been discarded. */
  String storedIdOf(@Nullable String scope, String id) {
    String own = TaskRecords.idOf(ownAddress(scope, id));
    boolean hasOwnAddress =
        hasTenants
            && await(entries.get(own)).exists()
            && !mayBelongTo(scope, await(records.at(id)));
    return hasOwnAddress ? own : TaskRecords.idOf(id);
  }

  /** Removes the entries whose task runs are gone. */
  void sweep(int most) {
    if (hasTenants) {
      entries.list(LIST).due().scan(TaskRecords.PAGE).limit(most).forEach(this::check);
    }
  }

  private void check(Stored<Marker> entry) {
    Stored<TaskRecord> seen = await(records.get(entry.id()));
    if (!seen.exists()) {
      await(entries.delete(entry));
    } else if (!seen.isUnreadable()) {
      await(entries.replace(entry, entry(seen.requireValue().id)));
    }
  }
}
