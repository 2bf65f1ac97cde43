package dev.agentresilience.call.stage;

import dev.agentresilience.CallRejectedException;
import dev.agentresilience.approval.ApprovalRequest;
import dev.agentresilience.approval.ApprovalService;
import dev.agentresilience.call.Await;
import dev.agentresilience.call.Call;
import dev.agentresilience.call.CallResult;
import dev.agentresilience.call.CallStage;
import dev.agentresilience.call.Rejections;
import dev.agentresilience.call.Step;
import dev.agentresilience.call.context.ModelToolCallContext;
import dev.agentresilience.call.context.Tenants;
import java.util.List;

/**
 * Has a model's call of an effect made with the arguments that a person has edited. It comes before
 * the effect's record, which knows only those, and would take the model's own for a conflict.
 */
public final class EditedEffectStage implements CallStage {
  private final ApprovalService approvals;
  private final ApprovalRequests requests;

  public EditedEffectStage(ApprovalService approvals, Tenants tenants) {
    this.approvals = approvals;
    requests = new ApprovalRequests(approvals, tenants);
  }

  @Override
  public Step enter(Call call) {
    ModelToolCallContext model = call.modelCall();
    return model == null || model.follows() != null
        ? call.proceed()
        : requests.ifNeeded(call, () -> lookForEdits(call, model));
  }

  private Step lookForEdits(Call call, ModelToolCallContext model) {
    List<ApprovalRequest> variants;
    try {
      variants = requests.variantsOf(call);
    } catch (CallRejectedException unfit) {
      // It may still be replayed, and is otherwise refused where approval is asked for.
      return call.proceed();
    }
    return Await.store(
        approvals.asStored(variants).thenCompose(approvals::editedInputFor),
        (edited, unreachable) -> {
          if (edited == null) {
            return call.finish(CallResult.rejected(Rejections.storeUnavailable(call, unreachable)));
          }
          return edited.isEmpty()
              ? call.proceed()
              : ApprovalRequests.repeatWith(call, model, edited.get());
        });
  }
}
