package dev.agentresilience.failure;

import java.lang.reflect.Method;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;
import org.springframework.util.ReflectionUtils;

/**
 * Calls accessors by name, one after the other, as in {@code response.header(Retry-After)}. Each is
 * looked up on the type that the one before declares, so a native image knows them in advance.
 */
public record AccessorPath(String text) {

  /** The methods, or none if this version of the library lacks one of them. */
  List<Method> methodsFrom(Class<?> start) {
    List<Method> methods = new ArrayList<>();
    Class<?> type = start;
    for (String step : steps()) {
      int argument = step.indexOf('(');
      Method method =
          argument < 0
              ? ReflectionUtils.findMethod(type, step)
              : ReflectionUtils.findMethod(type, step.substring(0, argument), String.class);
      if (method == null) {
        return List.of();
      }
      methods.add(method);
      type = method.getReturnType();
    }
    return methods;
  }

  /** The value, or null if an accessor on the way is missing, fails or returns null. */
  public @Nullable Object read(Class<?> start, Object target) {
    List<Method> methods = methodsFrom(start);
    String[] steps = steps();
    Object value = methods.isEmpty() ? null : target;
    try {
      for (int i = 0; value != null && i < steps.length; i++) {
        Method method = methods.get(i);
        ReflectionUtils.makeAccessible(method);
        value =
            method.getParameterCount() == 0
                ? method.invoke(value)
                : method.invoke(value, steps[i].replaceAll(".*\\(|\\)", ""));
      }
      return value;
    } catch (ReflectiveOperationException | RuntimeException unreadable) {
      // Such as a body that is closed. The other parts of the response still count.
      return null;
    }
  }

  private String[] steps() {
    return text.split("\\.", -1);
  }
}
