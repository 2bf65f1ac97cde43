package dev.agentresilience.tool;

import dev.agentresilience.call.ToolSpec;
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

  /** Null where the method is not transactional, or starts a transaction of its own. */
  static ToolSpec.@Nullable CallersTransaction of(Method method, Class<?> beanClass) {
    TransactionAttribute attribute = attributeOf(method, beanClass);
    return attribute != null && JOINING.contains(attribute.getPropagationBehavior())
        ? new JoinedTransaction()
        : null;
  }

  static @Nullable TransactionAttribute attributeOf(Method method, Class<?> beanClass) {
    return new AnnotationTransactionAttributeSource(false)
        .getTransactionAttribute(method, beanClass);
  }

  static boolean isActive() {
    return TransactionSynchronizationManager.isActualTransactionActive();
  }

  @Override
  public boolean isOnThisThread() {
    return isActive();
  }

  @Override
  public Object reactorContextKey() {
    return TransactionContext.class;
  }
}
