package dev.agentresilience.model;

import java.lang.reflect.Modifier;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collection;
import java.util.Collections;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;
import org.springframework.aop.framework.AopProxyUtils;
import org.springframework.aop.scope.ScopedObject;
import org.springframework.beans.factory.ListableBeanFactory;
import org.springframework.util.ReflectionUtils;

/**
 * Finds the models that a decorator or a router holds. It looks into the JDK's containers, records
 * and the objects of the holder's own package. Any other object, and any other bean, may lead to
 * models that the holder never calls.
 */
public final class WrappedModels {
  private static final int MAX_DEPTH = 5;

  private final Predicate<Object> isModel;
  private final ListableBeanFactory beans;
  private final Set<Object> seen = Collections.newSetFromMap(new IdentityHashMap<>());
  private final List<Object> found = new ArrayList<>();

  private WrappedModels(Predicate<Object> isModel, ListableBeanFactory beans) {
    this.beans = beans;
    this.isModel = isModel;
  }

  /** Also those that a held model holds, unless that one is guarded. */
  public static List<Object> of(
      Object model, Predicate<Object> isModel, ListableBeanFactory beans) {
    WrappedModels search = new WrappedModels(isModel, beans);
    search.seen.add(model);
    search.inFields(model, 0);
    return search.found;
  }

  /** Whether calls of it pass a guard. A scoped bean's is on the instance behind it. */
  public static boolean isGuarded(Object model) {
    return model instanceof Guarded || model instanceof ScopedObject;
  }

  /** The object behind a proxy of the application's aspects. */
  public static Object targetOf(Object model) {
    return Objects.requireNonNullElse(AopProxyUtils.getSingletonTarget(model), model);
  }

  private void inFields(Object proxied, int depth) {
    Object holder = targetOf(proxied);
    ReflectionUtils.doWithFields(
        holder.getClass(),
        field -> visit(field.get(holder), holder.getClass().getPackageName(), depth + 1),
        field -> !Modifier.isStatic(field.getModifiers()) && field.trySetAccessible());
  }

  private void visit(@Nullable Object value, String holdersPackage, int depth) {
    if (value == null || depth > MAX_DEPTH || !seen.add(value)) {
      return;
    }
    Class<?> type = value.getClass();
    if (isModel.test(value)) {
      found.add(value);
      if (!isGuarded(value)) {
        inFields(value, depth);
      }
    } else if (type.isRecord()
        || (!type.isArray() && type.getPackageName().equals(holdersPackage))) {
      if (beans.getBeanNamesForType(type, true, false).length == 0) {
        inFields(value, depth);
      }
    } else {
      elementsOf(value).forEach(element -> visit(element, holdersPackage, depth + 1));
    }
  }

  private static Collection<?> elementsOf(Object value) {
    if (value instanceof Object[] array) {
      return Arrays.asList(array);
    }
    if (value instanceof Optional<?> optional) {
      return optional.stream().toList();
    }
    // Another library's collection may be a view of a remote store.
    if (!value.getClass().getName().startsWith("java.")) {
      return List.of();
    }
    return value instanceof Map<?, ?> map
        ? map.values()
        : value instanceof Collection<?> collection ? collection : List.of();
  }
}
