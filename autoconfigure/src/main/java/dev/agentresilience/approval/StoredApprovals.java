package dev.agentresilience.approval;

import dev.agentresilience.Approval;
import dev.agentresilience.Approval.State;
import dev.agentresilience.Approvals;
import dev.agentresilience.store.OperatorNames;
import dev.agentresilience.store.Pages;
import dev.agentresilience.store.RecordStore.Cursor;
import dev.agentresilience.store.RecordStore.Reply;
import dev.agentresilience.store.RecordStore.StoredRecord;
import dev.agentresilience.store.StoreFailures;
import dev.agentresilience.store.Visibility;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** Lists requests and stores people's decisions. */
final class StoredApprovals implements Approvals {
  private final ApprovalRecords records;
  private final DecisionNotifier notifier;
  private final Visibility visibility;

  StoredApprovals(ApprovalRecords records, DecisionNotifier notifier, Visibility visibility) {
    this.records = records;
    this.notifier = notifier;
    this.visibility = visibility;
  }

  @Override
  public List<Approval> pending() {
    return pending(null, null, Pages.MOST);
  }

  @Override
  public List<Approval> pending(@Nullable String scope, @Nullable Approval after, int limit) {
    Pages.checkLimit(limit);
    return visibility.list(scope, visible -> page(visible, after, limit));
  }

  private List<Approval> page(@Nullable String scope, @Nullable Approval after, int limit) {
    // The list is in order of expiry, so what has expired and is not swept yet lies before now.
    long now = StoreFailures.await(records.get("clock")).now();
    Cursor cursor =
        after == null || after.expiresAt().toEpochMilli() <= now
            ? new Cursor(now + 1, "")
            : new Cursor(after.expiresAt().toEpochMilli(), bindingOf(after.id()));
    List<Approval> found = new ArrayList<>();
    while (found.size() < limit) {
      int wanted = limit - found.size();
      List<StoredRecord> page = StoreFailures.await(records.pending(scope, cursor, wanted));
      for (StoredRecord stored : page) {
        cursor = Cursor.after(stored);
        ApprovalRecord record = ApprovalRecord.read(stored);
        if (record != null) {
          found.add(record.shown(stored.dueAt(), now));
        }
      }
      if (page.size() < wanted) {
        break;
      }
    }
    return List.copyOf(found);
  }

  @Override
  public Optional<Approval> find(String id) {
    String binding = ApprovalIds.bindingOf(id);
    return binding == null ? Optional.empty() : find(binding, id).or(() -> find(id, id));
  }

  private Optional<Approval> find(String key, String id) {
    Reply reply = StoreFailures.await(records.get(key));
    StoredRecord stored = reply.current();
    ApprovalRecord record = ApprovalRecord.read(stored);
    return stored == null
            || record == null
            || !record.id.equals(id)
            || !visibility.includes(record.scope)
        ? Optional.empty()
        : Optional.of(record.shown(stored.dueAt(), reply.now()));
  }

  @Override
  public void approve(String id, String by) {
    decide(id, State.APPROVED, by);
  }

  @Override
  public void deny(String id, String by) {
    decide(id, State.DENIED, by);
  }

  private void decide(String id, State decision, String by) {
    OperatorNames.checkName(by);
    // Here, since what follows runs on the store's threads, which have no tenant.
    if (find(id).isEmpty()) {
      throw noSuchRequest();
    }
    if (decision == State.DENIED) {
      holdKey(id);
    }
    Reply reply =
        StoreFailures.await(
            records.update(
                bindingOf(id),
                (record, now) -> {
                  boolean open = record.id.equals(id) && record.is(State.PENDING, now);
                  if (open) {
                    record.decide(decision, by, now);
                  }
                  return open;
                }));
    if (!reply.written()) {
      State state = find(id).orElseThrow(StoredApprovals::noSuchRequest).state();
      throw new IllegalStateException(
          "The request is already " + state.name().toLowerCase(Locale.ROOT));
    }
    // The decision stands whatever becomes of this: a sweep tells the runs that it misses.
    notifier.ended(reply).exceptionally(unreachable -> false).join();
  }

  /** Before the denial is stored, so that neither a crash nor a quick model finds the key free. */
  private void holdKey(String id) {
    Reply seen = StoreFailures.await(records.get(bindingOf(id)));
    ApprovalRecord record = ApprovalRecord.read(seen.current());
    if (record != null && record.id.equals(id) && record.is(State.PENDING, seen.now())) {
      StoreFailures.await(records.denials.hold(record.denial, record.endOfDecisionAt(seen.now())));
    }
  }

  private static String bindingOf(String id) {
    String binding = ApprovalIds.bindingOf(id);
    if (binding == null) {
      throw noSuchRequest();
    }
    return binding;
  }

  private static IllegalArgumentException noSuchRequest() {
    return new IllegalArgumentException("There is no request with that id");
  }
}
