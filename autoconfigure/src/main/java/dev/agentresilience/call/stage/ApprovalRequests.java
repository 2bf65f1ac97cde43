package dev.agentresilience.call.stage;

import dev.agentresilience.ApprovalRequiredException;
import dev.agentresilience.CallRejectedException;
import dev.agentresilience.RejectionReason;
import dev.agentresilience.approval.ApprovalRequest;
import dev.agentresilience.approval.ApprovalService;
import dev.agentresilience.approval.ApprovedInput;
import dev.agentresilience.approval.ModelInput;
import dev.agentresilience.call.AttemptFailure;
import dev.agentresilience.call.Await;
import dev.agentresilience.call.Call;
import dev.agentresilience.call.CallResult;
import dev.agentresilience.call.Rejections;
import dev.agentresilience.call.Step;
import dev.agentresilience.call.context.ModelToolCallContext;
import dev.agentresilience.call.context.Tenants;
import dev.agentresilience.effect.arguments.ArgumentHash;
import dev.agentresilience.effect.arguments.EarlierHashes;
import dev.agentresilience.effect.arguments.ReadableArguments;
import dev.agentresilience.effect.arguments.ToolKey;
import dev.agentresilience.run.Run;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** Tells whether a call needs approval, and what it would ask for. */
record ApprovalRequests(ApprovalService approvals, Tenants tenants) {
  /** Each costs a request to the store. */
  private static final int MOST_GUESSES = 8;

  /** Goes on with the first step if it needs approval, and otherwise lets it proceed. */
  Step ifNeeded(Call call, Supplier<Step> needed) {
    String tenant = call.tenant();
    ModelToolCallContext model = call.modelCall();
    // Edited arguments may be below approveWhen, but only their approval lets them run.
    if ((model != null && model.follows() != null)
        || call.invocation().needsApproval(call.runId(), tenant)) {
      return needed.get();
    }
    ToolKey key = keyOf(call, tenant);
    Run run = call.run();
    // A read touches no store unless its run has asked for this tool's approval.
    if (!call.spec().hasEffect() && (run == null || !hasAsked(run, call).get())) {
      return proceedInTurn(call);
    }
    return Await.store(
        approvals.isDenied(
            tenant, call.spec().name(), key == null ? null : key.text(), call.runId()),
        (denied, unreachable) -> {
          if (denied == null) {
            return call.effect().reject(call, Rejections.storeUnavailable(call, unreachable));
          }
          return denied ? needed.get() : proceedInTurn(call);
        });
  }

  static AtomicBoolean hasAsked(Run run, Call call) {
    return run.shared("asked " + call.spec().name(), AtomicBoolean.class, AtomicBoolean::new);
  }

  private static Step proceedInTurn(Call call) {
    ApprovalRequiredException earlier = waitsBehind(call);
    return earlier == null ? call.proceed() : endWith(call, earlier);
  }

  static @Nullable ApprovalRequiredException waitsBehind(Call call) {
    ModelToolCallContext model = call.modelCall();
    return model == null ? null : model.waitsBehind();
  }

  static Step endWith(Call call, ApprovalRequiredException request) {
    return call.finish(CallResult.failed(AttemptFailure.asking(request)));
  }

  /** Ends a model's call, which its conversation then makes again with what was approved. */
  static Step repeatWith(Call call, ModelToolCallContext model, ApprovedInput approved) {
    model.repeatWith(approved);
    String message =
        "Tool %s did not run: approval %s is for other arguments"
            .formatted(call.spec().name(), approved.approvalId());
    return endWith(
        call, new ApprovalRequiredException(message, approved.approvalId(), Instant.EPOCH));
  }

  /**
   * The call's request, and then the forms in which an earlier deploy may have stored it. An
   * approval covers what the person saw, so a field that is new must be 0 or false.
   *
   * @throws CallRejectedException if it cannot be asked for
   */
  List<ApprovalRequest> variantsOf(Call call) {
    ApprovalRequest request = requestOf(call, call.tenant());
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
          run == null ? null : run.task(),
          call.place() != null,
          modelInputOf(call));
    } catch (IllegalArgumentException unfit) {
      throw Rejections.because(
          call,
          RejectionReason.NO_KEY,
          "its arguments cannot be shown for approval. " + unfit.getMessage(),
          unfit);
    }
  }

  private static @Nullable ModelInput modelInputOf(Call call) {
    ModelToolCallContext model = call.modelCall();
    if (model == null) {
      return null;
    }
    Map<String, @Nullable Object> compared =
        call.invocation().ignoresArguments() ? call.invocation().arguments() : null;
    return new ModelInput(
        model.input(),
        model.schema(),
        compared == null ? null : ArgumentHash.of(compared),
        model.follows());
  }

  private static @Nullable ToolKey keyOf(Call call, @Nullable String tenant) {
    return call.spec().hasKey() ? call.invocation().key(call.runId(), tenant) : null;
  }
}
