package dev.agentresilience.approval;

import dev.agentresilience.Approval.State;
import dev.agentresilience.Approvals;
import dev.agentresilience.store.Digests;
import dev.agentresilience.store.RecordStore;
import dev.agentresilience.store.Visibility;
import io.micrometer.core.instrument.MeterRegistry;
import java.time.Duration;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.BiPredicate;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/** The approvals of one application: where calls ask, people decide, and waiting runs are woken. */
public final class ApprovalService {
  /** A process in which no tool asks only expires the requests of other, or earlier, versions. */
  private static final int IDLE_SWEEPS_SKIPPED = 15;

  private final Duration validFor;
  private final ApprovalRecords records;
  private final ApprovalReporter reporter;
  private final DecisionNotifier notifier;
  private final AtomicInteger sweeps = new AtomicInteger();
  private volatile boolean hasTools;
  private volatile ArgumentEditor editor =
      (request, schema, json, edits) -> {
        throw new IllegalStateException("The application's tools are not known yet");
      };

  /**
   * Creates the service.
   *
   * @param pendingChanged is run when a request has been made or has ended; it must not block
   */
  public ApprovalService(
      RecordStore store, Duration validFor, MeterRegistry meters, Runnable pendingChanged) {
    this.validFor = validFor;
    records = new ApprovalRecords(store);
    reporter = new ApprovalReporter(meters, pendingChanged);
    notifier = new DecisionNotifier(records, reporter);
  }

  /** Notes that the application has a tool that can need approval. */
  public void expectRequests() {
    hasTools = true;
  }

  public boolean hasTools() {
    return hasTools;
  }

  /** Of several variants of one request, the first that waits or is decided, or else the first. */
  public CompletableFuture<ApprovalRequest> asStored(List<ApprovalRequest> variants) {
    if (variants.size() == 1) {
      return CompletableFuture.completedFuture(variants.get(0));
    }
    List<CompletableFuture<Boolean>> open = variants.stream().map(this::isOpen).toList();
    return CompletableFuture.allOf(open.toArray(CompletableFuture[]::new))
        .thenApply(
            all ->
                variants.get(
                    Math.max(
                        0, open.stream().map(CompletableFuture::join).toList().indexOf(true))));
  }

  private CompletableFuture<Boolean> isOpen(ApprovalRequest request) {
    return records
        .get(request.binding())
        .thenApply(
            reply -> {
              ApprovalRecord record = reply.value();
              return record != null && record.isOpen(reply.now());
            });
  }

  /**
   * Whether a person has denied a call with this key, or else in this run, and that still holds.
   */
  public CompletableFuture<Boolean> isDenied(
      @Nullable String scope, String tool, @Nullable String key, @Nullable String run) {
    return records.denials.holds(Denials.idOf(scope, tool, key, run));
  }

  public ApprovalClaim newClaim(ApprovalRequest request) {
    return newClaim(request, ConcurrentHashMap.newKeySet());
  }

  /**
   * For a call that a task makes again after each decision. Of two identical ones, the first would
   * use up every approval that the second has asked for, so each gets a request of its own.
   *
   * @param taken shared by the calls of the task's attempt, which note their requests in it
   */
  public ApprovalClaim newClaim(ApprovalRequest request, Set<String> taken) {
    return newClaim(request, UUID.randomUUID().toString(), taken);
  }

  /**
   * For an effect of a durable run. The approval stays that run's, since the effect's own record
   * keeps it from happening twice. So a crash after the decision takes no second one.
   */
  public ApprovalClaim newClaimForEffect(ApprovalRequest request, String idempotencyKey) {
    return newClaim(request, tokenOf(request, idempotencyKey), ConcurrentHashMap.newKeySet());
  }

  /** It is stored, so it must never change. */
  private static String tokenOf(ApprovalRequest request, String idempotencyKey) {
    return Digests.id(request.waiter(), idempotencyKey);
  }

