package dev.agentresilience.call;

import dev.agentresilience.CallRejectedException;
import dev.agentresilience.RejectionReason;
import dev.agentresilience.effect.ArgumentHash;
import dev.agentresilience.effect.Claim;
import dev.agentresilience.effect.EffectKey;
import dev.agentresilience.effect.EffectTool;
import dev.agentresilience.store.Digests;
import java.util.Collections;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** Finds the record that a call's effect belongs to. */
final class EffectKeys {
  private EffectKeys() {}

  /**
   * Makes the claim, without going to the store yet.
   *
   * @throws CallRejectedException where the call could not be told from another
   */
  static Claim claimFor(Call call, EffectTool tool) {
    String scope = call.scope();
    if (scope == null && call.engine().scopes.isRequired()) {
      throw Rejections.of(call, RejectionReason.NO_KEY, "the AgentScope bean names no tenant");
    }
    String argumentHash = argumentHash(call);
    EffectKey key =
        call.tool.spec.hasKey()
            ? new EffectKey(scope, tool.name(), null, ownKey(call, scope))
            : new EffectKey(scope, tool.name(), runId(call), argumentHash);
    String task = call.run == null ? null : call.run.task();
    return call.engine()
        .effects
        .claim(tool, key, argumentHash)
        .heldFor(task == null ? null : Digests.id(task));
  }

  private static String argumentHash(Call call) {
    try {
      return ArgumentHash.of(
          Objects.requireNonNullElse(
              call.work.arguments(), Collections.<String, @Nullable Object>emptyMap()));
    } catch (IllegalArgumentException notComparable) {
      throw Rejections.because(
          call,
          RejectionReason.NO_KEY,
          "an argument cannot be compared, and must be listed in ignoreArguments. "
              + notComparable.getMessage(),
          notComparable);
    }
  }

  private static String ownKey(Call call, @Nullable String scope) {
    String key = call.work.key(call.runId(), scope);
    if (key == null || key.isBlank()) {
      throw Rejections.of(
          call,
          RejectionReason.NO_KEY,
          "its key is missing or blank. Give the arguments that the key is made of.");
    }
    return key;
  }

  private static String runId(Call call) {
    String run = call.runId();
    if (run == null) {
      throw Rejections.of(
          call,
          RejectionReason.NO_KEY,
          "it has no key and no run is open. Set key on @AgentTool, or call it inside AgentResilience.openRun.");
    }
    return run;
  }
}
