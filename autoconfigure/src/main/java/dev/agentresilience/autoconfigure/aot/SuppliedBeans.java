package dev.agentresilience.autoconfigure.aot;

import org.springframework.beans.factory.aot.BeanRegistrationExcludeFilter;
import org.springframework.beans.factory.support.RegisteredBean;

/**
 * Spring cannot generate code for a bean that a supplier makes. Ours need none, because the
 * post-processor that defines them runs again when the application starts.
 */
final class SuppliedBeans implements BeanRegistrationExcludeFilter {
  @Override
  public boolean isExcludedFromAotProcessing(RegisteredBean bean) {
    return bean.getBeanName().startsWith("agentResilience")
        && bean.getMergedBeanDefinition().getInstanceSupplier() != null;
  }
}
