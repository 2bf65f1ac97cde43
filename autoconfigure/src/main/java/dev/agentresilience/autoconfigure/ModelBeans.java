package dev.agentresilience.autoconfigure;

import dev.agentresilience.call.Engine;
import dev.agentresilience.failure.FailureRules;
import dev.agentresilience.model.ChatSettings;
import dev.agentresilience.model.ChatSettings.Entry;
import dev.agentresilience.model.GuardedModel;
import dev.agentresilience.model.ModelChain;
import dev.agentresilience.springai.GuardedChatModel;
import dev.agentresilience.springai.GuardedEmbeddingModel;
import dev.agentresilience.tool.Mistake;
import dev.agentresilience.tool.MistakesException;
import dev.agentresilience.tool.ToolCatalog;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.apache.commons.logging.Log;
import org.apache.commons.logging.LogFactory;
import org.springframework.aop.scope.ScopedProxyUtils;
import org.springframework.beans.factory.config.BeanDefinition;
import org.springframework.beans.factory.config.ConfigurableListableBeanFactory;
import org.springframework.beans.factory.support.AbstractBeanDefinition;
import org.springframework.beans.factory.support.BeanDefinitionRegistry;
import org.springframework.beans.factory.support.BeanDefinitionRegistryPostProcessor;
import org.springframework.beans.factory.support.RootBeanDefinition;
import org.springframework.core.env.Environment;
import org.springframework.util.ClassUtils;

/**
 * Puts a guarded, primary bean in front of Spring AI's models. Their classes are final, so they
 * cannot be proxied, and they stay as they are for whoever injects one by its class.
 */
final class ModelBeans implements BeanDefinitionRegistryPostProcessor {
  private static final Log log = LogFactory.getLog(ModelBeans.class);
  private static final String CHAT_MODEL = "org.springframework.ai.chat.model.ChatModel";
  private static final String EMBEDDING_MODEL = "org.springframework.ai.embedding.EmbeddingModel";
  private static final String LIST = SettingSources.PREFIX + ".chat.models";

  private final Environment environment;

  ModelBeans(Environment environment) {
    this.environment = environment;
  }

  @Override
  public void postProcessBeanDefinitionRegistry(BeanDefinitionRegistry registry) {
    ConfigurableListableBeanFactory beans = (ConfigurableListableBeanFactory) registry;
    guardChat(beans, namesOf(CHAT_MODEL, beans));
    guardEmbedding(beans, namesOf(EMBEDDING_MODEL, beans));
  }

  private void guardChat(ConfigurableListableBeanFactory beans, List<String> candidates) {
    if (candidates.isEmpty()
        && new SettingSources(environment)
            .listed().stream().allMatch(set -> set.below("chat") == null)) {
      return;
    }
    ResilienceSettings settings = ResilienceSettings.read(environment);
    List<Entry> listed = settings.chat().models();
    check(listed, candidates, beans, settings);
    List<String> injected = injectable(candidates, beans);
    if (listed.isEmpty() && injected.size() != 1) {
      if (injected.size() > 1) {
        log.warn(
            "No chat model is guarded, because there are several: %s. List them in %s."
                .formatted(String.join(", ", injected), LIST));
      }
      return;
    }
    List<Entry> entries =
        listed.isEmpty()
            ? List.of(new Entry(injected.get(0), ChatSettings.CHAT_DOMAIN, null))
            : listed;
    ChatSettings chat = new ChatSettings(entries, settings.chat().maxWait());
    standInFor(injected, beans);
    register(
        beans,
        "agentResilienceChatModel",
        GuardedChatModel.class,
        () -> new GuardedChatModel(chain(chat, beans), beans));
  }

  private static void guardEmbedding(
      ConfigurableListableBeanFactory beans, List<String> candidates) {
    List<String> injected = injectable(candidates, beans);
    if (injected.size() > 1) {
      log.warn(
          "No embedding model is guarded, because there are several: %s. Call each through AgentResilience.call."
              .formatted(String.join(", ", injected)));
    } else if (injected.size() == 1) {
      Entry entry = new Entry(injected.get(0), ChatSettings.EMBEDDING_DOMAIN, null);
      ChatSettings alone = new ChatSettings(List.of(entry), Duration.ZERO);
      standInFor(injected, beans);
      register(
          beans,
          "agentResilienceEmbeddingModel",
          GuardedEmbeddingModel.class,
          () -> new GuardedEmbeddingModel(chain(alone, beans).models().get(0), beans));
    }
  }

