package dev.agentresilience.autoconfigure;

import dev.agentresilience.AgentScope;
import dev.agentresilience.FailureClassifier;
import dev.agentresilience.ResultClassifier;
import dev.agentresilience.failure.ResultClassifiers;
import java.util.Arrays;
import java.util.List;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import org.springframework.beans.factory.BeanFactoryUtils;
import org.springframework.beans.factory.ListableBeanFactory;
import org.springframework.beans.factory.SmartInitializingSingleton;
import org.springframework.beans.factory.support.ScopeNotActiveException;
import org.springframework.util.function.SingletonSupplier;

/**
 * The application's classifiers and its {@code AgentScope}. They are looked up only when all beans
 * exist, or at an earlier call, so that they may themselves depend on the library's beans.
 */
final class ApplicationExtensions implements SmartInitializingSingleton {
  private final ListableBeanFactory beans;
  private final SingletonSupplier<List<FailureClassifier>> classifiers;
  private final SingletonSupplier<List<ResultClassifier>> resultClassifiers;
  private final SingletonSupplier<AgentScope> scope = SingletonSupplier.of(this::findScope);

  ApplicationExtensions(ListableBeanFactory beans) {
    this.beans = beans;
    classifiers =
        SingletonSupplier.of(
            () -> beans.getBeanProvider(FailureClassifier.class).orderedStream().toList());
    resultClassifiers =
        SingletonSupplier.of(
            () -> beans.getBeanProvider(ResultClassifier.class).orderedStream().toList());
  }

  ResultClassifiers resultClassifiers() {
    return new ResultClassifiers(resultClassifiers::obtain);
  }

  Iterable<FailureClassifier> classifiers() {
    return () -> classifiers.obtain().iterator();
  }

  /** Null where the application has no tenants. */
  @Nullable AgentScope scope() {
    return scopeNames().length == 0 ? null : new LateScope(scope::obtain);
  }

  /** A bean that lives for one request or one use cannot be had at start-up, nor kept. */
  private AgentScope findScope() {
    return Arrays.stream(scopeNames()).allMatch(beans::isSingleton)
        ? beans.getBean(AgentScope.class)
        : new LateScope(() -> beans.getBean(AgentScope.class));
  }

  /** Finds the application's bean when it is used. */
  private record LateScope(Supplier<AgentScope> bean) implements AgentScope {
    @Override
    public @Nullable String current() {
      return bean.get().current();
    }

    @Override
    public @Nullable String planOf(String tenant) {
      return bean.get().planOf(tenant);
    }

    @Override
    public AutoCloseable open(String tenant) {
      try {
        return bean.get().open(tenant);
      } catch (ScopeNotActiveException noRequest) {
        // A bean of a request does not exist on a task's thread.
        return () -> {};
      }
    }
  }

  private String[] scopeNames() {
    return BeanFactoryUtils.beanNamesForTypeIncludingAncestors(beans, AgentScope.class);
  }

  /** One that cannot be made must fail start-up, not a call, also where beans are lazy. */
  @Override
  public void afterSingletonsInstantiated() {
    classifiers.obtain();
    resultClassifiers.obtain();
    if (scopeNames().length > 0) {
      scope.obtain();
    }
  }
}
