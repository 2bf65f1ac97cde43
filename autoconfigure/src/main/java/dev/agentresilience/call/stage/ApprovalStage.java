package dev.agentresilience.call.stage;

import static java.util.Objects.requireNonNull;
import static java.util.concurrent.CompletableFuture.completedFuture;

import dev.agentresilience.Approval;
import dev.agentresilience.ApprovalRequiredException;
import dev.agentresilience.CallRejectedException;
import dev.agentresilience.RejectionReason;
import dev.agentresilience.approval.ApprovalClaim;
import dev.agentresilience.approval.ApprovalRequest;
import dev.agentresilience.approval.ApprovalService;
import dev.agentresilience.call.AttemptFailure;
import dev.agentresilience.call.Await;
import dev.agentresilience.call.Call;
import dev.agentresilience.call.CallResult;
import dev.agentresilience.call.CallStage;
import dev.agentresilience.call.Rejections;
import dev.agentresilience.call.Step;
import dev.agentresilience.call.context.Tenants;
import dev.agentresilience.effect.arguments.ArgumentHash;
import dev.agentresilience.effect.arguments.EarlierHashes;
import dev.agentresilience.effect.arguments.ReadableArguments;
import dev.agentresilience.effect.arguments.ToolKey;
import dev.agentresilience.journal.RecordedCall;
import dev.agentresilience.run.Run;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicBoolean;
import org.jspecify.annotations.Nullable;

/** Lets a call go on if it needs no approval or has one, and otherwise asks a person. */
public final class ApprovalStage implements CallStage {
  /** Each costs a request to the store. */
  private static final int MOST_GUESSES = 8;

  private final ApprovalService approvals;
  private final Tenants tenants;

  public ApprovalStage(ApprovalService approvals, Tenants tenants) {
    this.approvals = approvals;
    this.tenants = tenants;
    approvals.expectRequests();
  }

  @Override
  public Step enter(Call call) {
    String tenant = call.tenant();
    if (call.invocation().needsApproval(call.runId(), tenant)) {
      return request(call, tenant);
    }
    ToolKey key = keyOf(call, tenant);
    Run run = call.run();
    // A read touches no store unless its run has asked for this tool's approval.
    if (!call.spec().hasEffect() && (run == null || !hasAsked(run, call).get())) {
      return call.proceed();
    }
    return Await.store(
        approvals.isDenied(
            tenant, call.spec().name(), key == null ? null : key.text(), call.runId()),
        (denied, unreachable) -> {
          if (denied == null) {
            return reject(call, Rejections.storeUnavailable(call, unreachable));
          }
          return denied ? request(call, tenant) : call.proceed();
        });
  }

  private Step request(Call call, @Nullable String tenant) {
    List<ApprovalRequest> variants;
    try {
      variants = variantsOf(call, requestOf(call, tenant));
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
                : ask(call, request));
  }

  private Step ask(Call call, ApprovalRequest request) {
    Run run = call.run();
    if (run != null) {
      hasAsked(run, call).set(true);
    }
    // An effect that has run is replayed, and so takes no approval from the next call.
    Set<String> taken = run == null || call.spec().hasEffect() ? null : run.approvalsOfTask();
    ApprovalClaim claim =
        taken == null ? approvals.newClaim(request) : approvals.newClaim(request, taken);
    return Await.store(
        claim.ask(),
        (answer, unreachable) -> {
          if (answer == null) {
            // The approval may have been taken all the same. Giving it back is not waited for.
            claim.release();
            return reject(call, Rejections.storeUnavailable(call, unreachable));
          }
          if (answer.state() == Approval.State.USED) {
            if (call.place() instanceof RecordedCall step) {
              step.whenReplayable(claim::freeBinding);
            }
            call.onExit((same, result) -> giveBack(claim, call, result));
            return call.proceed();
          }
          if (answer.state() == Approval.State.DENIED) {
            return reject(call, Rejections.of(call, RejectionReason.DENIED, "a person denied it"));
          }
          String message =
              "Tool %s did not run: it waits for a person's approval, with the id %s"
                  .formatted(call.spec().name(), answer.id());
          return call.finish(
              CallResult.failed(
                  AttemptFailure.asking(
                      new ApprovalRequiredException(message, answer.id(), answer.expiresAt()))));
        });
  }

  private static AtomicBoolean hasAsked(Run run, Call call) {
    return run.shared("asked " + call.spec().name(), AtomicBoolean.class, AtomicBoolean::new);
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

  private ApprovalRequest requestOf(Call call, @Nullable String tenant) {
    if (tenant == null && tenants.isRequired()) {
      throw Rejections.of(call, RejectionReason.NO_KEY, "the AgentScope bean names no tenant");
    }
    Map<String, @Nullable Object> arguments = call.invocation().argumentsToApprove();
    ToolKey key = keyOf(call, tenant);
    Run run = call.run();
    try {
      return new ApprovalRequest(
          tenant,
          call.spec().name(),
          key == null ? null : key.text(),
          call.runId(),
          ArgumentHash.of(arguments),
          ReadableArguments.of(arguments),
          run == null ? null : run.task());
    } catch (IllegalArgumentException unfit) {
      throw Rejections.because(
          call,
          RejectionReason.NO_KEY,
          "its arguments cannot be shown for approval. " + unfit.getMessage(),
          unfit);
    }
  }

  private static @Nullable ToolKey keyOf(Call call, @Nullable String tenant) {
    return call.spec().hasKey() ? call.invocation().key(call.runId(), tenant) : null;
  }

  /** An approval covers what the person saw, so a field that is new must be 0 or false. */
  private static List<ApprovalRequest> variantsOf(Call call, ApprovalRequest request) {
    List<String> hashes = new ArrayList<>(List.of(request.argumentHash()));
    hashes.addAll(
        EarlierHashes.of(
            call.invocation().argumentsToApprove(), EarlierHashes.Added.UNSET, MOST_GUESSES));
    ToolKey key = keyOf(call, request.scope());
    List<String> earlierKeys = key == null ? List.of() : key.earlierTexts(MOST_GUESSES / 4);
    List<ApprovalRequest> variants = new ArrayList<>();
    for (String hash : hashes) {
      variants.add(request.withKeyAndHash(request.key(), hash));
      earlierKeys.forEach(earlier -> variants.add(request.withKeyAndHash(earlier, hash)));
    }
    return variants;
  }
}