  /** Makes a chain, and shows it to the envelope. */
  static ModelChain chain(ChatSettings chat, ConfigurableListableBeanFactory beans) {
    // The catalog first, since it takes the domains that exist for the configured ones.
    ToolCatalog catalog = beans.getBean(ToolCatalog.class);
    Engine engine = beans.getBean(Engine.class);
    ResilienceSettings settings = beans.getBean(ResilienceSettings.class);
    chat.models().forEach(entry -> engine.define(entry.domain(), settings.modelDefaults()));
    ModelChain chain = new ModelChain(engine, beans.getBean(FailureRules.class), chat);
    catalog.addChain(chain.models().stream().map(GuardedModel::spec).toList());
    return chain;
  }

  /** Fails now, since a bean that injects the model would fail first, and name no cause. */
  private static void check(
      List<Entry> listed,
      List<String> candidates,
      ConfigurableListableBeanFactory beans,
      ResilienceSettings settings) {
    List<Mistake> mistakes = new ArrayList<>();
    List<String> named = new ArrayList<>();
    for (Entry entry : listed) {
      List<String> names =
          Stream.concat(Stream.of(entry.bean()), Stream.of(beans.getAliases(entry.bean())))
              .toList();
      named.addAll(names);
      if (names.stream().noneMatch(candidates::contains)) {
        mistakes.add(
            new Mistake(
                LIST,
                Section.quote(entry.bean()) + " is not the name of a Spring AI ChatModel bean.",
                candidates.isEmpty()
                    ? "Add the starter of a model, or remove the list."
                    : "Use one of: " + String.join(", ", candidates) + "."));
      }
    }
    for (String name : candidates) {
      if (!listed.isEmpty() && !named.contains(name) && isPrimary(name, beans)) {
        mistakes.add(
            new Mistake(
                LIST,
                "The bean '" + name + "' is primary, so it would be injected in place of the list.",
                "Add it to the list, or remove its @Primary."));
      }
    }
    if (!mistakes.isEmpty()) {
      mistakes.addAll(0, settings.mistakes());
      throw new MistakesException(mistakes.stream().distinct().toList());
    }
  }

  /** Two beans cannot be primary. The application's still wins where its class is injected. */
  private static void standInFor(List<String> names, ConfigurableListableBeanFactory beans) {
    if (names.stream().anyMatch(name -> isPrimary(name, beans))) {
      for (String name : names) {
        if (beans.containsBeanDefinition(name)) {
          BeanDefinition definition = beans.getBeanDefinition(name);
          definition.setFallback(!definition.isPrimary());
          definition.setPrimary(false);
        }
      }
    }
  }

  private static boolean isPrimary(String name, ConfigurableListableBeanFactory beans) {
    return beans.containsBeanDefinition(name) && beans.getBeanDefinition(name).isPrimary();
  }

  private static List<String> injectable(
      List<String> names, ConfigurableListableBeanFactory beans) {
    return names.stream()
        .filter(
            name ->
                !beans.containsBeanDefinition(name)
                    || !(beans.getBeanDefinition(name) instanceof AbstractBeanDefinition definition)
                    || (definition.isAutowireCandidate() && definition.isDefaultCandidate()))
        .toList();
  }

  private static List<String> namesOf(String type, ConfigurableListableBeanFactory beans) {
    ClassLoader loader = beans.getBeanClassLoader();
    return ClassUtils.isPresent(type, loader)
        ? Stream.of(
                beans.getBeanNamesForType(ClassUtils.resolveClassName(type, loader), true, false))
            .filter(name -> !ScopedProxyUtils.isScopedTarget(name))
            .toList()
        : List.of();
  }

  private static <T> void register(
      ConfigurableListableBeanFactory beans, String name, Class<T> type, Supplier<T> bean) {
    RootBeanDefinition definition = new RootBeanDefinition(type, bean);
    definition.setPrimary(true);
    // Also in a lazy application, whose envelope would otherwise lack the models.
    definition.setLazyInit(false);
    ((BeanDefinitionRegistry) beans).registerBeanDefinition(name, definition);
  }
}
