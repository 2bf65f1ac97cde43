package dev.agentresilience.tool;

import dev.agentresilience.Effect;
import dev.agentresilience.call.spec.ToolSpec;
import dev.agentresilience.store.DomainNames;
import java.lang.reflect.Method;
import java.util.Set;
import java.util.function.Predicate;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import org.springframework.beans.factory.config.ConfigurableListableBeanFactory;
import org.springframework.transaction.TransactionDefinition;
import org.springframework.transaction.annotation.AnnotationTransactionAttributeSource;
import org.springframework.transaction.interceptor.TransactionAttribute;
import org.springframework.transaction.reactive.TransactionContext;
import org.springframework.transaction.support.TransactionSynchronizationManager;
import org.springframework.util.function.SingletonSupplier;

/** For a tool whose propagation joins a transaction that its caller has. Needs spring-tx. */
public final class JoinedTransaction implements ToolSpec.CallersTransaction {
  private static final Set<Integer> JOINING =
      Set.of(
          TransactionDefinition.PROPAGATION_REQUIRED,
          TransactionDefinition.PROPAGATION_SUPPORTS,
          TransactionDefinition.PROPAGATION_MANDATORY,
          TransactionDefinition.PROPAGATION_NESTED);

  private static final Object KEY_OF_NO_CONTEXT = new Object();

  private final Supplier<Boolean> writesInIt;

  private JoinedTransaction(Supplier<Boolean> writesInIt) {
    this.writesInIt = writesInIt;
  }

  /**
   * Null where the method keeps out of its caller's transaction. One that names no propagation
   * writes in it all the same if its bean has a database. That matters for an effect, whose record
   * no rollback undoes.
   */
  static ToolSpec.@Nullable CallersTransaction of(
      Method method, Class<?> beanClass, Effect effect, DatabaseDependencies databases) {
    TransactionAttribute attribute = attributeOf(method, beanClass);
    if (attribute != null) {
      return JOINING.contains(attribute.getPropagationBehavior())
          ? new JoinedTransaction(() -> true)
          : null;
    }
    return effect == Effect.NONE
        ? null
        : new JoinedTransaction(SingletonSupplier.of(() -> databases.existFor(beanClass)));
  }

  /** For an effect that the settings list. Only one that is a bean's method shows what it joins. */
  public static ToolSpec.CallersTransaction ofListed(
      String tool, ConfigurableListableBeanFactory beans) {
    return new JoinedTransaction(
        SingletonSupplier.of(
            () ->
                BeanClasses.of(beans).values().stream()
                    .anyMatch(type -> joins(tool, type, new DatabaseDependencies(beans)))));
  }

  private static boolean joins(String tool, Class<?> beanClass, DatabaseDependencies databases) {
    Predicate<String> isTool =
        name -> DomainNames.canonical(name).equals(DomainNames.canonical(tool));
    return ToolMethods.offeredBy(beanClass).stream()
        .filter(method -> ToolMethods.listedName(method, isTool) != null)
        .anyMatch(
            method ->
                of(method, beanClass, Effect.ONCE, databases) instanceof JoinedTransaction joined
                    && joined.writesInIt.get());
  }

  static @Nullable TransactionAttribute attributeOf(Method method, Class<?> beanClass) {
    return new AnnotationTransactionAttributeSource(false)
        .getTransactionAttribute(method, beanClass);
  }

  @Override
  public boolean isOnThisThread() {
    return TransactionSynchronizationManager.isActualTransactionActive() && writesInIt.get();
  }

  @Override
  public Object reactorContextKey() {
    return writesInIt.get() ? TransactionContext.class : KEY_OF_NO_CONTEXT;
  }
}
