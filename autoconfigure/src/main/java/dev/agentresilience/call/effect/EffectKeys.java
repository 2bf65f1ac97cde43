package dev.agentresilience.call.effect;

import dev.agentresilience.CallRejectedException;
import dev.agentresilience.RejectionReason;
import dev.agentresilience.call.Call;
import dev.agentresilience.call.Rejections;
import dev.agentresilience.call.context.ModelToolCallContext;
import dev.agentresilience.call.context.Tenants;
import dev.agentresilience.effect.EffectClaim;
import dev.agentresilience.effect.EffectIdentity;
import dev.agentresilience.effect.EffectKey;
import dev.agentresilience.effect.EffectSpec;
import dev.agentresilience.effect.Effects;
import dev.agentresilience.effect.HeldEffects;
import dev.agentresilience.effect.RunEffects;
import dev.agentresilience.effect.RunEffects.EarlierAttempts;
import dev.agentresilience.effect.RunEffects.Found;
import dev.agentresilience.effect.arguments.Arguments;
import dev.agentresilience.effect.arguments.ToolKey;
import dev.agentresilience.journal.Place;
import dev.agentresilience.journal.RecordedCall;
import dev.agentresilience.journal.UndoJournal.Target;
import dev.agentresilience.run.Run;
import java.util.Collections;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/** Finds the record that a call's effect belongs to. */
final class EffectKeys {
  private final Call call;
  private final EffectSpec tool;
  private final Effects effects;
  private final @Nullable String tenant;
  private final Arguments arguments;

  /** Null for an effect without a key. */
  private final @Nullable ToolKey own;

  /**
   * Reads the call, without going to the store yet.
   *
   * @throws CallRejectedException where the call could not be told from another
   */
  EffectKeys(Call call, EffectSpec tool, Effects effects, Tenants tenants) {
    this.call = call;
    this.tool = tool;
    this.effects = effects;
    tenant = call.tenant();
    if (tenant == null && tenants.isRequired()) {
      throw Rejections.of(call, RejectionReason.NO_KEY, "the AgentScope bean names no tenant");
    }
    arguments = argumentsOf(call);
    own = call.spec().hasKey() ? ownKey(call, tenant) : null;
    if (own == null && call.runId() == null) {
      throw Rejections.of(
          call,
          RejectionReason.NO_KEY,
          "it has no key and no run is open. Set key on @AgentTool, or call it inside AgentResilience.openRun.");
    }
  }

  /** A key that holds no object needs no store for this. */
  CompletableFuture<Found> find() {
    if (call.place() instanceof RecordedCall place) {
      Target undone = place.undoing();
      if (undone != null) {
        return findOwn().thenCompose(found -> forUndo(found, undone, place.isUndo()));
      }
    }
    return findOwn();
  }

  /** An effect that is applied and undone a second time must not replay its first undo. */
  private CompletableFuture<Found> forUndo(Found found, Target undone, boolean isUndo) {
    Found own = new Found(found.key().inGeneration(undone.generation()), found.unclear());
    return isUndo
        ? effects
            .undoOf(undone.tool(), undone.effectId())
            .heldFor(holder())
            .begin(undone.generation(), own.key().id())
            .thenApply(begun -> own)
        : CompletableFuture.completedFuture(own);
  }

  private CompletableFuture<Found> findOwn() {
    if (own == null) {
      String run = Objects.requireNonNull(call.runId());
      return find(EffectIdentity.keyless(tenant, tool.name(), run, arguments));
    }
    EffectKey key = new EffectKey(tenant, tool.name(), null, own.text());
    EffectIdentity name = EffectIdentity.of(key, own);
    return name == null
        ? CompletableFuture.completedFuture(new Found(key, false))
        : effects.withFormerKeys(tool, name).thenCompose(this::find);
  }

  private CompletableFuture<Found> find(EffectIdentity name) {
    Run run = call.run();
    String id = call.runId();
    if (run == null || id == null) {
      return effects.findOutsideRun(name);
    }
    String group = RunEffects.groupOf(tenant, tool.name(), id);
    return run.shared(
            group,
            RunEffects.class,
            () -> effects.inRun(tool, group, holder(), earlierAttemptsOf(run)))
        .find(name);
  }

  private static EarlierAttempts earlierAttemptsOf(Run run) {
    if (run.followsUnlistedEffects()) {
      return EarlierAttempts.HELD;
    }
    return run.isATasksOwn() ? EarlierAttempts.LISTED : EarlierAttempts.UNKNOWN;
  }

  EffectClaim claim(Found found) {
    EffectClaim claim =
        own == null
            ? effects.claim(tool, found.key(), found.key().key())
            : effects.claim(tool, found.key(), arguments);
    claim.heldFor(holder());
    ModelToolCallContext model = call.modelCall();
    if (model != null && call.invocation().ignoresArguments()) {
      claim.wordedAs(model.inputHash());
    }
    if (call.invocation().hasUndo()) {
      Place place = call.place();
      claim.madeIn(place == null ? "" : place.journal().origin());
    }
    return found.unclear() ? claim.mayBeAnEarlierEffect() : claim;
  }

  private @Nullable String holder() {
    Run run = call.run();
    return run == null ? null : HeldEffects.holderOf(run.task());
  }

  private static Arguments argumentsOf(Call call) {
    try {
      return new Arguments(
          Objects.requireNonNullElse(
              call.invocation().arguments(), Collections.<String, @Nullable Object>emptyMap()),
          call.invocation().parameters());
    } catch (IllegalArgumentException notComparable) {
      throw Rejections.because(
          call,
          RejectionReason.NO_KEY,
          "it cannot be told from other calls. " + notComparable.getMessage(),
          notComparable);
    }
  }

  private static ToolKey ownKey(Call call, @Nullable String tenant) {
    ToolKey key = call.invocation().key(call.runId(), tenant);
    if (key == null || key.text().isBlank()) {
      throw Rejections.of(
          call,
          RejectionReason.NO_KEY,
          "its key is missing or blank. Give the arguments that the key is made of.");
    }
    return key;
  }
}
