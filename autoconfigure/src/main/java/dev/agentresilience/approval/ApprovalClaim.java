package dev.agentresilience.approval;

import static java.util.concurrent.CompletableFuture.completedFuture;

import dev.agentresilience.Approval.State;
import dev.agentresilience.store.StoreReply;
import java.time.Duration;
import java.time.Instant;
import java.util.Set;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;

/**
 * Asks for, uses and releases the approval of one call. Futures fail where the store is
 * unreachable.
 */
public final class ApprovalClaim {
  /**
   * The state of the call's request.
   *
   * @param state {@code USED} where this call has used the approval, and so may run; else {@code
   *     PENDING} or {@code DENIED}
   */
  public record Answer(State state, String id, Instant expiresAt) {}

  private final String token = UUID.randomUUID().toString();
  private final ApprovalRequest request;
  private final Set<String> taken;
  private final String key;
  private final Duration validFor;
  private final ApprovalRecords records;
  private final ApprovalReporter reporter;
  private final DecisionNotifier notifier;

  ApprovalClaim(
      ApprovalRequest request,
      Set<String> taken,
      Duration validFor,
      ApprovalRecords records,
      ApprovalReporter reporter,
      DecisionNotifier notifier) {
    this.request = request;
    this.validFor = validFor;
    this.records = records;
    this.reporter = reporter;
    this.notifier = notifier;
    this.taken = taken;
    key = request.takeBinding(taken);
  }

  /** Uses the approval if there is one, and otherwise joins or makes a request. */
  public CompletableFuture<Answer> ask() {
    return records
        .get(key)
        .thenCompose(first -> records.untilWritten(first, this::tryAsk))
        .thenApply(
            reply -> {
              ApprovalRecord record = reply.requireValue();
              if (record.state != State.USED) {
                taken.remove(key);
              }
              return new Answer(record.state, record.id, Instant.ofEpochMilli(record.expiresAt));
            });
  }

  private CompletableFuture<StoreReply<ApprovalRecord>> tryAsk(StoreReply<ApprovalRecord> seen) {
    ApprovalRecord record = seen.value();
    if (record == null) {
      return requestAnew(seen);
    }
    long now = seen.now();
    if (record.is(State.APPROVED, now)) {
      record.state = State.USED;
      record.usedBy = token;
      return records.store(seen, record);
    }
    if (record.is(State.PENDING, now) && record.join(request.waiter())) {
      return records.store(seen, record);
    }
    if (record.is(State.DENIED, now)) {
      // A request of an earlier release does not know its key, so its denial has not held that.
      return records
          .denials
          .hold(
              Denials.idOf(request.scope(), request.tool(), request.key(), request.run()),
              record.expiresAt)
          .thenApply(written -> seen);
    }
    if (record.is(State.PENDING, now) || isMine(record)) {
      return completedFuture(seen);
    }
    if (record.state == State.PENDING) {
      return notifier.expire(key).thenCompose(expired -> records.get(key));
    }
    return records.keepUnderOwnId(record, now).thenCompose(kept -> requestAnew(seen));
  }

  private CompletableFuture<StoreReply<ApprovalRecord>> requestAnew(
      StoreReply<ApprovalRecord> seen) {
    ApprovalRecord record = ApprovalRecord.of(request, key, seen.now(), validFor);
    return records
        .store(seen, record)
        .thenApply(
            reply -> {
              if (reply.written()) {
                reporter.requested(record);
              }
              return reply;
            });
  }

  /** Lets an identical call take its place, for one that the next attempt does not make again. */
  public void freeBinding() {
    taken.remove(key);
  }

  /** Lets another call use the approval, if this one took it. For a call that was not applied. */
  public CompletableFuture<Boolean> release() {
    taken.remove(key);
    return records
        .edit(
            key,
            (record, now) -> {
              boolean mine = isMine(record);
              if (mine) {
                record.state = State.APPROVED;
                record.usedBy = null;
              }
              return mine;
            })
        .thenApply(StoreReply::written);
  }

  private boolean isMine(ApprovalRecord record) {
    return token.equals(record.usedBy);
  }
}