  private ApprovalClaim newClaim(ApprovalRequest request, String token, Set<String> taken) {
    return new ApprovalClaim(request, token, taken, validFor, records, reporter, notifier);
  }

  /**
   * The edited input for a model's call of an effect. That holds after its use too, so that a
   * repeat of the call finds the effect that has happened.
   */
  public CompletableFuture<Optional<ApprovedInput>> editedInputFor(ApprovalRequest request) {
    BiPredicate<ApprovalRecord, Long> holds =
        (record, now) ->
            record.isOpen(now)
                || record.is(State.USED, now)
                || (record.state == State.USED
                    && request.isDurable()
                    && Objects.equals(record.run, request.run()));
    return new RequestFinder(records, request, holds)
        .find(request.binding())
        .thenApply(
            seen ->
                Optional.ofNullable(seen.value())
                    .filter(record -> record.edits != null && holds.test(record, seen.now()))
                    .map(ApprovalRecord::approvedInput));
  }

  /**
   * Withdraws what a task run has asked for and not used, unless another caller has asked for it
   * too. It is safe to repeat.
   *
   * @param parkedOn the request that it waits for, which an earlier release has noted nowhere else
   */
  public CompletableFuture<?> withdrawUnused(String task, @Nullable String parkedOn) {
    CompletableFuture<?> parked =
        leave(
            task,
            parkedOn == null ? null : ApprovalIds.bindingOf(parkedOn),
            record -> record.id.equals(parkedOn));
    return parked
        .thenCompose(left -> records.askedBy(task))
        .thenCompose(
            bindings -> {
              CompletableFuture<?> all = CompletableFuture.completedFuture(true);
              for (String binding : bindings) {
                all = all.thenCompose(left -> leave(task, binding, any -> true));
              }
              return all;
            });
  }

  private CompletableFuture<Boolean> leave(
      String task, @Nullable String binding, Predicate<ApprovalRecord> isMeant) {
    if (binding == null) {
      return CompletableFuture.completedFuture(false);
    }
    return records
        .edit(binding, (record, now) -> isMeant.test(record) && record.leave(task, now))
        .thenCompose(
            reply ->
                reply.written() && reply.requireValue().withdrawn
                    ? notifier.ended(reply)
                    : CompletableFuture.completedFuture(false));
  }

  /** Sets what checks and applies edits, which knows the application's tools. */
  public void editWith(ArgumentEditor editor) {
    this.editor = editor;
  }

  public Approvals approvals(Visibility visibility) {
    return new StoredApprovals(records, notifier, visibility, () -> editor);
  }

  /**
   * Has a run told of a request's end, even if that has come already. A call that was made on a
   * thread outside the run could not say who waits. The future tells whether the run was new to the
   * request, and never fails.
   */
  public CompletableFuture<Boolean> addWaiter(String approvalId, String runId) {
    String binding = ApprovalIds.bindingOf(approvalId);
    if (binding == null) {
      return CompletableFuture.completedFuture(false);
    }
    ApprovalRecords.Edit join = (record, now) -> record.id.equals(approvalId) && record.join(runId);
    return records
        .edit(binding, join)
        .thenCompose(
            latest -> {
              ApprovalRecord record = latest.value();
              return record != null && record.id.equals(approvalId)
                  ? CompletableFuture.completedFuture(latest)
                  : records.edit(approvalId, join);
            })
        .handle((reply, unreachable) -> reply != null && reply.written());
  }

  /** Sets the one listener. Until there is one, the runs to wake stay stored. */
  public void onDecision(DecisionListener listener) {
    notifier.listen(listener);
  }

  /** To be called every few seconds: expires requests and repeats wake-ups. It never blocks. */
  public void sweep() {
    if (hasTools || sweeps.incrementAndGet() % IDLE_SWEEPS_SKIPPED == 0) {
      notifier.sweep();
    }
  }
}
