package dev.agentresilience.springai.conversation;

import dev.agentresilience.tool.listed.ModelTools;
import java.util.function.Supplier;
import org.springframework.ai.chat.client.ChatClient;
import org.springframework.ai.chat.client.DefaultChatClient;
import org.springframework.ai.chat.client.DefaultChatClient.DefaultChatClientRequestSpec;
import org.springframework.ai.chat.client.DefaultChatClientBuilder;
import org.springframework.beans.factory.config.BeanPostProcessor;

/** Gives a client or a builder that is made by hand and is a bean what the injected builder has. */
public final class ClientBeans implements BeanPostProcessor {
  private final Supplier<ModelTools> tools;

  public ClientBeans(Supplier<ModelTools> tools) {
    this.tools = tools;
  }

  @Override
  public Object postProcessBeforeInitialization(Object bean, String name) {
    if (bean instanceof DefaultChatClientBuilder builder && lacksAdvisor(builder.build())) {
      ConversationAdvisor.customizer(tools.get()).customize(builder);
    } else if (bean instanceof DefaultChatClient client && lacksAdvisor(client)) {
      // Spring AI copies the parameters only together with advisors.
      ChatClient.Builder builder =
          client.mutate().defaultAdvisors(all -> all.params(defaultsOf(client).getAdvisorParams()));
      ConversationAdvisor.customizer(tools.get()).customize(builder);
      return builder.build();
    }
    return bean;
  }

  private static boolean lacksAdvisor(ChatClient client) {
    return defaultsOf(client).getAdvisors().stream()
        .noneMatch(ConversationAdvisor.class::isInstance);
  }

  private static DefaultChatClientRequestSpec defaultsOf(ChatClient client) {
    return (DefaultChatClientRequestSpec) client.prompt();
  }
}
