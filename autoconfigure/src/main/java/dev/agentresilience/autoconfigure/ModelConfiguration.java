package dev.agentresilience.autoconfigure;

import dev.agentresilience.failure.ExceptionReader;
import dev.agentresilience.springai.AiExceptionReader;
import dev.agentresilience.springai.AnthropicWiring;
import dev.agentresilience.springai.OpenAiWiring;
import dev.agentresilience.springai.RetryTemplateSwitch;
import org.springframework.boot.autoconfigure.condition.ConditionalOnClass;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Configuration;
import org.springframework.core.env.Environment;

/** Spring AI's chat and embedding models, and the retries inside them. */
@Configuration(proxyBeanMethods = false)
class ModelConfiguration {

  @Bean
  static ModelBeans agentResilienceModelBeans(Environment environment) {
    return new ModelBeans(environment);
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
    static RetryTemplateSwitch agentResilienceRetryTemplateSwitch() {
      return new RetryTemplateSwitch();
    }
  }
}
