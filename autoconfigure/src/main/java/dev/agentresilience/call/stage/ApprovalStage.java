package dev.agentresilience.call.stage;

import static java.util.Objects.requireNonNull;
import static java.util.concurrent.CompletableFuture.completedFuture;

import dev.agentresilience.Approval;
import dev.agentresilience.ApprovalRequiredException;
import dev.agentresilience.CallRejectedException;
import dev.agentresilience.RejectionReason;
import dev.agentresilience.approval.ApprovalClaim;
import dev.agentresilience.approval.ApprovalClaim.Answer;
import dev.agentresilience.approval.ApprovalRequest;
import dev.agentresilience.approval.ApprovalService;
import dev.agentresilience.approval.DeniedWithNoteException;
import dev.agentresilience.call.Await;
import dev.agentresilience.call.Call;
import dev.agentresilience.call.CallResult;
import dev.agentresilience.call.CallStage;
import dev.agentresilience.call.Rejections;
import dev.agentresilience.call.Step;
import dev.agentresilience.call.context.Tenants;
import dev.agentresilience.journal.RecordedCall;
import dev.agentresilience.run.Run;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CompletableFuture;

/** Lets a call go on if it needs no approval or has one, and otherwise asks a person. */
public final class ApprovalStage implements CallStage {
  private final ApprovalService approvals;
  private final ApprovalRequests requests;

  public ApprovalStage(ApprovalService approvals, Tenants tenants) {
    this.approvals = approvals;
    requests = new ApprovalRequests(approvals, tenants);
    approvals.expectRequests();
  }

  @Override
  public Step enter(Call call) {
    return requests.ifNeeded(call, () -> request(call));
  }

  private Step request(Call call) {
    List<ApprovalRequest> variants;
    try {
      variants = requests.variantsOf(call);
    } catch (CallRejectedException unfit) {
      return reject(call, unfit);
    }
    CompletableFuture<?> recorded =
        call.place() instanceof RecordedCall step ? step.beforeApproval() : completedFuture(true);
    return Await.store(
        recorded.thenCompose(begun -> approvals.asStored(variants)),
        (request, failure) ->
            request == null
                ? JournalStage.reject(call, requireNonNull(failure))
                : ask(call, claimFor(call, request)));
  }

  private ApprovalClaim claimFor(Call call, ApprovalRequest request) {
    Run run = call.run();
    if (run != null) {
      ApprovalRequests.hasAsked(run, call).set(true);
    }
    String effect = call.effect().idempotencyKey();
    if (effect != null && request.isDurable()) {
      return approvals.newClaimForEffect(request, effect);
    }
    // An effect that has run is replayed, and so takes no approval from the next call.
    Set<String> taken = run == null || call.spec().hasEffect() ? null : run.approvalsOfTask();
    return taken == null ? approvals.newClaim(request) : approvals.newClaim(request, taken);
  }

  private static Step ask(Call call, ApprovalClaim claim) {
    ApprovalRequiredException earlier = ApprovalRequests.waitsBehind(call);
    return Await.store(
        earlier == null ? claim.ask() : claim.askAhead(),
        (answer, unreachable) -> {
          if (answer == null) {
            // The approval may have been taken all the same. Giving it back is not waited for.
            claim.release();
            return reject(call, Rejections.storeUnavailable(call, unreachable));
          }
          if (call.place() instanceof RecordedCall step) {
            step.noteRequest(answer.id());
          }
          if (answer.state() == Approval.State.PENDING) {
            return waitOrStop(call, answer);
          }
          if (earlier != null) {
            return ApprovalRequests.endWith(call, earlier);
          }
          if (answer.instead() != null) {
            return ApprovalRequests.repeatWith(
                call, requireNonNull(call.modelCall()), answer.instead());
          }
          return answer.state() == Approval.State.USED ? use(call, claim) : deny(call, answer);
        });
  }

  /** Waiting costs no attempt, so a question that changes each time would ask without end. */
  private static Step waitOrStop(Call call, Answer answer) {
    if (!(call.place() instanceof RecordedCall step)) {
      return waitFor(call, answer);
    }
    return Await.store(
        step.leftBehindByRequest(),
        (left, unreachable) ->
            left == null || left.isEmpty()
                ? waitFor(call, answer)
                : reject(
                    call,
                    Rejections.of(
                        call, RejectionReason.QUESTION_CHANGED, left.get().explanation())));
  }

  private static Step waitFor(Call call, Answer answer) {
    String message =
        "Tool %s did not run: it waits for a person's approval, with the id %s"
            .formatted(call.spec().name(), answer.id());
    return ApprovalRequests.endWith(
        call, new ApprovalRequiredException(message, answer.id(), answer.expiresAt()));
  }

  private static Step deny(Call call, Answer answer) {
    CallRejectedException denied =
        Rejections.of(call, RejectionReason.DENIED, "a person denied it");
    return reject(
        call, answer.note() == null ? denied : new DeniedWithNoteException(denied, answer.note()));
  }

  private static Step use(Call call, ApprovalClaim claim) {
    if (call.place() instanceof RecordedCall step) {
      step.whenReplayable(claim::freeBinding);
    }
    call.onExit((same, result) -> giveBack(claim, call, result));
    return call.proceed();
  }

  /** Unless the call may have acted, the next one can use its approval. */
  private static Step giveBack(ApprovalClaim claim, Call call, CallResult result) {
    // A tool with an effect has reconciled its ambiguous attempts by now.
    boolean unused =
        result instanceof CallResult.Failed failed
            && !failed.effectPossible()
            && (call.spec().hasEffect() || !call.hadAmbiguousAttempt());
    return unused
        ? Await.store(claim.release(), (given, unreachable) -> call.finish(result))
        : call.finish(result);
  }

  private static Step reject(Call call, CallRejectedException rejection) {
    return call.effect().reject(call, rejection);
  }
}
