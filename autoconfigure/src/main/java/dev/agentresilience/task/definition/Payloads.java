package dev.agentresilience.task.definition;

import static java.util.Objects.requireNonNullElse;

import dev.agentresilience.value.StoredValue;
import dev.agentresilience.value.UnfitValueException;
import dev.agentresilience.value.ValueCodec;
import org.jspecify.annotations.Nullable;
import org.springframework.core.ResolvableType;

/**
 * Stores a payload so that its task gets it as it was, or refuses it. No message quotes a value.
 */
public final class Payloads {
  private static final int MAX_BYTES = 256 * 1024;

  private final ValueCodec values;

  public Payloads(ValueCodec values) {
    this.values = values;
  }

  /** Why no payload could reach a parameter of this type, or null. */
  @Nullable String faultOf(ResolvableType parameter) {
    try {
      values.check(parameter);
      return null;
    } catch (UnfitValueException unfit) {
      return unfit.getMessage();
    }
  }

  /** Takes null for a task that only another process has. */
  public @Nullable StoredValue write(@Nullable Object payload, @Nullable TaskDefinition task) {
    return write(payload, typeOf(payload, task), task != null && parameterOf(task) == null);
  }

  @Nullable StoredValue write(
      @Nullable Object payload, @Nullable ResolvableType type, boolean onlyJson) {
    try {
      if (payload == null) {
        if (type != null && type.toClass().isPrimitive()) {
          throw new UnfitValueException("is null");
        }
        return null;
      }
      if (onlyJson) {
        // A command reads only the JSON.
        return StoredValue.untagged(values.writeUnchecked(payload, MAX_BYTES).json());
      }
      if (type == null) {
        return values.writeUnchecked(payload, MAX_BYTES);
      }
      return ValueCodec.isInstance(payload, type)
          ? values.write(payload, type, MAX_BYTES)
          : values.writeAs(payload, type, MAX_BYTES);
    } catch (UnfitValueException.TooLarge tooLarge) {
      throw new IllegalArgumentException(
          "The payload is larger than 256 KiB as JSON. Store it elsewhere, and submit its key.");
    } catch (UnfitValueException unfit) {
      throw new IllegalArgumentException(
          "The payload cannot be stored%s: it %s"
              .formatted(type == null ? "" : " as " + type, unfit.getMessage()));
    }
  }

  /** The task's parameter, or else what the payload itself shows, or null. */
  public static @Nullable ResolvableType typeOf(
      @Nullable Object payload, @Nullable TaskDefinition task) {
    ResolvableType parameter = task == null ? null : parameterOf(task);
    return parameter != null || payload == null ? parameter : ValueCodec.evidentTypeOf(payload);
  }

  private static @Nullable ResolvableType parameterOf(TaskDefinition task) {
    return task.body() instanceof MethodBody method ? method.payloadType : null;
  }

  public @Nullable Object read(@Nullable StoredValue payload, ResolvableType type)
      throws BodyFailedException {
    if (payload == null) {
      if (type.toClass().isPrimitive()) {
        throw new BodyFailedException("There is no payload, but the method takes " + type, true);
      }
      return null;
    }
    try {
      return values.read(payload, type);
    } catch (UnfitValueException unfit) {
      throw new BodyFailedException(
          "The payload does not fit %s: it %s".formatted(type, unfit.getMessage()), true);
    }
  }

  /** The type, where it is known, tells a set from a list: its order differs between JVMs. */
  public boolean areSame(
      @Nullable StoredValue first, @Nullable StoredValue repeat, @Nullable ResolvableType type) {
    if (first == null || repeat == null) {
      return first == null && repeat == null;
    }
    return values.areSame(
        first, repeat, requireNonNullElse(type, ResolvableType.forClass(Object.class)));
  }
}
