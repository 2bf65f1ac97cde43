package dev.agentresilience.autoconfigure;

import dev.agentresilience.autoconfigure.store.StoreSelection;
import dev.agentresilience.engine.Engine;
import dev.agentresilience.settings.ResilienceSettings;
import dev.agentresilience.tool.DatabaseDependencies;
import dev.agentresilience.tool.ProxyRules;
import dev.agentresilience.tool.ToolAdvisor;
import dev.agentresilience.tool.ToolCatalog;
import dev.agentresilience.tool.listed.ListedMethodAdvisor;
import dev.agentresilience.tool.listed.ModelTools;
import java.util.List;
import java.util.stream.Stream;
import org.springframework.aop.config.AopConfigUtils;
import org.springframework.beans.factory.ObjectProvider;
import org.springframework.beans.factory.config.BeanDefinition;
import org.springframework.beans.factory.config.ConfigurableListableBeanFactory;
import org.springframework.beans.factory.support.BeanDefinitionRegistry;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Configuration;
import org.springframework.context.annotation.Import;
import org.springframework.context.annotation.ImportBeanDefinitionRegistrar;
import org.springframework.context.annotation.Role;
import org.springframework.core.env.Environment;
import org.springframework.core.type.AnnotationMetadata;

/** The advisors, and the catalog of the methods that they guard. */
@Configuration(proxyBeanMethods = false)
@Import(ToolConfiguration.ProxyCreator.class)
class ToolConfiguration {

  @Bean
  @Role(BeanDefinition.ROLE_INFRASTRUCTURE)
  static ToolAdvisor agentResilienceAdvisor(
      ObjectProvider<ToolCatalog> catalog, Environment environment) {
    return new ToolAdvisor(catalog::getObject, proxyRules(environment));
  }

  /** It reads the settings itself, because advisors are made before other beans. */
  @Bean
  @Role(BeanDefinition.ROLE_INFRASTRUCTURE)
  static ListedMethodAdvisor agentResilienceListedMethodAdvisor(
      ObjectProvider<ModelTools> tools, Environment environment) {
    return new ListedMethodAdvisor(ResilienceSettings.toolNames(environment), tools::getObject);
  }

  @Bean
  ToolCatalog agentResilienceToolCatalog(
      Engine engine,
      ResilienceSettings settings,
      StoreSelection store,
      AlertRoutes alerts,
      ConfigurableListableBeanFactory beans,
      Environment environment) {
    return new ToolCatalog(
        engine,
        settings.defaults(),
        proxyRules(environment),
        new DatabaseDependencies(beans),
        Stream.of(settings.mistakes(), store.mistakes(), alerts.mistakes())
            .flatMap(List::stream)
            .toList());
  }

  private static ProxyRules proxyRules(Environment environment) {
    return new ProxyRules(
        environment.getProperty("spring.aop.proxy-target-class", Boolean.class, true));
  }

  /** Tools must be guarded also where Boot's own AOP configuration is off. */
  static final class ProxyCreator implements ImportBeanDefinitionRegistrar {
    @Override
    public void registerBeanDefinitions(
        AnnotationMetadata metadata, BeanDefinitionRegistry registry) {
      AopConfigUtils.registerAutoProxyCreatorIfNecessary(registry);
    }
  }
}
