package dev.agentresilience.tool;

import java.util.LinkedHashMap;
import java.util.Map;
import org.springframework.aop.framework.autoproxy.AutoProxyUtils;
import org.springframework.aop.scope.ScopedProxyUtils;
import org.springframework.beans.factory.config.ConfigurableListableBeanFactory;
import org.springframework.util.ClassUtils;

/** Finds the classes that the application has written for its beans, behind any proxy. */
public final class BeanClasses {
  private BeanClasses() {}

  /** By the bean's name. It creates no lazy bean, and lists a scoped one only as its target. */
  public static Map<String, Class<?>> of(ConfigurableListableBeanFactory beans) {
    Map<String, Class<?>> classes = new LinkedHashMap<>();
    for (String name : beans.getBeanNamesForType(Object.class, true, false)) {
      Class<?> type =
          beans.containsBean(ScopedProxyUtils.getTargetBeanName(name))
              ? null
              : AutoProxyUtils.determineTargetClass(beans, name);
      if (type != null) {
        classes.put(name, ClassUtils.getUserClass(type));
      }
    }
    return classes;
  }
}
