package dev.agentresilience.task.definition;

import static java.util.Objects.requireNonNullElse;

import dev.agentresilience.ResultUnavailableException;
import dev.agentresilience.value.StoredValue;
import dev.agentresilience.value.UnfitValueException;
import dev.agentresilience.value.ValueCodec;
import org.jspecify.annotations.Nullable;
import org.springframework.core.ResolvableType;
import org.springframework.util.ClassUtils;

/** Stores what a task's method returned, and reads it back. No message quotes a value. */
public final class Results {

  private static final int MAX_BYTES = 4 * 1024 * 1024;

  private final ValueCodec values;

  Results(ValueCodec values) {
    this.values = values;
  }

  /** Throws {@link UnfitValueException} for a result that would not come back equal. */
  public StoredValue write(Object result, TaskDefinition task) {
    ResolvableType type = declaredBy(task);
    if (type == null) {
      type =
          requireNonNullElse(
              ValueCodec.evidentTypeOf(result), ResolvableType.forClass(Object.class));
    }
    try {
      return values.write(result, type, MAX_BYTES);
    } catch (UnfitValueException.TooLarge tooLarge) {
      throw new UnfitValueException("is larger than 4 MiB as JSON");
    }
  }

  /**
   * The method's own type comes first, since a class cannot say what a list holds.
   *
   * @param task null where only another process has it
   */
  public <T> @Nullable T read(StoredValue result, @Nullable TaskDefinition task, Class<T> type) {
    @SuppressWarnings("unchecked") // The class of an int is a Class<Integer>.
    Class<T> wanted = (Class<T>) ClassUtils.resolvePrimitiveIfNecessary(type);
    ResolvableType declared = task == null ? null : declaredBy(task);
    try {
      if (declared != null
          && (ClassUtils.isAssignable(wanted, declared.toClass())
              || declared.toClass().isAssignableFrom(wanted))) {
        Object value = values.read(result, declared);
        if (!wanted.isInstance(value)) {
          throw new UnfitValueException("is of another subtype of " + declared);
        }
        return wanted.cast(value);
      }
      return wanted.cast(values.readRelated(result, ResolvableType.forClass(wanted)));
    } catch (UnfitValueException unfit) {
      throw new ResultUnavailableException(
          "The run's result cannot be read as %s: it %s"
              .formatted(type.getName(), unfit.getMessage()),
          null);
    }
  }

  /** Null where the method's type says nothing. */
  private static @Nullable ResolvableType declaredBy(TaskDefinition task) {
    return task.body() instanceof MethodBody method && method.resultType.toClass() != Object.class
        ? method.resultType
        : null;
  }
}
