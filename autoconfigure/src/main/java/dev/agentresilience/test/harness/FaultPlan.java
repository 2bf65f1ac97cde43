package dev.agentresilience.test.harness;

import dev.agentresilience.Effect;
import dev.agentresilience.call.Call;
import dev.agentresilience.call.spec.ToolSpec;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.SortedSet;
import java.util.TreeSet;
import java.util.WeakHashMap;
import org.jspecify.annotations.Nullable;

/** The faults that a test has asked for, and the calls that it has seen. Both outlive a crash. */
public final class FaultPlan {
  private final SortedSet<String> names = new TreeSet<>();
  private final List<ArmedFault> faults = new ArrayList<>();
  private final List<GuardedCall> calls = new ArrayList<>();
  private final Map<Call, GuardedCall> known = new WeakHashMap<>();
  private final Map<Name, Integer> callsByName = new HashMap<>();
  private final Map<String, Integer> successesByKey = new HashMap<>();
  private final Set<String> undecided = new HashSet<>();

  /** A fault that has been taken for one attempt. */
  record Taken(FaultKind kind, @Nullable Throwable failure) {}

  private record Name(GuardedCall.Kind kind, String name) {}

  FaultPlan() {}

  synchronized void register(String name) {
    names.add(name);
  }

  synchronized List<String> names() {
    return List.copyOf(names);
  }

  public synchronized ArmedFault add(GuardedCall.Kind kind, String name) {
    ArmedFault fault =
        new ArmedFault(kind, name, callsByName.getOrDefault(new Name(kind, name), 0));
    faults.add(fault);
    return fault;
  }

  /** Notes that an attempt has reached the body, and gives the first fault that applies. */
  synchronized @Nullable Taken take(Call call) {
    return take(known.computeIfAbsent(call, this::note));
  }

  /** The same for the code of a step or a task. */
  synchronized @Nullable Taken take(GuardedCall.Kind kind, String name) {
    int occurrence = callsByName.merge(new Name(kind, name), 1, Integer::sum);
    GuardedCall seen = new GuardedCall(name, occurrence, Effect.NONE, null, false, kind);
    calls.add(seen);
    return take(seen);
  }

  private @Nullable Taken take(GuardedCall seen) {
    for (ArmedFault fault : faults) {
      FaultKind kind = fault.take(seen);
      if (kind != null) {
        return new Taken(kind, fault.failure());
      }
    }
    return null;
  }

  private GuardedCall note(Call call) {
    ToolSpec spec = call.spec();
    GuardedCall seen =
        new GuardedCall(
            spec.name(),
            callsByName.merge(new Name(GuardedCall.Kind.GUARDED, spec.name()), 1, Integer::sum),
            spec.effect(),
            call.effect().id(),
            spec.reconcile() != null,
            GuardedCall.Kind.GUARDED);
    calls.add(seen);
    return seen;
  }

  synchronized void succeeded(Call call) {
    GuardedCall seen = known.get(call);
    if (seen != null && seen.key() != null) {
      successesByKey.merge(seen.key(), 1, Integer::sum);
    }
  }

  synchronized void reconcileDoesNotKnow(Call call) {
    undecided.add(call.spec().name());
  }

  /** Whether a tool has a reconcile that has never said that it does not know. */
  public synchronized boolean couldReconcile(String tool) {
    return !undecided.contains(tool)
        && calls.stream().anyMatch(call -> call.name().equals(tool) && call.hasReconcile());
  }

  public synchronized List<GuardedCall> calls() {
    return List.copyOf(calls);
  }

  /** How many bodies have succeeded for the key of a {@link GuardedCall}. */
  public synchronized int successes(String key) {
    return successesByKey.getOrDefault(key, 0);
  }

  public synchronized boolean haveAllFired() {
    return faults.stream().allMatch(ArmedFault::hasFired);
  }

  public synchronized void disarm() {
    faults.clear();
  }

  synchronized void clear() {
    faults.clear();
    calls.clear();
    known.clear();
    callsByName.clear();
    successesByKey.clear();
    undecided.clear();
  }
}
