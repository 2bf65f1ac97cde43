package dev.agentresilience.springai;

import dev.agentresilience.call.Conversation;
import dev.agentresilience.tool.ModelTools;
import java.util.List;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import org.springframework.ai.chat.model.ChatModel;
import org.springframework.ai.chat.model.ChatResponse;
import org.springframework.ai.chat.prompt.Prompt;
import org.springframework.ai.model.tool.ToolCallingChatOptions;
import org.springframework.ai.model.tool.ToolCallingManager;
import org.springframework.ai.model.tool.ToolExecutionResult;
import org.springframework.ai.tool.ToolCallback;
import org.springframework.ai.tool.definition.ToolDefinition;
import org.springframework.ai.tool.resolution.ToolCallbackResolver;
import org.springframework.beans.factory.SmartInitializingSingleton;
import org.springframework.beans.factory.config.BeanPostProcessor;
import org.springframework.beans.factory.config.ConfigurableListableBeanFactory;

/**
 * Reaches the tools that {@link ConversationAdvisor} does not see: those of an application's own
 * tool loop, those that a later advisor adds, and those resolved by name. It also sets the {@link
 * ModelWatch} on each model.
 */
public final class ToolCallingHook implements BeanPostProcessor, SmartInitializingSingleton {
  private final ConfigurableListableBeanFactory beans;
  private final Supplier<ModelTools> tools;
  private final ModelWatch models;

  public ToolCallingHook(ConfigurableListableBeanFactory beans, Supplier<ModelTools> tools) {
    this.beans = beans;
    this.tools = tools;
    models = new ModelWatch(tools);
  }

  @Override
  public Object postProcessBeforeInitialization(Object bean, String name) {
    if (bean instanceof ChatModel model) {
      models.watch(model, name);
    }
    return bean;
  }

  @Override
  public void afterSingletonsInstantiated() {
    models.warnOfUnwatched(beans);
  }

  @Override
  public Object postProcessAfterInitialization(Object bean, String name) {
    if (bean instanceof ToolCallingManager manager
        && isDeclaredAs(name, ToolCallingManager.class)) {
      return new Manager(manager, tools);
    }
    return bean instanceof ToolCallbackResolver resolver
            && isDeclaredAs(name, ToolCallbackResolver.class)
        ? new Resolver(resolver, tools)
        : bean;
  }

  /** A bean that is declared as its class may be injected as that, so it cannot be replaced. */
  private boolean isDeclaredAs(String name, Class<?> type) {
    return DeclaredTypes.of(name, beans).toClass() == type;
  }

  private record Manager(ToolCallingManager target, Supplier<ModelTools> tools)
      implements ToolCallingManager {

    @Override
    public List<ToolDefinition> resolveToolDefinitions(ToolCallingChatOptions options) {
      return target.resolveToolDefinitions(options);
    }

    @Override
    public ToolExecutionResult executeToolCalls(Prompt prompt, ChatResponse response) {
      Conversation conversation =
          ConversationCallback.conversationHere(ConversationCallback.sourceIn(prompt), tools.get());
      Prompt wrapped = ConversationCallback.wrapAll(prompt, conversation, tools.get());
      return conversation.resume(() -> target.executeToolCalls(wrapped, response));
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
