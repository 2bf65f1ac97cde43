package dev.agentresilience.springai.conversation;

import dev.agentresilience.agent.Conversation;
import dev.agentresilience.tool.listed.ModelTools;
import java.lang.reflect.Method;
import java.util.function.Supplier;
import org.aopalliance.intercept.MethodInterceptor;
import org.aopalliance.intercept.MethodInvocation;
import org.jspecify.annotations.Nullable;
import org.springframework.ai.chat.client.ChatClient;
import org.springframework.ai.chat.client.DefaultChatClientBuilder;
import org.springframework.ai.chat.client.advisor.ToolCallingAdvisor;
import org.springframework.ai.chat.model.ChatResponse;
import org.springframework.ai.chat.prompt.Prompt;
import org.springframework.ai.model.tool.DefaultToolCallingManager;
import org.springframework.ai.model.tool.ToolCallLimitExceededException;
import org.springframework.ai.model.tool.ToolCallingManager;
import org.springframework.ai.tool.ToolCallback;
import org.springframework.ai.tool.resolution.ToolCallbackResolver;
import org.springframework.aop.framework.ProxyFactory;
import org.springframework.beans.DirectFieldAccessor;
import org.springframework.beans.factory.config.BeanPostProcessor;
import org.springframework.beans.factory.config.ConfigurableListableBeanFactory;
import org.springframework.util.ReflectionUtils;

/**
 * Reaches the tools that {@link ConversationAdvisor} does not see: those of an application's own
 * tool loop, those that a later advisor adds, and those resolved by name.
 */
public final class ToolCallingHook implements BeanPostProcessor {
  private final ConfigurableListableBeanFactory beans;
  private final Supplier<ModelTools> tools;

  public ToolCallingHook(ConfigurableListableBeanFactory beans, Supplier<ModelTools> tools) {
    this.beans = beans;
    this.tools = tools;
  }

  @Override
  public Object postProcessAfterInitialization(Object bean, String name) {
    if (bean instanceof ToolCallingManager manager
        && isDeclaredAs(name, ToolCallingManager.class)) {
      return around(manager, tools);
    }
    return bean instanceof ToolCallbackResolver resolver
            && isDeclaredAs(name, ToolCallbackResolver.class)
        ? new Resolver(resolver, tools)
        : bean;
  }

  /** A builder that is made by hand has a manager of its own, which is no bean. */
  static void addTo(ChatClient.Builder client, ModelTools tools) {
    String field = "defaultRequest.toolCallingAdvisorBuilder";
    DirectFieldAccessor fields = new DirectFieldAccessor(client);
    if (client instanceof DefaultChatClientBuilder
        && fields.getPropertyValue(field) instanceof ToolCallingAdvisor.Builder<?> loop
        && fields.getPropertyValue(field + ".toolCallingManager")
            instanceof DefaultToolCallingManager manager) {
      // A copy, because other clients may share it.
      fields.setPropertyValue(field, loop.copy().toolCallingManager(around(manager, () -> tools)));
    }
  }

  /** A proxy, because Spring AI 2.1 has one more method that runs tools. */
  private static ToolCallingManager around(ToolCallingManager manager, Supplier<ModelTools> tools) {
    return ProxyFactory.getProxy(ToolCallingManager.class, new Manager(manager, tools));
  }

  /** A bean that is declared as its class may be injected as that, so it cannot be replaced. */
  private boolean isDeclaredAs(String name, Class<?> type) {
    return BeanMethodTypes.of(name, beans).toClass() == type;
  }

  private record Manager(ToolCallingManager target, Supplier<ModelTools> tools)
      implements MethodInterceptor {

    @Override
    @SuppressWarnings("NullAway") // On JDK 17 it cannot see that Spring takes null arguments.
    public @Nullable Object invoke(MethodInvocation invocation) {
      Method method = invocation.getMethod();
      @Nullable Object[] arguments = invocation.getArguments().clone();
      if (!method.getName().equals("executeToolCalls")
          || !(arguments[0] instanceof Prompt prompt)
          || !(arguments[1] instanceof ChatResponse response)) {
        return ReflectionUtils.invokeMethod(method, target, arguments);
      }
      Conversation conversation =
          ConversationCallback.conversationHere(ConversationCallback.sourceIn(prompt), tools.get());
      conversation.watchLimits();
      ToolLoop.note(conversation, response);
      if (arguments.length > 2) {
        // Spring AI's own confirmation may deny some of the calls, and those must not ask.
        conversation.takeCallsLeft();
      }
      Prompt wrapped = ConversationCallback.wrapAll(prompt, conversation, tools.get());
      arguments[0] = UnknownTool.addTo(wrapped, response, target, conversation);
      try {
        return conversation.resume(
            () ->
                new RunningManager(conversation, target)
                    .run(() -> ReflectionUtils.invokeMethod(method, target, arguments)));
      } catch (ToolCallLimitExceededException exceeded) {
        throw ToolLoop.endAtLimit(conversation, exceeded);
      }
    }
  }

  private record Resolver(ToolCallbackResolver target, Supplier<ModelTools> tools)
      implements ToolCallbackResolver {

    @Override
    public @Nullable ToolCallback resolve(String name) {
      ToolCallback found = target.resolve(name);
      return found == null ? null : ConversationCallback.wrap(found, null, tools.get());
    }
  }
}
