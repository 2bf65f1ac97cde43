package dev.agentresilience.autoconfigure;

import dev.agentresilience.failure.ExceptionReader;
import dev.agentresilience.langchain4j.LangChain4jModels;
import dev.agentresilience.model.ModelType;
import dev.agentresilience.model.ProviderErrorException;
import dev.agentresilience.springai.model.SpringAiModels;
import dev.agentresilience.springai.provider.AiExceptionReader;
import dev.agentresilience.springai.provider.AnthropicWiring;
import dev.agentresilience.springai.provider.OpenAiWiring;
import dev.agentresilience.springai.provider.RetryTemplateDisabler;
import java.util.ArrayList;
import java.util.List;
import org.springframework.beans.factory.config.BeanDefinition;
import org.springframework.beans.factory.config.ConfigurableListableBeanFactory;
import org.springframework.boot.autoconfigure.condition.ConditionalOnClass;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Configuration;
import org.springframework.context.annotation.Role;
import org.springframework.core.env.Environment;
import org.springframework.util.ClassUtils;

/** The chat and embedding models of Spring AI and LangChain4j, and the retries inside them. */
@Configuration(proxyBeanMethods = false)
class ModelConfiguration {

  @Bean
  static ModelBeans agentResilienceModelBeans(Environment environment) {
    return new ModelBeans(environment);
  }

  @Bean
  @Role(BeanDefinition.ROLE_INFRASTRUCTURE)
  static ModelGuards agentResilienceModelGuards(
      ConfigurableListableBeanFactory beans, Environment environment) {
    return new ModelGuards(beans, environment);
  }

  @Bean
  static ExceptionReader agentResilienceProviderErrorReader() {
    return new ProviderErrorException.Reader();
  }

  @Bean
  static ModelProxies agentResilienceModelProxies(
      ConfigurableListableBeanFactory beans, ModelGuards guards) {
    ClassLoader loader = beans.getBeanClassLoader();
    List<ModelType> types = new ArrayList<>();
    if (ClassUtils.isPresent(ModelBeans.CHAT_MODEL, loader)) {
      types.addAll(SpringAiModels.types(beans));
    }
    if (ClassUtils.isPresent("dev.langchain4j.model.chat.ChatModel", loader)) {
      types.addAll(LangChain4jModels.types());
    }
    ModelProxies proxies = new ModelProxies(beans, types, guards);
    proxies.guardRegisteredSingletons();
    return proxies;
  }

  @Configuration(proxyBeanMethods = false)
  @ConditionalOnClass(name = "org.springframework.ai.anthropic.AnthropicChatModel")
  static class Anthropic {
    @Bean
    AnthropicWiring agentResilienceAnthropicWiring() {
      return new AnthropicWiring();
    }
  }

  @Configuration(proxyBeanMethods = false)
  @ConditionalOnClass(name = "org.springframework.ai.openai.OpenAiChatModel")
  static class OpenAi {
    @Bean
    OpenAiWiring agentResilienceOpenAiWiring() {
      return new OpenAiWiring();
    }
  }

  @Configuration(proxyBeanMethods = false)
  @ConditionalOnClass(name = "org.springframework.ai.retry.TransientAiException")
  static class RestClientModels {
    @Bean
    ExceptionReader agentResilienceAiExceptionReader() {
      return new AiExceptionReader();
    }

    @Bean
    static RetryTemplateDisabler agentResilienceRetryTemplateDisabler() {
      return new RetryTemplateDisabler();
    }
  }
}
