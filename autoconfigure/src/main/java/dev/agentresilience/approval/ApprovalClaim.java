package dev.agentresilience.approval;

import static java.util.concurrent.CompletableFuture.completedFuture;

import dev.agentresilience.Approval.State;
import dev.agentresilience.approval.RecentRequests.Entry;
import dev.agentresilience.store.AsyncLoop;
import dev.agentresilience.store.StoreReply;
import dev.agentresilience.store.StoreUnavailableException;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicInteger;
import org.jspecify.annotations.Nullable;

/**
 * Asks for, uses and releases the approval of one call. Futures fail where the store is
 * unreachable.
 */
public final class ApprovalClaim {
  /**
   * The state of the call's request.
   *
   * @param state {@code USED} where this call has used the approval, and so may run; {@code
   *     APPROVED} where it has left that for a later call; else {@code PENDING} or {@code DENIED}
   * @param note what the person who denied it wrote
   * @param instead what was approved in place of this call's arguments
   */
  public record Answer(
      State state,
      String id,
      Instant expiresAt,
      @Nullable String note,
      @Nullable ApprovedInput instead) {}

  private final ApprovalRequest request;
  private final String token;
  private final Set<String> taken;
  private final String own;
  private final Duration validFor;
  private final ApprovalRecords records;
  private final ApprovalReporter reporter;
  private final DecisionNotifier notifier;

  /** Where the approval is that it has tried to use. */
  private volatile String used;

  ApprovalClaim(
      ApprovalRequest request,
      String token,
      Set<String> taken,
      Duration validFor,
      ApprovalRecords records,
      ApprovalReporter reporter,
      DecisionNotifier notifier) {
    this.request = request;
    this.token = token;
    this.validFor = validFor;
    this.records = records;
    this.reporter = reporter;
    this.notifier = notifier;
    this.taken = taken;
    own = request.takeBinding(taken);
    used = own;
  }

  /** Uses the approval if there is one, and otherwise joins or makes a request. */
  public CompletableFuture<Answer> ask() {
    return ask(true);
  }

  /** The same for a call that cannot run yet, and so uses no approval. */
  public CompletableFuture<Answer> askAhead() {
    return ask(false);
  }

  private CompletableFuture<Answer> ask(boolean uses) {
    RequestFinder finder =
        new RequestFinder(
            records, request, (record, now) -> record.isOpen(now) || mayUse(record, now));
    AtomicInteger tries = new AtomicInteger();
    return AsyncLoop.run(
            again(),
            last -> {
              if (last.isPresent()) {
                return null;
              }
              if (tries.incrementAndGet() > ApprovalRecords.MOST_LOST_RACES) {
                throw new StoreUnavailableException(
                    "The approval record keeps changing", null, false);
              }
              return finder.find(own).thenCompose(seen -> tryAsk(seen, uses));
            })
        .thenApply(Optional::orElseThrow)
        .thenApply(
            answer -> {
              if (answer.state() != State.USED) {
                taken.remove(own);
              }
              return answer;
            });
  }

  /** Empty where a record has changed, so that the call must look again. */
  private CompletableFuture<Optional<Answer>> tryAsk(
      StoreReply<ApprovalRecord> seen, boolean uses) {
    if (!seen.exists()) {
      return requestAnew(seen);
    }
    ApprovalRecord record = seen.requireValue();
    long now = seen.now();
    if (mayUse(record, now)) {
      return uses ? use(seen, record) : answer(State.APPROVED, record, null);
    }
    if (record.is(State.PENDING, now)) {
      boolean isNewWaiter = record.join(request.waiter());
      return record.addAsker(request) || isNewWaiter
          ? records
              .noteAsked(request.task(), seen.id(), validFor)
              .thenCompose(noted -> store(seen, record))
          : answer(State.PENDING, record, null);
    }
    if (record.is(State.DENIED, now)) {
      // A request of an earlier release does not know its key, so its denial has not held that.
      return records
          .denials
          .hold(request.denial(), record.expiresAt)
          .thenCompose(written -> answer(State.DENIED, record, null));
    }
    if (record.state == State.PENDING) {
      return notifier.expire(seen.id()).thenCompose(expired -> again());
    }
    return records.keepUnderOwnId(record, now).thenCompose(kept -> requestAnew(seen));
  }

  private boolean mayUse(ApprovalRecord record, long now) {
    return record.is(State.APPROVED, now) || (record.is(State.USED, now) && isMine(record));
  }

