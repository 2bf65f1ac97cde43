package dev.agentresilience.call;

import dev.agentresilience.Effect;
import dev.agentresilience.effect.EffectSpec;
import java.util.List;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** A guarded tool: its plan, made at start-up, and the way in for each call. */
public final class GuardedOperation {
  final Engine engine;
  final ToolSpec spec;
  final Domain domain;
  final AttemptTarget body;
  final List<AttemptTarget> fallbacks;
  final @Nullable AttemptTarget reconcile;
  final @Nullable EffectSpec effect;
  final CallMeters meters;

  /** An effect is never hedged, and a stream has no single result to race for. */
  final boolean hedged;

  GuardedOperation(Engine engine, ToolSpec spec) {
    this.engine = engine;
    this.spec = spec;
    domain = engine.domain(spec.domain());
    body = new AttemptTarget(AttemptTarget.Role.BODY, spec.style(), 0, null);
    fallbacks =
        IntStream.range(0, spec.fallbacks().size())
            .mapToObj(index -> fallback(engine, spec, index))
            .toList();
    reconcile =
        spec.reconcile() == null
            ? null
            : new AttemptTarget(AttemptTarget.Role.RECONCILE, spec.reconcile(), 0, null);
    effect =
        spec.effect() == Effect.NONE
            ? null
            : new EffectSpec(
                spec.name(),
                spec.resultType(),
                spec.effect() == Effect.KEYED,
                reconcile != null,
                domain.definition.effects());
    meters = new CallMeters(engine.meters, spec.name(), domain.name);
    hedged = domain.settings.hedge().delay() != null && effect == null && !spec.style().isStream();
  }

  private static AttemptTarget fallback(Engine engine, ToolSpec spec, int index) {
    ToolSpec.Fallback fallback = spec.fallbacks().get(index);
    return new AttemptTarget(
        AttemptTarget.Role.FALLBACK,
        fallback.style(),
        index,
        fallback.domain() == null ? null : engine.domain(fallback.domain()));
  }

  /** Makes one call, and returns what the tool's method does: a value, a future or a publisher. */
  public @Nullable Object call(Invocation invocation) throws Throwable {
    return switch (spec.style()) {
      case BLOCKING -> BlockingDriver.call(this, invocation);
      case FUTURE, CALLBACKS -> AsyncDriver.future(this, invocation);
      case MONO, FLUX -> ReactiveDriver.publisher(this, invocation);
    };
  }

  /** An attempt on another thread is outside the caller's transaction anyway. */
  boolean wouldJoinThreadsTransaction() {
    ToolSpec.CallersTransaction transaction = spec.transaction();
    return transaction != null && !domain.isolated && transaction.isOnThisThread();
  }
}
