package dev.agentresilience.effect;

import dev.agentresilience.store.Digests;
import java.nio.ByteBuffer;
import java.util.UUID;
import org.jspecify.annotations.Nullable;

/**
 * What makes two calls one effect. The ids made here are stored and sent to other services, so the
 * method must never change.
 *
 * @param run the run whose identical calls are one effect, or null where the tool gives its own key
 * @param key the tool's own key, or else the hash of the arguments
 */
public record EffectKey(@Nullable String scope, String tool, @Nullable String run, String key) {
  private static final int SHOWN_LENGTH = 1_024;

  /** The id of the record, within an application's part of the store. */
  public String id() {
    return Digests.id(scope, tool, run, key);
  }

  /** A version 8 UUID, because some services take no longer key and some take only UUIDs. */
  String idempotencyKey(@Nullable String application) {
    ByteBuffer hash = ByteBuffer.wrap(Digests.sha256(application, scope, tool, run, key));
    return new UUID((hash.getLong() & ~0xF000L) | 0x8000L, (hash.getLong() >>> 2) | Long.MIN_VALUE)
        .toString();
  }

  /** The key of the same call after its effect has been undone so many times. */
  public EffectKey inGeneration(int undone) {
    return undone == 0 ? this : new EffectKey(scope, tool, run, key + "\u001f" + undone);
  }

  /** What an operator sees. */
  String shown() {
    String whole = run == null ? key : run + "/" + key;
    return whole.substring(0, Math.min(whole.length(), SHOWN_LENGTH));
  }

  /** Whether a record that shows this text belongs to this key's run. */
  boolean isOfSameRun(String shown) {
    String start = new EffectKey(scope, tool, run, "").shown();
    return shown.startsWith(start) && shown.indexOf('/', start.length()) < 0;
  }

  @Override
  public String toString() {
    return id();
  }
}
