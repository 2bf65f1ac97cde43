package dev.agentresilience.call.effect;

import dev.agentresilience.effect.EffectUndo;
import dev.agentresilience.store.StoredJson;
import dev.agentresilience.value.StoredValue;
import java.util.List;

/**
 * What the step of an effect holds for its undo.
 *
 * @param arguments all but those that a framework passes
 * @param byFallback whether a fallback gave the result
 */
public record UndoNote(
    int v, EffectUndo.Summary effect, List<StoredValue> arguments, boolean byFallback) {

  private static final int VERSION = 1;

  public UndoNote(EffectUndo.Summary effect, List<StoredValue> arguments) {
    this(VERSION, effect, arguments, false);
  }

  public static UndoNote read(String json) {
    UndoNote note = StoredJson.read(json, UndoNote.class);
    if (note == null || note.v != VERSION) {
      throw new IllegalStateException("What an undo needs is damaged, or of a newer version");
    }
    return note;
  }

  /** Adds the result, unless it is that of a later generation. */
  public UndoNote completedBy(EffectUndo.Summary applied, boolean fallback) {
    return applied.generation() == effect.generation() && applied.result() != null
        ? new UndoNote(v, applied, arguments, byFallback || fallback)
        : this;
  }

  public String json() {
    return StoredJson.write(this);
  }
}
