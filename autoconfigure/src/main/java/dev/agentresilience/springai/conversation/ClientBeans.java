package dev.agentresilience.springai.conversation;

import static java.util.Objects.requireNonNullElse;

import dev.agentresilience.tool.listed.ModelTools;
import java.lang.reflect.Field;
import java.lang.reflect.Modifier;
import java.util.function.Supplier;
import org.springframework.ai.chat.client.ChatClient;
import org.springframework.ai.chat.client.DefaultChatClient;
import org.springframework.ai.chat.client.DefaultChatClient.DefaultChatClientRequestSpec;
import org.springframework.ai.chat.client.DefaultChatClientBuilder;
import org.springframework.aop.framework.AopProxyUtils;
import org.springframework.beans.factory.config.BeanPostProcessor;
import org.springframework.util.ReflectionUtils;

/**
 * Gives a client or a builder that is made by hand what the injected builder has, if it is a bean.
 * The same goes for a client in a bean's field, where a constructor usually puts it.
 */
public final class ClientBeans implements BeanPostProcessor {
  private final Supplier<ModelTools> tools;

  public ClientBeans(Supplier<ModelTools> tools) {
    this.tools = tools;
  }

  @Override
  public Object postProcessBeforeInitialization(Object bean, String name) {
    if (bean instanceof DefaultChatClientBuilder builder && lacksAdvisor(builder.build())) {
      ConversationAdvisor.customizer(tools.get()).customize(builder);
    } else if (bean instanceof DefaultChatClient client) {
      return withAdvisor(client);
    }
    return bean;
  }

  /** After initialization, so that a client from {@code @PostConstruct} is seen too. */
  @Override
  public Object postProcessAfterInitialization(Object bean, String name) {
    Object target = requireNonNullElse(AopProxyUtils.getSingletonTarget(bean), bean);
    ReflectionUtils.doWithFields(
        target.getClass(),
        field -> {
          ReflectionUtils.makeAccessible(field);
          if (field.get(target) instanceof DefaultChatClient client) {
            field.set(target, withAdvisor(client));
          }
        },
        ClientBeans::isReplaceableClient);
    return bean;
  }

  private static boolean isReplaceableClient(Field field) {
    return field.getType() == ChatClient.class
        && !Modifier.isStatic(field.getModifiers())
        && !field.getDeclaringClass().isRecord()
        && !field.getDeclaringClass().isHidden();
  }

  private ChatClient withAdvisor(DefaultChatClient client) {
    if (!lacksAdvisor(client)) {
      return client;
    }
    // Spring AI copies the parameters only together with advisors.
    ChatClient.Builder builder =
        client.mutate().defaultAdvisors(all -> all.params(defaultsOf(client).getAdvisorParams()));
    ConversationAdvisor.customizer(tools.get()).customize(builder);
    return builder.build();
  }

  private static boolean lacksAdvisor(ChatClient client) {
    return defaultsOf(client).getAdvisors().stream()
        .noneMatch(ConversationAdvisor.class::isInstance);
  }

  private static DefaultChatClientRequestSpec defaultsOf(ChatClient client) {
    return (DefaultChatClientRequestSpec) client.prompt();
  }
}
