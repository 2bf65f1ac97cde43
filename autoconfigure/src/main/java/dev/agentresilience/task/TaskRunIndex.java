package dev.agentresilience.task;

import static dev.agentresilience.store.StoreFailures.await;
import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import dev.agentresilience.store.Digests;
import dev.agentresilience.store.Pages;
import dev.agentresilience.store.RecordStore.Listing;
import dev.agentresilience.store.RecordStore.Query;
import dev.agentresilience.store.RecordStore.RecordKey;
import dev.agentresilience.store.RecordStore.Reply;
import dev.agentresilience.store.RecordStore.StoredRecord;
import dev.agentresilience.store.RecordStore.Write;
import dev.agentresilience.store.StoredJson;
import java.time.Duration;
import java.util.Objects;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Stores and finds runs by tenant and id. Its methods block.
 *
 * <p>The first run of an id has that id as its address, where every release looks for it. A run
 * whose id another tenant holds has an address of its own, and an entry in an index by which a
 * caller with no tenant finds it. The entry is written first and removed some time after the run.
 */
final class TaskRunIndex {
  private static final String KIND = "task-id";
  private static final String LIST = "shared";
  private static final String ENTRY = StoredJson.write(new Entry(1));
  private static final Duration CHECKED_EVERY = Duration.ofDays(1);

  /** Its id is that of its run's record, and its group the hash of the run's id. */
  private record Entry(int v) {}

  private final TaskRecords records;
  private final boolean hasTenants;

  TaskRunIndex(TaskRecords records, boolean hasTenants) {
    this.records = records;
    this.hasTenants = hasTenants;
  }

  /** No id has a control character, so this is no id, and no other tenant's address. */
  private static String ownAddress(@Nullable String scope, String id) {
    return requireNonNullElse(scope, "") + '\n' + id;
  }

  /** Stores a run unless its tenant has one of that id, which the reply then shows. */
  Reply create(TaskRecord run) {
    if (!hasTenants) {
      return await(records.create(run));
    }
    String own = ownAddress(run.scope, run.id);
    Reply reply = await(records.get(own));
    if (reply.current() != null) {
      return reply;
    }
    run.moveTo(run.id);
    // A tenant that took the id of a coming tick would keep that tick from running.
    boolean mayTakeId = run.scope == null || !CronTrigger.couldBeIdOfTick(run.id);
    reply = await(mayTakeId ? records.create(run) : records.get(run.id));
    if (!mayBelongTo(run.scope, reply.current())) {
      run.moveTo(own);
      index(run);
      reply = await(records.create(run));
    }
    return reply.written() && withdrawIfTwin(run, requireNonNull(reply.current()))
        ? create(run)
        : reply;
  }

  /**
   * Two submits of one run can each take another address, if the id is freed between them. Each
   * looks at the other address after its own write, so at least one finds out.
   */
  private boolean withdrawIfTwin(TaskRecord run, StoredRecord written) {
    String other = run.address().equals(run.id) ? ownAddress(run.scope, run.id) : run.id;
    return mayBelongTo(run.scope, await(records.get(other)).current())
        && await(records.delete(written)).written();
  }

  /** A record that cannot be read may be anyone's. */
  private static boolean mayBelongTo(@Nullable String scope, @Nullable StoredRecord stored) {
    TaskRecord run = stored == null ? null : TaskRecord.read(stored.json());
    return run == null ? stored != null : Objects.equals(run.scope, scope);
  }

  /** Always with a new revision, so that a sweep which has found no run cannot remove the entry. */
  private void index(TaskRecord run) {
    RecordKey key = entryOf(run.address());
    Write entry = entry(run.id);
    Reply reply = await(records.store.putIfAbsent(key, entry));
    while (!reply.written()) {
      reply = await(records.store.putOver(key, reply.current(), entry));
    }
  }

  private static RecordKey entryOf(String address) {
    return new RecordKey(KIND, TaskRecords.keyOf(address).id());
  }

  private static Write entry(String id) {
    Listing listing = new Listing(LIST, Digests.id(id), CHECKED_EVERY);
    return new Write(TaskRecords.newRevision(), ENTRY, listing, null);
  }

  /** The run of exactly this tenant, or of none. */
  @Nullable StoredRecord find(@Nullable String scope, String id) {
    if (!TaskRecord.isId(id)) {
      return null;
    }
    StoredRecord own =
        hasTenants || scope != null ? await(records.get(ownAddress(scope, id))).current() : null;
    StoredRecord found = own != null ? own : await(records.get(id)).current();
    return mayBelongTo(scope, found) ? found : null;
  }

  /** The runs of all tenants, read as far as the stream is consumed. */
  Stream<StoredRecord> findAll(String id) {
    if (!TaskRecord.isId(id)) {
      return Stream.empty();
    }
    Stream<StoredRecord> first = Stream.ofNullable(await(records.get(id)).current());
    return Stream.concat(first, entries(Digests.id(id), false).flatMap(this::runOf));
  }

  /** A run's place in the order of a list, also just after it has been discarded. */
  String storedIdOf(@Nullable String scope, String id) {
    RecordKey entry = entryOf(ownAddress(scope, id));
    boolean hasOwnAddress =
        hasTenants
            && await(records.store.get(entry)).current() != null
            && !mayBelongTo(scope, await(records.get(id)).current());
    return hasOwnAddress ? entry.id() : TaskRecords.keyOf(id).id();
  }

  /** Removes the entries whose runs are gone. */
  void sweep(int most) {
    if (hasTenants) {
      entries(null, true).limit(most).forEach(this::check);
    }
  }

  private void check(StoredRecord entry) {
    RecordKey key = new RecordKey(KIND, entry.id());
    Reply seen = await(records.store.get(TaskRecords.keyOfStored(entry.id())));
    TaskRecord run = TaskRecords.recordIn(seen);
    if (seen.current() == null) {
      await(records.store.compareAndDelete(key, entry.revision()));
    } else if (run != null) {
      await(records.store.compareAndSet(key, entry.revision(), entry(run.id)));
    }
  }

  private Stream<StoredRecord> runOf(StoredRecord entry) {
    return Stream.ofNullable(
        await(records.store.get(TaskRecords.keyOfStored(entry.id()))).current());
  }

  private Stream<StoredRecord> entries(@Nullable String group, boolean dueOnly) {
    return Pages.scan(records.store, new Query(KIND, LIST, group, dueOnly, null, TaskRecords.PAGE));
  }
}
