package dev.agentresilience.springai;

import dev.agentresilience.tool.ModelTools;
import java.lang.reflect.Field;
import java.lang.reflect.Modifier;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.apache.commons.logging.Log;
import org.apache.commons.logging.LogFactory;
import org.springframework.ai.chat.model.ChatModel;
import org.springframework.ai.chat.model.ChatResponse;
import org.springframework.ai.chat.prompt.Prompt;
import org.springframework.ai.model.tool.ToolCallingChatOptions;
import org.springframework.ai.model.tool.ToolCallingManager;
import org.springframework.ai.model.tool.ToolExecutionResult;
import org.springframework.ai.tool.definition.ToolDefinition;
import org.springframework.beans.factory.config.ConfigurableListableBeanFactory;
import org.springframework.util.ReflectionUtils;
import org.springframework.util.function.SingletonSupplier;

/**
 * Shows {@link OfferedTools} the requests of a model that is injected by its class or a qualifier.
 * Its class is final, but each of Spring AI's models asks its {@code ToolCallingManager} for the
 * definitions of a request's tools.
 */
final class ModelWatch {
  private static final Log log = LogFactory.getLog(ModelWatch.class);

  private final Supplier<ModelTools> tools;
  private final Supplier<OfferedTools> offered;
  private final Set<String> unwatched = ConcurrentHashMap.newKeySet();

  ModelWatch(Supplier<ModelTools> tools) {
    this.tools = tools;
    offered = SingletonSupplier.of(() -> new OfferedTools(tools.get()));
  }

  void watch(ChatModel model, String name) {
    List<Field> fields = new ArrayList<>();
    ReflectionUtils.doWithFields(
        model.getClass(), fields::add, field -> !Modifier.isStatic(field.getModifiers()));
    // One that wraps another model passes its requests on to that.
    boolean watched =
        model instanceof GuardedChatModel
            || fields.stream().anyMatch(field -> ChatModel.class.isAssignableFrom(field.getType()));
    for (Field field : fields) {
      if (field.getType() == ToolCallingManager.class && !model.getClass().isRecord()) {
        ReflectionUtils.makeAccessible(field);
        if (ReflectionUtils.getField(field, model) instanceof ToolCallingManager own) {
          ReflectionUtils.setField(field, model, new Checking(own, offered));
          watched = true;
        }
      }
    }
    if (!watched) {
      unwatched.add(name);
    }
  }

  void warnOfUnwatched(ConfigurableListableBeanFactory beans) {
    for (String name : unwatched) {
      List<String> users =
          Stream.of(beans.getDependentBeans(name))
              .filter(
                  user ->
                      !(beans.containsBean(user)
                          && beans.isTypeMatch(user, GuardedChatModel.class)))
              .toList();
      if (!users.isEmpty() && tools.get().hasListed()) {
        log.warn(
            ("The model '%s' is injected unguarded into %s. A ChatClient made by hand on it would"
                    + " run tools without their settings under agent.resilience.tools. %s")
                .formatted(name, String.join(", ", users), OfferedTools.CONFIGURE));
      }
    }
  }

  private record Checking(ToolCallingManager target, Supplier<OfferedTools> offered)
      implements ToolCallingManager {

    @Override
    public List<ToolDefinition> resolveToolDefinitions(ToolCallingChatOptions options) {
      if (!ConversationCallback.callbacksOf(options).isEmpty()) {
        offered.get().checkInsideModel(options);
      }
      return target.resolveToolDefinitions(options);
    }

    @Override
    public ToolExecutionResult executeToolCalls(Prompt prompt, ChatResponse response) {
      return target.executeToolCalls(prompt, response);
    }
  }
}
