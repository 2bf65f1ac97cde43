package dev.agentresilience.springai.provider;

import static java.util.Objects.requireNonNull;

import java.lang.reflect.Method;
import java.util.List;
import org.jspecify.annotations.Nullable;
import org.springframework.beans.BeanUtils;
import org.springframework.util.ClassUtils;
import org.springframework.util.ReflectionUtils;

/** Reaches what only one line of Spring AI has. No name comes from stored data. */
@SuppressWarnings("NullAway") // On JDK 17 it cannot see that Spring takes null arguments.
public final class ReflectiveAccess {
  private ReflectiveAccess() {}

  public static Class<?> type(String name) {
    return ClassUtils.resolveClassName(name, ReflectiveAccess.class.getClassLoader());
  }

  public static Object newRecord(String type, @Nullable Object... components) {
    return BeanUtils.instantiateClass(BeanUtils.getResolvableConstructor(type(type)), components);
  }

  public static @Nullable Object get(Object target, String getter) {
    return invoke(ReflectionUtils.findMethod(target.getClass(), getter), target);
  }

  public static void set(Object builder, String setter, List<?> values) {
    invoke(ReflectionUtils.findMethod(builder.getClass(), setter, List.class), builder, values);
  }

  private static @Nullable Object invoke(
      @Nullable Method method, Object target, Object... arguments) {
    ReflectionUtils.makeAccessible(requireNonNull(method));
    return ReflectionUtils.invokeMethod(method, target, arguments);
  }

  public static @Nullable String text(Object target, String getter) {
    return (String) get(target, getter);
  }
}
