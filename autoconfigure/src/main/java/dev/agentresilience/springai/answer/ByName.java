package dev.agentresilience.springai.answer;

import static java.util.Objects.requireNonNull;

import java.lang.reflect.Method;
import org.jspecify.annotations.Nullable;
import org.springframework.beans.BeanUtils;
import org.springframework.util.ClassUtils;
import org.springframework.util.ReflectionUtils;

/**
 * Reaches what only one line of Spring AI has. Every name is a constant of this package, and none
 * comes from stored data.
 */
@SuppressWarnings("NullAway") // On JDK 17 it cannot see that Spring takes null arguments.
final class ByName {
  private ByName() {}

  static Class<?> type(String name) {
    return ClassUtils.resolveClassName(name, ByName.class.getClassLoader());
  }

  static Object newRecord(String type, @Nullable Object... components) {
    return BeanUtils.instantiateClass(BeanUtils.getResolvableConstructor(type(type)), components);
  }

  /** The method must have no overloads. */
  static @Nullable Object call(Object target, String name, @Nullable Object... arguments) {
    Method method =
        requireNonNull(
            ReflectionUtils.findMethod(target.getClass(), name, (Class<?>[]) null), name);
    ReflectionUtils.makeAccessible(method);
    return ReflectionUtils.invokeMethod(method, target, arguments);
  }

  static @Nullable String text(Object target, String getter) {
    return (String) call(target, getter);
  }
}
