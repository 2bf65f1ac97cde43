package dev.agentresilience.approval;

import static dev.agentresilience.store.StoreFailures.await;

import dev.agentresilience.Approval;
import dev.agentresilience.Approval.State;
import dev.agentresilience.Approvals;
import dev.agentresilience.store.OperatorNames;
import dev.agentresilience.store.Pages;
import dev.agentresilience.store.RecordStore.Cursor;
import dev.agentresilience.store.StoreReply;
import dev.agentresilience.store.Visibility;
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
    long now = await(records.now());
    Cursor cursor =
        after == null || after.expiresAt().toEpochMilli() <= now
            ? new Cursor(now + 1, "")
            : new Cursor(after.expiresAt().toEpochMilli(), bindingOf(after.id()));
    return records
        .pending()
        .inGroup(Pages.groupOf(scope))
        .after(cursor)
        .scan(limit)
        .filter(stored -> !stored.requireKey().isUnreadable())
        .limit(limit)
        .map(stored -> stored.requireValue().shown(stored.dueAt(), now))
        .toList();
  }

  @Override
  public Optional<Approval> find(String id) {
    String binding = ApprovalIds.bindingOf(id);
    return binding == null ? Optional.empty() : find(binding, id).or(() -> find(id, id));
  }

  private Optional<Approval> find(String key, String id) {
    StoreReply<ApprovalRecord> reply = await(records.get(key));
    ApprovalRecord record = reply.value();
    return record == null || !record.id.equals(id) || !visibility.includes(record.scope)
        ? Optional.empty()
        : Optional.of(record.shown(reply.dueAt(), reply.now()));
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
    StoreReply<ApprovalRecord> reply =
        await(
            records.edit(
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
    StoreReply<ApprovalRecord> seen = await(records.get(bindingOf(id)));
    ApprovalRecord record = seen.value();
    if (record != null && record.id.equals(id) && record.is(State.PENDING, seen.now())) {
      await(records.denials.hold(record.denial, record.endOfDecisionAt(seen.now())));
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
