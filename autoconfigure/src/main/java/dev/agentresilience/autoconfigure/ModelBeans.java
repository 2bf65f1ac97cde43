package dev.agentresilience.autoconfigure;

import dev.agentresilience.langchain4j.ChainedModels;
import dev.agentresilience.model.ChatSettings.Entry;
import dev.agentresilience.model.Guarded;
import dev.agentresilience.model.ModelChain;
import dev.agentresilience.model.ModelType;
import dev.agentresilience.settings.BadValue;
import dev.agentresilience.settings.ResilienceSettings;
import dev.agentresilience.springai.model.GuardedChatModel;
import dev.agentresilience.tool.Mistake;
import dev.agentresilience.tool.MistakesException;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Function;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.springframework.ai.chat.model.ChatModel;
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
 * Puts the chain of {@code chat.models} in front of the models, as the primary bean of each
 * interface that it lists.
 */
record ModelBeans(Environment environment) implements BeanDefinitionRegistryPostProcessor {
  static final String CHAT_MODEL = "org.springframework.ai.chat.model.ChatModel";
  private static final String EMBEDDING_MODEL = "org.springframework.ai.embedding.EmbeddingModel";
  private static final String LANGCHAIN4J_BLOCKING = "dev.langchain4j.model.chat.ChatModel";
  private static final String LANGCHAIN4J_STREAMING =
      "dev.langchain4j.model.chat.StreamingChatModel";
  private static final String LIST = ResilienceSettings.PREFIX + ".chat.models";

  @Override
  public void postProcessBeanDefinitionRegistry(BeanDefinitionRegistry registry) {
    ConfigurableListableBeanFactory beans = (ConfigurableListableBeanFactory) registry;
    List<String> chatModels = namesOf(CHAT_MODEL, beans);
    chatModels.forEach(name -> makeEager(name, beans));
    namesOf(EMBEDDING_MODEL, beans).forEach(name -> makeEager(name, beans));
    if (!ResilienceSettings.hasKeysUnder(environment, "chat")) {
      return;
    }
    ResilienceSettings settings = ResilienceSettings.read(environment);
    List<Entry> listed = settings.chat().models();
    if (listed.isEmpty()) {
      return;
    }
    List<Chain> chains =
        List.of(
            new Chain("agentResilienceChatModel", chatModels, () -> WithSpringAi.chain(beans)),
            new Chain(
                "agentResilienceLangChain4jChatModel",
                namesOf(LANGCHAIN4J_BLOCKING, beans),
                () -> WithLangChain4j.blocking(beans)),
            new Chain(
                "agentResilienceLangChain4jStreamingChatModel",
                namesOf(LANGCHAIN4J_STREAMING, beans),
                () -> WithLangChain4j.streaming(beans)));
    check(listed, chains, beans, settings);
    for (Chain chain : chains) {
      List<Entry> own = chain.entriesIn(listed, beans);
      if (!own.isEmpty()) {
        takeOverAsPrimary(chain.candidates(), beans);
        RootBeanDefinition definition = chain.factory().get().definitionFor(own, beans);
        definition.setPrimary(true);
        definition.setLazyInit(false);
        registry.registerBeanDefinition(chain.bean(), definition);
      }
    }
  }

  /**
   * The chain of one interface for models.
   *
   * @param candidates the names of all beans of that interface
   */
  private record Chain(String bean, List<String> candidates, Supplier<Factory<?>> factory) {
    List<Entry> entriesIn(List<Entry> listed, ConfigurableListableBeanFactory beans) {
      return listed.stream()
          .filter(entry -> namesOf(entry, beans).anyMatch(candidates::contains))
          .toList();
    }
  }

  private record Factory<T>(Class<T> type, Function<ModelChain, T> create) {
    RootBeanDefinition definitionFor(List<Entry> entries, ConfigurableListableBeanFactory beans) {
      return new RootBeanDefinition(
          type, () -> create.apply(beans.getBean(ModelGuards.class).listed(entries)));
    }
  }

  /** In a lazy application the envelope would otherwise lack the models. */
  private static void makeEager(String name, ConfigurableListableBeanFactory beans) {
    if (beans.containsBeanDefinition(name)
        && beans.getBeanDefinition(name) instanceof AbstractBeanDefinition definition
        && definition.getLazyInit() == null) {
      definition.setLazyInit(false);
    }
  }

  /** Fails now, since a bean that injects the model would fail first, and name no cause. */
  private static void check(
      List<Entry> listed,
      List<Chain> chains,
      ConfigurableListableBeanFactory beans,
      ResilienceSettings settings) {
    List<Mistake> mistakes = new ArrayList<>();
    List<String> candidates =
        chains.stream().flatMap(chain -> chain.candidates().stream()).toList();
    List<String> named = listed.stream().flatMap(entry -> namesOf(entry, beans)).toList();
    for (Entry entry : listed) {
      if (namesOf(entry, beans).noneMatch(candidates::contains)) {
        mistakes.add(
            new Mistake(
                LIST,
                BadValue.quote(entry.bean()) + " is not the name of a chat model's bean.",
                candidates.isEmpty()
                    ? "Add the starter of a model, or remove the list."
                    : "Use one of: " + String.join(", ", candidates) + "."));
      }
    }
    List<String> replaced =
        chains.stream()
            .filter(chain -> !chain.entriesIn(listed, beans).isEmpty())
            .flatMap(chain -> chain.candidates().stream())
            .toList();
    for (String name : replaced) {
      if (!named.contains(name) && isPrimary(name, beans)) {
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
  private static void takeOverAsPrimary(List<String> names, ConfigurableListableBeanFactory beans) {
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

  static boolean isOfSpringAi(ModelType type) {
    return List.of(CHAT_MODEL, EMBEDDING_MODEL).contains(type.api().getName());
  }

  private static Stream<String> namesOf(Entry entry, ConfigurableListableBeanFactory beans) {
    return Stream.concat(Stream.of(entry.bean()), Stream.of(beans.getAliases(entry.bean())));
  }

  private static List<String> namesOf(String type, ConfigurableListableBeanFactory beans) {
    ClassLoader loader = beans.getBeanClassLoader();
    return ClassUtils.isPresent(type, loader)
        ? namesOf(ClassUtils.resolveClassName(type, loader), beans)
        : List.of();
  }

  static List<String> namesOf(Class<?> type, ConfigurableListableBeanFactory beans) {
    return Stream.of(beans.getBeanNamesForType(type, true, false))
        .filter(name -> !ScopedProxyUtils.isScopedTarget(name))
        .toList();
  }

  /** Loaded only where Spring AI is present. */
  private static final class WithSpringAi {
    static Factory<?> chain(ConfigurableListableBeanFactory beans) {
      return new Factory<>(
          GuardedChatModel.class,
          chain ->
              new GuardedChatModel(
                  chain, beans, name -> Guarded.unwrap(beans.getBean(name, ChatModel.class))));
    }
  }

  /** Loaded only where LangChain4j is present. */
  private static final class WithLangChain4j {
    static Factory<?> blocking(ConfigurableListableBeanFactory beans) {
      return new Factory<>(
          ChainedModels.Blocking.class, chain -> new ChainedModels.Blocking(chain, beans));
    }

    static Factory<?> streaming(ConfigurableListableBeanFactory beans) {
      return new Factory<>(
          ChainedModels.Streaming.class, chain -> new ChainedModels.Streaming(chain, beans));
    }
  }
}
