package dev.agentresilience.test.script;

import static java.util.Objects.requireNonNull;

import dev.agentresilience.model.Guarded;
import dev.agentresilience.model.WrappedModels;
import dev.agentresilience.settings.ResilienceSettings;
import java.util.Comparator;
import java.util.HashMap;
import java.util.Map;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.springframework.beans.factory.config.ConfigurableListableBeanFactory;
import org.springframework.beans.factory.config.InstantiationAwareBeanPostProcessor;
import org.springframework.beans.factory.support.BeanDefinitionRegistry;
import org.springframework.beans.factory.support.RootBeanDefinition;
import org.springframework.core.env.Environment;
import org.springframework.util.ClassUtils;

/**
 * Puts a {@link StandIn} in the place of each model bean before that is made. The definition stays,
 * so its name, qualifiers and place in a chain hold, and the guard wraps the stand-in.
 */
public final class ModelReplacer implements InstantiationAwareBeanPostProcessor {

  static final String SPRING_AI = "org.springframework.ai.chat.model.ChatModel";
  static final String LANGCHAIN4J = "dev.langchain4j.model.chat.ChatModel";

  /** Also models of images, speech and moderation, which no script answers. */
  private static final Pattern MODEL_API =
      Pattern.compile(
          "org\\.springframework\\.ai\\.model\\.(Streaming)?Model|dev\\.langchain4j\\.model\\..*Model");

  private final ConfigurableListableBeanFactory beans;
  private final Environment environment;
  private final Script script;

  private ModelReplacer(
      ConfigurableListableBeanFactory beans, Environment environment, Script script) {
    this.beans = beans;
    this.environment = environment;
    this.script = script;
  }

  /** Has the script answer for all models of an application that has not started yet. */
  public static void install(
      ConfigurableListableBeanFactory beans, Environment environment, Script script) {
    BeanDefinitionRegistry registry = (BeanDefinitionRegistry) beans;
    RootBeanDefinition definition =
        new RootBeanDefinition(ModelDefinitions.class, () -> new ModelDefinitions(beans));
    definition.setRole(RootBeanDefinition.ROLE_INFRASTRUCTURE);
    registry.registerBeanDefinition(ModelDefinitions.class.getName(), definition);
    // At once, since a condition or a post-processor of the application may ask for a model.
    beans.addBeanPostProcessor(new ModelReplacer(beans, environment, script));
    beans.registerSingleton(ProviderException.class.getName(), new ProviderException.Reader());
  }

  @Override
  public @Nullable Object postProcessBeforeInstantiation(Class<?> type, String name) {
    return isModel(type) ? standIn(name, type) : null;
  }

  /** The product of a {@code FactoryBean}, or of a method that declares a wider type. */
  @Override
  public Object postProcessAfterInitialization(Object bean, String name) {
    return bean instanceof StandIn.Marker
            || WrappedModels.isGuarded(bean)
            || !isModel(bean.getClass())
        ? bean
        : standIn(name, ClassUtils.getUserClass(bean));
  }

  private Object standIn(String name, Class<?> type) {
    String model = modelName();
    return new StandIn(name, model, type, players(model)).create(beans.getBeanClassLoader());
  }

  private Map<Class<?>, Object> players(String model) {
    Map<Class<?>, Object> players = new HashMap<>();
    if (ClassUtils.isPresent(SPRING_AI, beans.getBeanClassLoader())) {
      players.putAll(SpringAiPlayers.of(script, model));
    }
    if (ClassUtils.isPresent(LANGCHAIN4J, beans.getBeanClassLoader())) {
      players.putAll(LangChain4jPlayers.of(script, model));
    }
    return players;
  }

  /**
   * Under a limit on money a model with no price is refused, so it takes the dearest one's name.
   */
  private String modelName() {
    return ResilienceSettings.read(environment).prices().entrySet().stream()
        .filter(entry -> entry.getValue().output() != null)
        .max(Comparator.comparing(entry -> requireNonNull(entry.getValue().output())))
        .map(Map.Entry::getKey)
        .orElse("scripted");
  }

  static boolean isModel(Class<?> type) {
    return !Guarded.class.isAssignableFrom(type) && extendsModelApi(type);
  }

  private static boolean extendsModelApi(@Nullable Class<?> type) {
    return type != null
        && ((type.isInterface() && MODEL_API.matcher(type.getName()).matches())
            || extendsModelApi(type.getSuperclass())
            || Stream.of(type.getInterfaces()).anyMatch(ModelReplacer::extendsModelApi));
  }
}
