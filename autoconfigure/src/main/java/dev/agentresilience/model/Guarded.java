package dev.agentresilience.model;

/** Marks a model whose calls pass a guard. */
public interface Guarded {

  /** The model behind its guard, or any other as it is. */
  @SuppressWarnings("unchecked") // A proxy has no type of a model that its target lacks.
  static <T> T unwrap(T model) {
    return model instanceof Guarded ? (T) WrappedModels.targetOf(model) : model;
  }
}
