package dev.agentresilience.value;

import java.util.Arrays;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** Recognises the types of optional libraries without loading them. */
public final class TypeNames {

  private TypeNames() {}

  /** Whether the type, or any that it extends or implements, has one of the names. */
  public static boolean isAnyOf(@Nullable Class<?> type, Set<String> names) {
    return type != null
        && (names.contains(type.getName())
            || isAnyOf(type.getSuperclass(), names)
            || Arrays.stream(type.getInterfaces())
                .anyMatch(implemented -> isAnyOf(implemented, names)));
  }
}
