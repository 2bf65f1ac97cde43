package dev.agentresilience.call;

import dev.agentresilience.Approval;
import dev.agentresilience.ApprovalRequiredException;
import dev.agentresilience.CallRejectedException;
import dev.agentresilience.RejectionReason;
import dev.agentresilience.approval.ApprovalClaim;
import dev.agentresilience.approval.ApprovalRequest;
import dev.agentresilience.approval.ApprovalService;
import dev.agentresilience.effect.ArgumentHash;
import dev.agentresilience.effect.EarlierHashes;
import dev.agentresilience.effect.ReadableArguments;
import dev.agentresilience.effect.ToolKey;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Consumer;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** The part of a call that its approval adds: after the claim, and before the first attempt. */
final class ApprovalStage {
  /** Each costs a request to the store. */
  private static final int MOST_GUESSES = 8;

  private final ApprovalClaim claim;
  private volatile boolean usedUp;

  private ApprovalStage(ApprovalClaim claim) {
    this.claim = claim;
  }

  /** Goes on to the first attempt if the call needs no approval or has one. */
  static Step begin(Call call, Consumer<ApprovalStage> keep) {
    String scope = call.scope();
    if (call.invocation.needsApproval(call.runId(), scope)) {
      return request(call, scope, keep);
    }
    ToolKey key = keyOf(call, scope);
    if (key == null) {
      return call.nextAttempt();
    }
    return new Await<>(
        Await.Kind.STORE,
        call.engine().approvals.isDenied(scope, call.operation.spec.name(), key.text()),
        (denied, unreachable) -> {
          if (denied == null) {
            return refuse(call, Rejections.storeUnavailable(call, unreachable));
          }
          return denied ? request(call, scope, keep) : call.nextAttempt();
        });
  }

  private static Step request(Call call, @Nullable String scope, Consumer<ApprovalStage> keep) {
    List<ApprovalRequest> variants;
    try {
      variants = variantsOf(call, requestOf(call, scope));
    } catch (CallRejectedException unfit) {
      return refuse(call, unfit);
    }
    return new Await<>(
        Await.Kind.STORE,
        call.engine().approvals.asStored(variants),
        (request, unreachable) ->
            request == null
                ? refuse(call, Rejections.storeUnavailable(call, unreachable))
                : ask(call, request, keep));
  }

  private static Step ask(Call call, ApprovalRequest request, Consumer<ApprovalStage> keep) {
    // An effect that has run is replayed, and so takes no approval from the next call.
    Set<String> taken =
        call.run == null || call.operation.effect != null ? null : call.run.approvalsOfTask();
    ApprovalService desk = call.engine().approvals;
    ApprovalClaim claim = taken == null ? desk.ticket(request) : desk.ticket(request, taken);
    return new Await<>(
        Await.Kind.STORE,
        claim.ask(),
        (answer, unreachable) -> {
          if (answer == null) {
            // The approval may have been taken all the same. Giving it back is not waited for.
            claim.giveBack();
            return refuse(call, Rejections.storeUnavailable(call, unreachable));
          }
          if (answer.state() == Approval.State.USED) {
            keep.accept(new ApprovalStage(claim));
            return call.nextAttempt();
          }
          if (answer.state() == Approval.State.DENIED) {
            return refuse(call, Rejections.of(call, RejectionReason.DENIED, "a person denied it"));
          }
          String message =
              "Tool %s did not run: it waits for a person's approval, with the id %s"
                  .formatted(call.operation.spec.name(), answer.id());
          return call.giveUp(
              AttemptFailure.asking(
                  new ApprovalRequiredException(message, answer.id(), answer.expiresAt())));
        });
  }

  /** A refusal must not hide that an earlier call may have had the effect. */
  private static Step refuse(Call call, CallRejectedException rejection) {
    return call.operation.effect != null && call.effect().isInDoubt()
        ? call.effect().unknown(rejection)
        : call.giveUp(AttemptFailure.rejected(rejection));
  }

  private static ApprovalRequest requestOf(Call call, @Nullable String scope) {
    if (scope == null && call.engine().tenants.isRequired()) {
      throw Rejections.of(call, RejectionReason.NO_KEY, "the AgentScope bean names no tenant");
    }
    Map<String, @Nullable Object> arguments = call.invocation.argumentsToApprove();
    ToolKey key = keyOf(call, scope);
    try {
      return new ApprovalRequest(
          scope,
          call.operation.spec.name(),
          key == null ? null : key.text(),
          call.runId(),
          ArgumentHash.of(arguments),
          ReadableArguments.of(arguments),
          call.run == null ? null : call.run.task());
    } catch (IllegalArgumentException unfit) {
      throw Rejections.because(
          call,
          RejectionReason.NO_KEY,
          "its arguments cannot be shown for approval. " + unfit.getMessage(),
          unfit);
    }
  }

  private static @Nullable ToolKey keyOf(Call call, @Nullable String scope) {
    return call.operation.spec.hasKey() ? call.invocation.key(call.runId(), scope) : null;
  }

  /** An approval covers what the person saw, so a field that is new must be 0 or false. */
  private static List<ApprovalRequest> variantsOf(Call call, ApprovalRequest request) {
    List<String> hashes = new ArrayList<>(List.of(request.argumentHash()));
    hashes.addAll(
        EarlierHashes.of(
            call.invocation.argumentsToApprove(), EarlierHashes.Added.UNSET, MOST_GUESSES));
    ToolKey key = keyOf(call, request.scope());
    List<String> earlierKeys = key == null ? List.of() : key.earlierTexts(MOST_GUESSES / 4);
    List<ApprovalRequest> variants = new ArrayList<>();
    for (String hash : hashes) {
      variants.add(request.withKeyAndHash(request.key(), hash));
      earlierKeys.forEach(earlier -> variants.add(request.withKeyAndHash(earlier, hash)));
    }
    return variants;
  }

  /** Notes an ambiguous attempt. A tool with an effect has its record to settle that. */
  static void mayHaveActed(Call call) {
    ApprovalStage steps = call.approval();
    if (steps != null && call.operation.effect == null) {
      steps.usedUp = true;
    }
  }

  /** Ends a failed call. Unless it may have been applied, the next call can use its approval. */
  Step giveBack(Supplier<Step> end) {
    return usedUp
        ? end.get()
        : new Await<>(Await.Kind.STORE, claim.giveBack(), (given, unreachable) -> end.get());
  }
}
