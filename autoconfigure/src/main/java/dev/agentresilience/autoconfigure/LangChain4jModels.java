package dev.agentresilience.autoconfigure;

import dev.agentresilience.langchain4j.ModelProxies;
import dev.agentresilience.model.ChatSettings;
import dev.agentresilience.model.GuardedModel;
import dev.agentresilience.store.DomainNames;
import java.time.Duration;
import java.util.List;
import org.springframework.beans.factory.config.BeanPostProcessor;
import org.springframework.beans.factory.config.ConfigurableListableBeanFactory;
import org.springframework.boot.autoconfigure.condition.ConditionalOnClass;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Configuration;

/** LangChain4j's chat models, each in a domain. */
@Configuration(proxyBeanMethods = false)
@ConditionalOnClass(name = "dev.langchain4j.model.chat.ChatModel")
class LangChain4jModels {

  @Bean
  static BeanPostProcessor agentResilienceLangChain4jModels(ConfigurableListableBeanFactory beans) {
    return new ModelProxies(beans, (name, isOnly) -> guard(name, isOnly, beans));
  }

  /** Several models may be several providers, and one's outage must not stop the others. */
  private static GuardedModel guard(
      String bean, boolean isOnly, ConfigurableListableBeanFactory beans) {
    boolean hasOwnDomain =
        beans.getBean(ResilienceSettings.class).domains().keySet().stream()
            .map(DomainNames::canonical)
            .anyMatch(DomainNames.canonical(bean)::equals);
    ChatSettings.Entry entry =
        new ChatSettings.Entry(
            bean, isOnly && !hasOwnDomain ? ChatSettings.CHAT_DOMAIN : bean, null);
    return ModelBeans.chain(new ChatSettings(List.of(entry), Duration.ZERO), beans).models().get(0);
  }
}
