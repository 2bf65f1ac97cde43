package dev.agentresilience.call.effect;

import dev.agentresilience.CallRejectedException;
import dev.agentresilience.Effect;
import dev.agentresilience.call.Attempt;
import dev.agentresilience.call.Await;
import dev.agentresilience.call.Call;
import dev.agentresilience.call.CallResult;
import dev.agentresilience.call.CallStage;
import dev.agentresilience.call.Rejections;
import dev.agentresilience.call.Step;
import dev.agentresilience.call.context.Tenants;
import dev.agentresilience.call.spec.AttemptTarget;
import dev.agentresilience.call.spec.Domain;
import dev.agentresilience.call.spec.ReturnStyle;
import dev.agentresilience.call.spec.ToolSpec;
import dev.agentresilience.effect.EffectSpec;
import dev.agentresilience.effect.Effects;
import org.jspecify.annotations.Nullable;

/** Claims the record of a call's effect. From there on a {@link RecordedEffect} looks after it. */
public final class EffectStage implements CallStage {
  private final EffectSpec spec;
  private final @Nullable AttemptTarget reconcile;
  private final Effects effects;
  private final Tenants tenants;

  public EffectStage(ToolSpec tool, Domain domain, Effects effects, Tenants tenants) {
    this.effects = effects;
    this.tenants = tenants;
    ReturnStyle style = tool.reconcile();
    reconcile = style == null ? null : new AttemptTarget(AttemptTarget.Role.RECONCILE, style, null);
    spec =
        new EffectSpec(
            tool.name(),
            tool.resultType(),
            tool.effect() == Effect.KEYED,
            style != null,
            domain.definition().effects());
    effects.register(spec);
  }

  @Override
  public Step enter(Call call) {
    for (Attempt outer = call.parent(); outer != null; outer = outer.call().parent()) {
      outer.call().noteNestedEffect();
    }
    EffectKeys keys;
    try {
      keys = new EffectKeys(call, spec, effects, tenants);
    } catch (CallRejectedException noKey) {
      return call.finish(CallResult.rejected(noKey));
    }
    return Await.store(
        keys.find(),
        (found, unreachable) -> {
          if (found == null) {
            return call.finish(CallResult.rejected(Rejections.storeUnavailable(call, unreachable)));
          }
          RecordedEffect effect =
              new RecordedEffect(call, keys.claim(found), reconcile, found.unclear());
          call.guardEffectBy(effect);
          call.onExit(effect);
          return effect.claim();
        });
  }
}