  private CompletableFuture<Optional<Answer>> use(
      StoreReply<ApprovalRecord> seen, ApprovalRecord record) {
    if (record.edits == null ? seen.id().equals(own) : record.isFollowedBy(request)) {
      used = seen.id();
      record.state = State.USED;
      record.usedBy = token;
      return store(seen, record);
    }
    if (record.offersInputTo(request)) {
      return answer(State.APPROVED, record, record.approvedInput());
    }
    // Nobody has approved these arguments, and the caller cannot take the edited ones.
    return withdraw(seen, record);
  }

  private CompletableFuture<Optional<Answer>> withdraw(
      StoreReply<ApprovalRecord> seen, ApprovalRecord record) {
    record.withdraw();
    return records
        .store(seen, record)
        .thenCompose(reply -> reply.written() ? notifier.ended(reply) : completedFuture(false))
        .thenCompose(ended -> again());
  }

  private CompletableFuture<Optional<Answer>> requestAnew(StoreReply<ApprovalRecord> seen) {
    String subject = request.subject();
    if (subject == null) {
      return create(seen);
    }
    return records
        .byKey
        .get(subject)
        .thenCompose(
            recent -> {
              List<Entry> entries = RecentRequests.entriesOf(recent);
              if (entries.isEmpty() || entries.get(0).binding().equals(own)) {
                return createAsNewest(seen, recent);
              }
              Entry newest = entries.get(0);
              return records
                  .get(newest.binding())
                  .thenCompose(
                      other ->
                          other.exists() && other.requireValue().is(State.PENDING, other.now())
                              ? meet(newest, other)
                              : records
                                  .touch(other)
                                  .thenCompose(
                                      touched -> touched ? createAsNewest(seen, recent) : again()));
            });
  }

  /**
   * A pending request for the same key gives way to this call, unless a durable run stands at it.
   * Two of those would displace each other for ever, so the call then waits for that decision.
   */
  private CompletableFuture<Optional<Answer>> meet(Entry entry, StoreReply<ApprovalRecord> seen) {
    ApprovalRecord other = seen.requireValue();
    if (request.isRewordingOf(entry) && other.offersInputTo(request)) {
      return again();
    }
    if (!other.durable) {
      return withdraw(seen, other);
    }
    return other.join(request.waiter()) ? store(seen, other) : answer(State.PENDING, other, null);
  }

  /**
   * Only the newest entry's request can be pending. A rival that has seen this entry touches the
   * record under it before it adds its own, and so makes the write of this request fail.
   */
  private CompletableFuture<Optional<Answer>> createAsNewest(
      StoreReply<ApprovalRecord> seen, StoreReply<RecentRequests.Entries> recent) {
    return records
        .byKey
        .addTo(recent, new Entry(own, request.comparedHash()), validFor)
        .thenCompose(added -> added.written() ? create(seen) : again());
  }

  private CompletableFuture<Optional<Answer>> create(StoreReply<ApprovalRecord> seen) {
    ApprovalRecord record = ApprovalRecord.of(request, own, seen.now(), validFor);
    return records
        .noteAsked(request.task(), own, validFor)
        .thenCompose(noted -> store(seen, record))
        .thenApply(
            answer -> {
              answer.ifPresent(written -> reporter.requested(record));
              return answer;
            });
  }

  private CompletableFuture<Optional<Answer>> store(
      StoreReply<ApprovalRecord> seen, ApprovalRecord record) {
    return records
        .store(seen, record)
        .thenCompose(reply -> reply.written() ? answer(record.state, record, null) : again());
  }

  private static CompletableFuture<Optional<Answer>> answer(
      State state, ApprovalRecord record, @Nullable ApprovedInput instead) {
    Instant expiresAt = Instant.ofEpochMilli(record.expiresAt);
    return completedFuture(
        Optional.of(new Answer(state, record.id, expiresAt, record.note, instead)));
  }

  private static CompletableFuture<Optional<Answer>> again() {
    return completedFuture(Optional.empty());
  }

  /** Lets an identical call take its place, for one that the next attempt does not make again. */
  public void freeBinding() {
    taken.remove(own);
  }

  /** Lets another call use the approval, if this one took it. For a call that was not applied. */
  public CompletableFuture<Boolean> release() {
    taken.remove(own);
    return records
        .edit(
            used,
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
