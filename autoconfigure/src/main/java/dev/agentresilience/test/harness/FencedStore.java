package dev.agentresilience.test.harness;

import dev.agentresilience.store.RecordStore;
import dev.agentresilience.store.StoreUnavailableException;
import dev.agentresilience.store.backend.MemoryRecordStore;
import dev.agentresilience.time.Timekeeper;
import java.lang.reflect.Method;
import java.lang.reflect.Proxy;
import java.util.NavigableSet;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentSkipListSet;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;
import org.springframework.util.ReflectionUtils;

/** A store in memory that outlives each process, and that a dead one cannot reach. */
final class FencedStore {
  private static final String TASK = "task";
  private static final Set<String> RECORDS_OF_A_BODY = Set.of("effect", "step");
  private static final long MILLISECOND = TimeUnit.MILLISECONDS.toNanos(1);

  private final Timekeeper time;
  private final Lifetime lifetime;
  private final NavigableSet<Long> tasksDueAt = new ConcurrentSkipListSet<>();
  private final Set<String> taskIds = new ConcurrentSkipListSet<>();
  private volatile RecordStore records;

  FencedStore(Timekeeper time, Lifetime lifetime) {
    this.time = time;
    this.lifetime = lifetime;
    records = new MemoryRecordStore(time);
  }

  /** A proxy, so that no operation can be left out. */
  RecordStore handle() {
    return (RecordStore)
        Proxy.newProxyInstance(
            RecordStore.class.getClassLoader(),
            new Class<?>[] {RecordStore.class},
            (proxy, method, arguments) ->
                method.getDeclaringClass() == Object.class
                    ? ReflectionUtils.invokeMethod(method, this, arguments)
                    : pass(method, arguments == null ? new Object[0] : arguments));
  }

  void clear() {
    records = new MemoryRecordStore(time);
    tasksDueAt.clear();
    taskIds.clear();
  }

  /** The stored id of each task run that has been written. */
  Set<String> taskIds() {
    return taskIds;
  }

  /** The next reading of the clock at which a task run may fall due, or lose its lease. */
  long nextTaskDue() {
    tasksDueAt.headSet(time.nanos()).clear();
    return tasksDueAt.isEmpty() ? Long.MAX_VALUE : tasksDueAt.first();
  }

  private @Nullable Object pass(Method operation, Object[] arguments) {
    String kind = "";
    RecordStore.Listing listing = null;
    if (arguments.length > 0
        && arguments[0] instanceof RecordStore.RecordKey key
        && arguments[arguments.length - 1] instanceof RecordStore.Write write) {
      kind = key.kind();
      listing = write.listing();
      if (kind.equals(TASK)) {
        taskIds.add(key.id());
      }
    }
    if (kind.equals(TASK)) {
      // The attempt ends, so the body before it had no record.
      lifetime.crashIfRecordIsAwaited();
    }
    if (lifetime.isThreadOfDeadProcess()) {
      return CompletableFuture.failedFuture(
          new StoreUnavailableException("The test has crashed this process", null, false));
    }
    Object reply = ReflectionUtils.invokeMethod(operation, records, arguments);
    if (kind.equals(TASK) && listing != null && listing.dueIn().toMillis() > 0) {
      // The store rounds up.
      tasksDueAt.add(time.nanos() + Timekeeper.nanosOf(listing.dueIn()) + MILLISECOND);
    } else if (RECORDS_OF_A_BODY.contains(kind)) {
      lifetime.crashIfRecordIsAwaited();
    }
    return reply;
  }
}
