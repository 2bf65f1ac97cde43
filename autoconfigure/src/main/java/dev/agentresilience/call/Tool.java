package dev.agentresilience.call;

import dev.agentresilience.Effect;
import dev.agentresilience.effect.EffectTool;
import java.util.List;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** A guarded tool: its plan, made at start-up, and the way in for each call. */
public final class Tool {
  final Engine engine;
  final ToolSpec spec;
  final Domain domain;
  final Code body;
  final List<Code> fallbacks;
  final @Nullable Code reconcile;
  final @Nullable EffectTool effect;
  final ToolMeters meters;

  /** An effect is never hedged, and a stream has no single result to race for. */
  final boolean hedged;

  Tool(Engine engine, ToolSpec spec) {
    this.engine = engine;
    this.spec = spec;
    domain = engine.domain(spec.domain());
    body = new Code(Code.Role.BODY, spec.style(), 0, null);
    fallbacks =
        IntStream.range(0, spec.fallbacks().size())
            .mapToObj(index -> fallback(engine, spec, index))
            .toList();
    reconcile =
        spec.reconcile() == null ? null : new Code(Code.Role.RECONCILE, spec.reconcile(), 0, null);
    effect =
        spec.effect() == Effect.NONE
            ? null
            : new EffectTool(
                spec.name(),
                spec.resultType(),
                spec.effect() == Effect.KEYED,
                reconcile != null,
                domain.definition.effects());
    meters = new ToolMeters(engine.meters, spec.name(), domain.name);
    hedged = domain.settings.hedge().delay() != null && effect == null && !spec.style().isStream();
  }

  private static Code fallback(Engine engine, ToolSpec spec, int index) {
    ToolSpec.Fallback fallback = spec.fallbacks().get(index);
    return new Code(
        Code.Role.FALLBACK,
        fallback.style(),
        index,
        fallback.domain() == null ? null : engine.domain(fallback.domain()));
  }

  /** Makes one call, and returns what the tool's method does: a value, a future or a publisher. */
  public @Nullable Object call(Work work) throws Throwable {
    return switch (spec.style()) {
      case BLOCKING -> BlockingDriver.call(this, work);
      case FUTURE, CALLBACKS -> AsyncDriver.future(this, work);
      case MONO, FLUX -> ReactiveDriver.publisher(this, work);
    };
  }

  /** An attempt on another thread is outside the caller's transaction anyway. */
  boolean wouldJoinThreadsTransaction() {
    ToolSpec.CallersTransaction transaction = spec.transaction();
    return transaction != null && !domain.isolated && transaction.isOnThisThread();
  }
}
