package dev.agentresilience.autoconfigure;

import dev.agentresilience.approval.ApprovalService;
import dev.agentresilience.engine.Engine;
import dev.agentresilience.failure.ExceptionReader;
import dev.agentresilience.failure.FailureRules;
import dev.agentresilience.failure.ResponseReader;
import dev.agentresilience.langchain4j.ServiceCalls;
import dev.agentresilience.settings.ResilienceSettings;
import dev.agentresilience.springai.conversation.CallbackBeans;
import dev.agentresilience.springai.conversation.ClientBeans;
import dev.agentresilience.springai.conversation.ConversationAdvisor;
import dev.agentresilience.springai.conversation.ToolCallingHook;
import dev.agentresilience.springai.mcp.McpExceptionReader;
import dev.agentresilience.springai.mcp.McpResultReader;
import dev.agentresilience.springai.mcp.McpServerHook;
import dev.agentresilience.tool.ToolCatalog;
import dev.agentresilience.tool.listed.ModelTools;
import dev.agentresilience.tool.listed.ToolEdits;
import org.springframework.ai.chat.client.ChatClientBuilderCustomizer;
import org.springframework.beans.factory.ObjectProvider;
import org.springframework.beans.factory.config.BeanPostProcessor;
import org.springframework.beans.factory.config.ConfigurableListableBeanFactory;
import org.springframework.boot.autoconfigure.condition.ConditionalOnClass;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Configuration;
import org.springframework.context.annotation.Lazy;

/** Tools as models call them, for each AI library that is present. */
@Configuration(proxyBeanMethods = false)
class ModelToolsConfiguration {

  @Bean
  ModelTools agentResilienceModelTools(
      Engine engine,
      ToolCatalog catalog,
      FailureRules rules,
      ResilienceSettings settings,
      ApprovalService approvals,
      ConfigurableListableBeanFactory beans) {
    ModelTools tools = new ModelTools(engine, catalog, rules, settings.tools(), beans);
    approvals.editWith(new ToolEdits(tools, catalog));
    return tools;
  }

  @Bean
  @ConditionalOnClass(name = "org.springframework.ai.tool.ToolCallback")
  static BeanPostProcessor agentResilienceToolCallingHook(
      ConfigurableListableBeanFactory beans, ObjectProvider<ModelTools> tools) {
    return new ToolCallingHook(beans, tools::getObject);
  }

  @Bean
  @ConditionalOnClass(name = "org.springframework.ai.tool.ToolCallback")
  static BeanPostProcessor agentResilienceCallbackBeans(
      ConfigurableListableBeanFactory beans, ObjectProvider<ModelTools> tools) {
    return new CallbackBeans(beans, tools::getObject);
  }

  @Bean
  @ConditionalOnClass(name = "io.modelcontextprotocol.server.McpServerFeatures")
  static BeanPostProcessor agentResilienceMcpServerHook(
      ConfigurableListableBeanFactory beans, ObjectProvider<ModelTools> tools) {
    return new McpServerHook(beans, tools::getObject);
  }

  @Bean
  @ConditionalOnClass(name = "io.modelcontextprotocol.spec.McpSchema")
  ResponseReader agentResilienceMcpResultReader() {
    return new McpResultReader();
  }

  @Bean
  @ConditionalOnClass(
      name =
          "io.modelcontextprotocol.client.transport.McpHttpClientTransportAuthorizationException")
  ExceptionReader agentResilienceMcpExceptionReader() {
    return new McpExceptionReader();
  }

  /** No bean asks for it, so lazy initialization would leave it out. */
  @Bean
  @Lazy(false)
  @ConditionalOnClass(
      name = {
        "dev.langchain4j.service.tool.ToolErrorContext",
        "dev.langchain4j.internal.CurrentInvocation"
      })
  AutoCloseable agentResilienceServiceCalls(ModelTools tools) {
    return ServiceCalls.install(tools);
  }

  @Configuration(proxyBeanMethods = false)
  @ConditionalOnClass(
      value = ChatClientBuilderCustomizer.class,
      name = "reactor.core.publisher.Flux")
  static class ChatClients {
    @Bean
    static BeanPostProcessor agentResilienceClientBeans(ObjectProvider<ModelTools> tools) {
      return new ClientBeans(tools::getObject);
    }

    @Bean
    ChatClientBuilderCustomizer agentResilienceChatClientCustomizer(ModelTools tools) {
      return ConversationAdvisor.customizer(tools);
    }
  }
}
