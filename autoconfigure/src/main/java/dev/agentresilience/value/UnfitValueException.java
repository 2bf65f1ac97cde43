package dev.agentresilience.value;

import java.util.Map;
import java.util.Objects;
import java.util.stream.Collectors;
import org.springframework.core.NestedExceptionUtils;
import tools.jackson.core.JacksonException;
import tools.jackson.databind.exc.UnrecognizedPropertyException;

/**
 * A value cannot be stored, read back or compared as it is. The message completes "it ...". It
 * holds no part of the value, and there is no cause, since a parser's message quotes what it read.
 */
public class UnfitValueException extends RuntimeException {

  private static final long serialVersionUID = 1L;

  public UnfitValueException(String message) {
    super(message);
  }

  public static UnfitValueException holds(Class<?> type) {
    return new UnfitValueException("holds a " + type.getName() + ", which is not plain data");
  }

  public static UnfitValueException from(Throwable failure) {
    // Jackson wraps what is thrown inside it.
    Throwable root = NestedExceptionUtils.getMostSpecificCause(failure);
    if (root instanceof UnrecognizedPropertyException) {
      return new UnfitValueException(
          "has a key"
              + placeOf(failure)
              + " that the type lacks. Correct it, or give the type @JsonIgnoreProperties(ignoreUnknown = true)");
    }
    return root instanceof UnfitValueException explained
        ? explained
        : new UnfitValueException(
            "fails" + placeOf(failure) + " with " + root.getClass().getSimpleName());
  }

  /** Names no key of a map, which is part of the value. */
  private static String placeOf(Throwable failure) {
    if (!(failure instanceof JacksonException jackson) || jackson.getPath().isEmpty()) {
      return "";
    }
    return jackson.getPath().stream()
        .limit(10)
        .map(
            step ->
                step.from() instanceof Map
                    ? "*"
                    : Objects.toString(step.getPropertyName(), Integer.toString(step.getIndex())))
        .collect(Collectors.joining(".", " at ", ""));
  }

  /** Writing stopped at the limit that the caller gave. */
  public static final class TooLarge extends UnfitValueException {
    private static final long serialVersionUID = 1L;

    TooLarge(long maxBytes) {
      super("is larger than " + maxBytes + " bytes as JSON");
    }
  }
}
