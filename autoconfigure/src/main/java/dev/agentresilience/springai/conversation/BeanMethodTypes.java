package dev.agentresilience.springai.conversation;

import java.lang.reflect.Method;
import org.springframework.beans.factory.config.ConfigurableListableBeanFactory;
import org.springframework.beans.factory.support.RootBeanDefinition;
import org.springframework.core.ResolvableType;

/** Tells what a bean's {@code @Bean} method promises, which its instance cannot. */
public final class BeanMethodTypes {
  private BeanMethodTypes() {}

  /** {@link ResolvableType#NONE} for a bean that no method makes. */
  public static ResolvableType of(String name, ConfigurableListableBeanFactory beans) {
    Method factory =
        beans.containsBeanDefinition(name)
                && beans.getMergedBeanDefinition(name) instanceof RootBeanDefinition definition
            ? definition.getResolvedFactoryMethod()
            : null;
    return factory == null ? ResolvableType.NONE : ResolvableType.forMethodReturnType(factory);
  }
}
