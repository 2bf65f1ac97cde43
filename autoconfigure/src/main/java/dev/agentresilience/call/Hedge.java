package dev.agentresilience.call;

import static java.util.Objects.requireNonNull;

import dev.agentresilience.RejectionReason;
import dev.agentresilience.domain.DomainSettings;
import dev.agentresilience.time.Timekeeper;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Future;
import org.jspecify.annotations.Nullable;

/**
 * One attempt, raced against copies that start while it is slow. The first success wins. It fails
 * when no copy is left running, or when one shows that all will fail.
 */
final class Hedge {
  private final Call call;
  private final int attempt;
  private final long delayNanos;
  private final int maxCopies;
  private final CompletableFuture<Copy> winner = new CompletableFuture<>();
  private final List<Copy> copies = new ArrayList<>();
  private int running;
  private @Nullable Copy firstToFail;
  private @Nullable Future<?> nextCopy;

  Hedge(Call call, int attempt) {
    this.call = call;
    this.attempt = attempt;
    DomainSettings.HedgeSettings settings = call.domain().settings.hedge();
    delayNanos = Timekeeper.nanosOf(requireNonNull(settings.delay()));
    maxCopies = settings.maxCopies();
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
                return call.failed(Setback.interrupted(call));
              }
              return copy.setback == null ? call.succeeded(copy.value) : call.failed(copy.setback);
            })
        .startedBy(this::startCopy);
  }

  private void startCopy() {
    Copy copy;
    synchronized (this) {
      if (winner.isDone()
          || (!copies.isEmpty() && (running == 0 || !call.domain().budget.hasBalance()))) {
        return;
      }
      copy = new Copy(copies.isEmpty());
      copies.add(copy);
      running++;
    }
    copy.driver.goOn(() -> new Attempt(call, copy, call.tool.body, attempt).admit(copy.isOriginal));
  }

  /**
   * The delay counts from a body's start: a copy of an attempt that still queues would only queue
   * too.
   */
  private synchronized void scheduleCopy() {
    if (!winner.isDone() && copies.size() < maxCopies) {
      nextCopy =
          call.engine()
              .time
              .schedule(delayNanos, () -> call.engine().workers.resume(this::startCopy));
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
    Setback setback = copy.setback;
    if (setback == null
        || winner.isDone()
        || (!setback.isRejection() && !setback.verdict().retryable())) {
      return copy;
    }
    if (firstToFail == null || requireNonNull(firstToFail.setback).isRejection()) {
      firstToFail = copy;
    } else {
      copy.discard();
    }
    return running == 0 ? firstToFail : null;
  }

  private void cancelCopies(@Nullable Copy except) {
    List<Copy> all;
    Copy failed;
    synchronized (this) {
      if (nextCopy != null) {
        nextCopy.cancel(false);
      }
      all = List.copyOf(copies);
      failed = firstToFail;
    }
    if (failed != null && failed != except) {
      failed.discard();
    }
    all.forEach(copy -> copy.driver.cancel());
  }

  private final class Copy implements AttemptOwner, AsyncDriver.Driven {
    final boolean isOriginal;
    final AsyncDriver driver = new AsyncDriver(call, this, () -> ended(this));
    @Nullable Object value;
    @Nullable Setback setback;
    private volatile boolean abandoned;

    Copy(boolean isOriginal) {
      this.isOriginal = isOriginal;
    }

    @Override
    public Step admitted(Attempt admitted) {
      if (!isOriginal
          && !(call.domain().budget.spend() && (call.run == null || call.run.admitRetry()))) {
        return admitted.refuse(
            Rejections.of(call, RejectionReason.RUN_BUDGET, "no budget is left for a hedge"));
      }
      scheduleCopy();
      return admitted.start(Long.MAX_VALUE);
    }

    @Override
    public Step succeeded(@Nullable Object result) {
      value = result;
      return Step.End.DONE;
    }

    @Override
    public Step failed(Setback failure) {
      setback = failure;
      return Step.End.DONE;
    }

    @Override
    public void broke(Throwable fault) {
      setback = Setback.cancelled(fault);
    }

    void discard() {
      call.engine().rules.discard(setback == null ? value : setback.failure());
    }

    @Override
    public void abandon() {
      abandoned = true;
    }

    @Override
    public boolean isStopped() {
      return abandoned;
    }

    @Override
    public boolean holdsThread() {
      return false;
    }
  }
}
