package dev.agentresilience.call.retry;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import dev.agentresilience.RejectionReason;
import dev.agentresilience.call.Attempt;
import dev.agentresilience.call.AttemptFailure;
import dev.agentresilience.call.AttemptOwner;
import dev.agentresilience.call.Await;
import dev.agentresilience.call.Call;
import dev.agentresilience.call.Rejections;
import dev.agentresilience.call.Step;
import dev.agentresilience.call.driver.AsyncDriver;
import dev.agentresilience.call.spec.AttemptTarget;
import dev.agentresilience.domain.DomainSettings;
import dev.agentresilience.time.Timekeeper;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Future;
import org.jspecify.annotations.Nullable;

/**
 * One attempt, raced against copies that start while it is slow. The first success wins. It fails
 * when no copy is left running, or when one shows that all will fail.
 */
final class HedgedAttempt {
  private final Call call;
  private final AttemptOwner owner;
  private final AttemptTarget body;
  private final int attempt;
  private final long delayNanos;
  private final int maxCopies;
  private final CompletableFuture<Copy> winner = new CompletableFuture<>();
  private final List<Copy> copies = new ArrayList<>();
  private int running;
  private @Nullable Copy keptFailure;
  private @Nullable Future<?> nextCopy;

  HedgedAttempt(Call call, AttemptOwner owner, AttemptTarget body, int attempt) {
    this.owner = owner;
    this.body = body;
    this.call = call;
    this.attempt = attempt;
    DomainSettings.HedgeSettings settings = call.domain().settings().hedge();
    delayNanos = Timekeeper.nanosOf(requireNonNull(settings.delay()));
    maxCopies = call.invocation().allowsOneBody() ? 1 : settings.maxCopies();
  }

  Step await() {
    // Taken here because the later copies start on threads that do not have it.
    call.context();
    CompletableFuture<Copy> decided = new CompletableFuture<>();
    winner.whenComplete(
        (copy, cancelled) -> {
          cancelCopies(copy);
          if (copy != null && !decided.complete(copy)) {
            copy.discard();
          }
        });
    decided.whenComplete((copy, cancelled) -> winner.cancel(false));
    return new Await<>(
            Await.Kind.BODY,
            decided,
            (copy, cancelled) -> {
              if (copy == null) {
                return owner.failed(call, AttemptFailure.interrupted(call));
              }
              return copy.failed == null
                  ? owner.succeeded(call, copy.value)
                  : owner.failed(call, copy.failed);
            })
        .startedBy(this::startCopy);
  }

  private void startCopy() {
    Copy copy;
    synchronized (this) {
      if (winner.isDone()
          || (!copies.isEmpty() && (running == 0 || !call.domain().budget().hasBalance()))) {
        return;
      }
      copy = new Copy(copies.isEmpty());
      copies.add(copy);
      running++;
    }
    copy.driver.resume(() -> new Attempt(call, copy, body, attempt).admit(copy.isOriginal));
  }

  /**
   * The delay counts from a body's start: a copy of an attempt that still queues would only queue
   * too.
   */
  private synchronized void scheduleCopy() {
    if (!winner.isDone() && copies.size() < maxCopies) {
      nextCopy =
          call.plan()
              .time()
              .schedule(delayNanos, () -> call.plan().threads().resume(this::startCopy));
    }
  }

  private void ended(Copy copy) {
    Copy result = resultAfter(copy);
    if (result != null && !winner.complete(result)) {
      result.discard();
    }
  }

  private synchronized @Nullable Copy resultAfter(Copy copy) {
    running--;
    AttemptFailure failure = copy.failed;
    if (failure == null
        || winner.isDone()
        || (!failure.isRejection() && !failure.verdict().retryable())) {
      return copy;
    }
    if (keptFailure == null) {
      keptFailure = copy;
    } else if (outweighs(failure, requireNonNull(keptFailure.failed))) {
      keptFailure.discard();
      keptFailure = copy;
    } else {
      copy.discard();
    }
    return running == 0 ? keptFailure : null;
  }

  /** The first failure of a body stands for the attempt, unless a server named a longer wait. */
  private static boolean outweighs(AttemptFailure later, AttemptFailure kept) {
    return kept.isRejection()
        || (!later.isRejection() && serverWait(later).compareTo(serverWait(kept)) > 0);
  }

  private static Duration serverWait(AttemptFailure failure) {
    return requireNonNullElse(failure.verdict().serverWait(), Duration.ZERO);
  }

  /** The domain pays last, so that a copy which the run refuses costs other calls nothing. */
  private boolean payForCopy() {
    return call.payForRetry() && call.domain().budget().spend();
  }

  private void cancelCopies(@Nullable Copy except) {
    List<Copy> all;
    Copy failed;
    synchronized (this) {
      if (nextCopy != null) {
        nextCopy.cancel(false);
      }
      all = List.copyOf(copies);
      failed = keptFailure;
    }
    if (failed != null && failed != except) {
      failed.discard();
    }
    all.forEach(copy -> copy.driver.cancel());
  }

  private final class Copy implements AttemptOwner, Step.Source {
    final boolean isOriginal;
    final AsyncDriver driver = new AsyncDriver(call, this, () -> ended(this));
    @Nullable Object value;
    @Nullable AttemptFailure failed;
    private volatile boolean abandoned;

    Copy(boolean isOriginal) {
      this.isOriginal = isOriginal;
    }

    @Override
    public Step admitted(Attempt admitted) {
      if (!isOriginal && !payForCopy()) {
        return admitted.refuse(
            Rejections.of(call, RejectionReason.RUN_BUDGET, "no budget is left for a hedge"));
      }
      scheduleCopy();
      return admitted.start(Long.MAX_VALUE);
    }

    @Override
    public void starting() {
      owner.starting();
    }

    @Override
    public Step succeeded(Call call, @Nullable Object result) {
      value = result;
      return Step.End.DONE;
    }

    @Override
    public Step failed(Call call, AttemptFailure failure) {
      failed = failure;
      return Step.End.DONE;
    }

    @Override
    public Step onInternalError(Throwable fault) {
      failed = AttemptFailure.cancelled(fault);
      return Step.End.DONE;
    }

    void discard() {
      call.discard(failed == null ? value : failed.failure());
    }

    @Override
    public void abandon() {
      abandoned = true;
    }

    /** Cancelling one copy frees its permit for another, which has not been cancelled yet. */
    @Override
    public boolean isStopped(Call call) {
      return abandoned || winner.isDone();
    }

    @Override
    public boolean holdsThread(Call call) {
      return false;
    }
  }
}
