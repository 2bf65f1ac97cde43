package dev.agentresilience.tool;

import dev.agentresilience.Effect;
import dev.agentresilience.call.spec.ToolSpec;
import java.lang.reflect.Method;
import java.util.Set;
import org.jspecify.annotations.Nullable;
import org.springframework.transaction.TransactionDefinition;
import org.springframework.transaction.annotation.AnnotationTransactionAttributeSource;
import org.springframework.transaction.interceptor.TransactionAttribute;
import org.springframework.transaction.reactive.TransactionContext;
import org.springframework.transaction.support.TransactionSynchronizationManager;

/** For a tool whose propagation joins a transaction that its caller has. Needs spring-tx. */
final class JoinedTransaction implements ToolSpec.CallersTransaction {
  private static final Set<Integer> JOINING =
      Set.of(
          TransactionDefinition.PROPAGATION_REQUIRED,
          TransactionDefinition.PROPAGATION_SUPPORTS,
          TransactionDefinition.PROPAGATION_MANDATORY,
          TransactionDefinition.PROPAGATION_NESTED);

  private JoinedTransaction() {}

  /**
   * Null where the method keeps out of its caller's transaction. One that names no propagation
   * writes in it all the same, which matters for an effect, whose record no rollback undoes.
   */
  static ToolSpec.@Nullable CallersTransaction of(
      Method method, Class<?> beanClass, Effect effect) {
    TransactionAttribute attribute = attributeOf(method, beanClass);
    boolean joins =
        attribute == null
            ? effect != Effect.NONE
            : JOINING.contains(attribute.getPropagationBehavior());
    return joins ? new JoinedTransaction() : null;
  }

  static @Nullable TransactionAttribute attributeOf(Method method, Class<?> beanClass) {
    return new AnnotationTransactionAttributeSource(false)
        .getTransactionAttribute(method, beanClass);
  }

  @Override
  public boolean isOnThisThread() {
    return TransactionSynchronizationManager.isActualTransactionActive();
  }

  @Override
  public Object reactorContextKey() {
    return TransactionContext.class;
  }
}
