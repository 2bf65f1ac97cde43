package dev.agentresilience.autoconfigure;

import dev.agentresilience.alert.Alerts;
import dev.agentresilience.call.spec.ToolSpec;
import dev.agentresilience.engine.Engine;
import dev.agentresilience.failure.FailureRules;
import dev.agentresilience.model.ChatSettings;
import dev.agentresilience.model.ChatSettings.Entry;
import dev.agentresilience.model.GuardedModel;
import dev.agentresilience.model.ModelChain;
import dev.agentresilience.model.ModelKind;
import dev.agentresilience.model.ModelType;
import dev.agentresilience.settings.ResilienceSettings;
import dev.agentresilience.store.DomainNames;
import dev.agentresilience.time.Timekeeper;
import dev.agentresilience.tool.Mistake;
import dev.agentresilience.tool.MistakesException;
import dev.agentresilience.tool.ToolCatalog;
import java.time.Duration;
import java.util.Comparator;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.springframework.beans.factory.config.ConfigurableListableBeanFactory;
import org.springframework.beans.factory.support.AbstractBeanDefinition;
import org.springframework.core.env.Environment;
import org.springframework.util.function.SingletonSupplier;

/** Chooses the domain of each model bean, and makes its guard once. */
final class ModelGuards {
  private final ConfigurableListableBeanFactory beans;
  private final Supplier<ResilienceSettings> settings;
  private final Map<Entry, ModelChain> guards = new HashMap<>();
  private final Set<Model> models = ConcurrentHashMap.newKeySet();

  private record Model(ModelKind kind, String tool, String domain) {}

  ModelGuards(ConfigurableListableBeanFactory beans, Environment environment) {
    this.beans = beans;
    // Not the bean, since a model can be made while that is.
    settings = SingletonSupplier.of(() -> ResilienceSettings.read(environment));
  }

  /**
   * Whether an attempt of this tool already guards a request of the bean. A model that is called in
   * another's attempt makes that one's request, so a second guard would count it twice and wait for
   * the permit that the first holds. But the limits that were set for another domain must hold.
   */
  boolean isGuardedBy(@Nullable ToolSpec tool, String bean, ModelType type) {
    if (tool == null || !models.contains(new Model(type.kind(), tool.name(), tool.domain()))) {
      return false;
    }
    String domain = domainOf(bean, type);
    return !isConfigured(domain)
        || DomainNames.canonical(domain).equals(DomainNames.canonical(tool.domain()));
  }

  /** The chain of these entries of {@code chat.models}. */
  ModelChain listed(List<Entry> entries) {
    requireOwnDomainsInPools(entries);
    ModelChain chain =
        chain(new ChatSettings(entries, settings.get().chat().maxWait()), ModelKind.CHAT);
    showInEnvelope(chain);
    return chain;
  }

  /** A domain holds one key's limits and health, and names the author of an answer. */
  private static void requireOwnDomainsInPools(List<Entry> entries) {
    Set<List<String>> seen = new HashSet<>();
    for (Entry entry : entries) {
      if (entry.pool() != null && !seen.add(List.of(entry.pool(), entry.domain()))) {
        throw new MistakesException(
            List.of(
                new Mistake(
                    "agent.resilience.chat.models",
                    "Two models of pool %s are in domain %s."
                        .formatted(entry.pool(), entry.domain()),
                    "Give each a domain of its own.")));
      }
    }
  }

  /** The guard of one bean, for those who call it directly. */
  ModelChain guardOf(String bean, ModelType type) {
    // Before the lock, since these may have to be made.
    beans.getBean(ToolCatalog.class);
    Entry entry = new Entry(bean, domainOf(bean, type), null, null);
    synchronized (guards) {
      return guards.computeIfAbsent(
          entry,
          unused -> {
            ModelChain chain = chain(new ChatSettings(List.of(entry), Duration.ZERO), type.kind());
            if (listedDomainOf(bean).isEmpty()) {
              showInEnvelope(chain);
            }
            return chain;
          });
    }
  }

  /** Whether the settings name this very bean. */
  boolean isNamed(String bean) {
    return listedDomainOf(bean).isPresent() || isConfigured(bean);
  }

  private String domainOf(String bean, ModelType type) {
    Optional<String> listed = listedDomainOf(bean);
    if (listed.isPresent()) {
      return listed.get();
    }
    String common = type.kind().domain();
    boolean isOnly = isOnly(bean, type);
    // Spring AI's only model is in the common domain, even if a tool's domain has the same name.
    if (isConfigured(bean) && !(isOnly && ModelBeans.isOfSpringAi(type))) {
      return bean;
    }
    // Several models may be several providers, and one's outage must not stop the others. But
    // limits that were set for models must hold.
    return isOnly || isConfigured(common) ? common : bean;
  }

  /** An entry with a model of its own stands for the bean only if there is no other. */
  private Optional<String> listedDomainOf(String bean) {
    List<String> names = Stream.concat(Stream.of(bean), Stream.of(beans.getAliases(bean))).toList();
    return settings.get().chat().models().stream()
        .filter(entry -> names.contains(entry.bean()))
        .min(Comparator.comparing(entry -> entry.model() != null))
        .map(Entry::domain);
  }

  private boolean isConfigured(String domain) {
    return settings.get().domains().keySet().stream()
        .map(DomainNames::canonical)
        .anyMatch(DomainNames.canonical(domain)::equals);
  }

  /**
   * A bean that only a qualifier can ask for does not count beside one that is injected by default.
   */
  private boolean isOnly(String bean, ModelType type) {
    List<String> all = ModelBeans.namesOf(type.api(), beans);
    return all.size() <= 1 || all.stream().filter(this::isDefault).toList().equals(List.of(bean));
  }

  private boolean isDefault(String name) {
    return !beans.containsBeanDefinition(name)
        || !(beans.getBeanDefinition(name) instanceof AbstractBeanDefinition definition)
        || (definition.isAutowireCandidate() && definition.isDefaultCandidate());
  }

  private ModelChain chain(ChatSettings chat, ModelKind kind) {
    // The catalog first, since it takes the domains that exist for the configured ones.
    beans.getBean(ToolCatalog.class);
    Engine engine = beans.getBean(Engine.class);
    chat.models().forEach(entry -> engine.define(entry.domain(), settings.get().modelDefaults()));
    ModelChain chain =
        new ModelChain(
            engine,
            beans.getBean(FailureRules.class),
            beans.getBean(Alerts.class),
            beans.getBean(Timekeeper.class),
            chat);
    chain.models().stream()
        .map(GuardedModel::spec)
        .forEach(spec -> models.add(new Model(kind, spec.name(), spec.domain())));
    return chain;
  }

  private void showInEnvelope(ModelChain chain) {
    beans.getBean(ToolCatalog.class).addChain(chain.worstCase());
  }
}
