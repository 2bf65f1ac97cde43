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
import java.util.Map;
import java.util.Optional;
import java.util.function.ObjLongConsumer;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** Lists requests and stores people's decisions. */
final class StoredApprovals implements Approvals {
  private static final int MOST_IN_NOTE = 2_000;

  private final ApprovalRecords records;
  private final DecisionNotifier notifier;
  private final Visibility visibility;
  private final Supplier<ArgumentEditor> editor;

  StoredApprovals(
      ApprovalRecords records,
      DecisionNotifier notifier,
      Visibility visibility,
      Supplier<ArgumentEditor> editor) {
    this.editor = editor;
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
    approve(id, by, Map.of());
  }

  @Override
  public void approve(String id, String by, Map<String, Object> edits) {
    OperatorNames.checkName(by);
    StoreReply<ApprovalRecord> seen = pendingRequest(id);
    ArgumentEditor.Edited edited = edits.isEmpty() ? null : edit(seen, edits);
    decide(
        id,
        (record, now) -> {
          record.decide(State.APPROVED, by, now);
          if (edited != null) {
            record.edit(edited);
          }
        });
  }

  private ArgumentEditor.Edited edit(StoreReply<ApprovalRecord> seen, Map<String, Object> edits) {
    ApprovalRecord record = seen.requireValue();
    if (record.input == null || record.schema == null) {
      throw new IllegalArgumentException(
          "Only a call that a model made can be edited. Approve or deny this one as it is.");
    }
    return editor
        .get()
        .edit(record.shown(seen.dueAt(), seen.now()), record.schema, record.input, edits);
  }

  @Override
  public void deny(String id, String by) {
    deny(id, by, "");
  }

  @Override
  public void deny(String id, String by, String note) {
    OperatorNames.checkName(by);
    if (note.length() > MOST_IN_NOTE) {
      throw new IllegalArgumentException("A note has at most 2,000 characters");
    }
    StoreReply<ApprovalRecord> seen = pendingRequest(id);
    ApprovalRecord pending = seen.requireValue();
    // Before the denial is stored, so that neither a crash nor a quick model finds the key free.
    await(records.denials.hold(pending.denial, pending.endOfDecisionAt(seen.now())));
    decide(
        id,
        (record, now) -> {
          record.decide(State.DENIED, by, now);
          record.note = note.isBlank() ? null : note;
        });
  }

  /** On the caller's thread, since the store's have no tenant. */
  private StoreReply<ApprovalRecord> pendingRequest(String id) {
    StoreReply<ApprovalRecord> seen = await(records.get(bindingOf(id)));
    ApprovalRecord record = seen.value();
    if (record == null
        || !isPending(record, id, seen.now())
        || !visibility.includes(record.scope)) {
      throw notPending(id);
    }
    return seen;
  }

  private static boolean isPending(ApprovalRecord record, String id, long now) {
    return record.id.equals(id) && record.is(State.PENDING, now);
  }

  private RuntimeException notPending(String id) {
    State state = find(id).orElseThrow(StoredApprovals::noSuchRequest).state();
    return new IllegalStateException(
        "The request is already " + state.name().toLowerCase(Locale.ROOT));
  }

  /** The decision is given the record and the store's time. */
  private void decide(String id, ObjLongConsumer<ApprovalRecord> decision) {
    StoreReply<ApprovalRecord> reply =
        await(
            records.edit(
                bindingOf(id),
                (record, now) -> {
                  boolean open = isPending(record, id, now);
                  if (open) {
                    decision.accept(record, now);
                  }
                  return open;
                }));
    if (!reply.written()) {
      throw notPending(id);
    }
    // The decision stands whatever becomes of this: a sweep tells the runs that it misses.
    notifier.ended(reply).exceptionally(unreachable -> false).join();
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
