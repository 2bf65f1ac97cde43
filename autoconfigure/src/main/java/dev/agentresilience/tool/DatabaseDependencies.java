package dev.agentresilience.tool;

import dev.agentresilience.value.TypeNames;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import org.springframework.aop.scope.ScopedProxyUtils;
import org.springframework.beans.factory.config.ConfigurableListableBeanFactory;

/** Tells from the dependencies between beans whether a tool can write to a database. */
public record DatabaseDependencies(ConfigurableListableBeanFactory beans) {
  private static final Set<String> DATABASE_TYPES =
      Set.of(
          "javax.sql.DataSource",
          "io.r2dbc.spi.ConnectionFactory",
          "jakarta.persistence.EntityManagerFactory",
          "org.springframework.transaction.TransactionManager");

  /** The library's beans use a database only for their records, outside any transaction. */
  private static final String LIBRARY_BEAN_PREFIX = "agentResilience";

  /**
   * Whether a bean of this class depends on a database, directly or through other beans. Spring
   * knows a bean's dependencies only once it has created the bean.
   */
  boolean existFor(Class<?> beanClass) {
    Deque<String> unvisited = new ArrayDeque<>();
    BeanClasses.of(beans)
        .forEach(
            (name, type) -> {
              if (type == beanClass) {
                unvisited.add(name);
              }
            });
    Set<String> visited = new HashSet<>();
    while (!unvisited.isEmpty()) {
      String name = unvisited.remove();
      if (name.startsWith(LIBRARY_BEAN_PREFIX) || !visited.add(name)) {
        continue;
      }
      // An inner bean has a name and dependencies, but cannot be asked for its type.
      if (beans.containsBean(name)
          && TypeNames.isAnyOf(beans.getType(name, false), DATABASE_TYPES)) {
        return true;
      }
      unvisited.addAll(List.of(beans.getDependenciesForBean(name)));
      String behindScopedProxy = ScopedProxyUtils.getTargetBeanName(name);
      if (beans.containsBean(behindScopedProxy)) {
        unvisited.add(behindScopedProxy);
      }
    }
    return false;
  }
}
