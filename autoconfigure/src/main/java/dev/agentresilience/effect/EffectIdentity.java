package dev.agentresilience.effect;

import dev.agentresilience.effect.arguments.Arguments;
import dev.agentresilience.effect.arguments.ToolKey;
import java.util.List;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Identifies an effect by a hash of objects: all its arguments, or a key that holds an object. That
 * hash changes with their classes.
 */
public final class EffectIdentity {
  final EffectKey usual;
  final Arguments parts;
  private final @Nullable ToolKey own;

  /** What the key was before its class lost fields. */
  private List<String> formerKeys = List.of();

  private EffectIdentity(EffectKey usual, Arguments parts, @Nullable ToolKey own) {
    this.usual = usual;
    this.parts = parts;
    this.own = own;
  }

  public static EffectIdentity keyless(
      @Nullable String scope, String tool, String run, Arguments arguments) {
    return new EffectIdentity(new EffectKey(scope, tool, run, arguments.hash()), arguments, null);
  }

  /** Null for a key that no deploy or cache can change. */
  public static @Nullable EffectIdentity of(EffectKey key, ToolKey own) {
    Arguments parts = own.objects().isEmpty() ? null : own.asArguments();
    return parts != null && parts.hasObjects() ? new EffectIdentity(key, parts, own) : null;
  }

  EffectIdentity formerly(List<String> keys) {
    EffectIdentity known = new EffectIdentity(usual, parts, own);
    known.formerKeys = keys;
    return known;
  }

  boolean isKeyless() {
    return own == null;
  }

  EffectKey at(String key) {
    return new EffectKey(usual.scope(), usual.tool(), usual.run(), key);
  }

  /** Where else the effect may be, if its run has no fingerprint of it. */
  List<EffectKey> earlier(int most) {
    List<String> keys = own == null ? parts.earlierHashes(most) : own.earlierTexts(most);
    return Stream.concat(formerKeys.stream(), keys.stream()).map(this::at).toList();
  }
}
