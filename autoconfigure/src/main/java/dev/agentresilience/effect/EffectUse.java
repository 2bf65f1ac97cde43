package dev.agentresilience.effect;

import com.fasterxml.jackson.annotation.JsonAutoDetect;
import com.fasterxml.jackson.annotation.JsonInclude;
import dev.agentresilience.effect.arguments.Fingerprint;
import dev.agentresilience.store.Content;
import dev.agentresilience.store.Digests;
import dev.agentresilience.store.RecordKind;
import dev.agentresilience.store.Versioned;
import java.time.Duration;
import org.jspecify.annotations.Nullable;

/**
 * A run's use of an effect, as it is stored beside that effect's record. It is listed either with
 * the run's other effects, for {@link RunEffects}, or with the effect's other holders, where the
 * record has no room for them.
 */
@JsonAutoDetect(
    fieldVisibility = JsonAutoDetect.Visibility.ANY,
    isGetterVisibility = JsonAutoDetect.Visibility.NONE)
@JsonInclude(JsonInclude.Include.NON_DEFAULT)
final class EffectUse implements Versioned {
  static final RecordKind<EffectUse> KIND = RecordKind.of("effect-use", EffectUse.class, 1);

  /** The one list. A use falls due when it is time to see whether it is still needed. */
  static final String LISTED = "listed";

  int v;

  /** The id of the effect's record. */
  String effect = "";

  String group = "";

  /** The task run for which the effect is kept, if that is what this is for. */
  @Nullable String holder;

  /** The last part of the effect's {@link EffectKey}. */
  String key = "";

  @Nullable Fingerprint fingerprint;

  /** Whether the effect was recorded for arguments of another shape. */
  boolean adopted;

  /** Whether it could not be told from an earlier effect, so that it starts as unknown. */
  boolean unclear;

  /** Whether it lasts as long as the effect's record, rather than for a fixed time. */
  boolean held;

  private EffectUse() {}

  static EffectUse inRun(String group, EffectKey key, Fingerprint fingerprint) {
    EffectUse use = of(key.id(), group);
    use.key = key.key();
    use.fingerprint = fingerprint;
    return use;
  }

  static EffectUse byHolder(String effect, String holder) {
    EffectUse use = of(effect, effect);
    use.holder = holder;
    use.held = true;
    return use;
  }

  private static EffectUse of(String effect, String group) {
    EffectUse use = new EffectUse();
    use.v = 1;
    use.effect = effect;
    use.group = group;
    return use;
  }

  @Override
  public int v() {
    return v;
  }

  @Override
  public boolean hasRequiredFields() {
    return effect != null && group != null;
  }

  String id() {
    return Digests.id(group, fingerprint == null ? holder : fingerprint.hash());
  }

  Content<EffectUse> content(Duration lasts) {
    Content<EffectUse> content = Content.of(this).listed(LISTED, group, lasts);
    return held ? content : content.expiringIn(lasts);
  }
}
