package dev.agentresilience.tool;

import dev.agentresilience.call.spec.LazyResults;
import java.lang.reflect.Method;
import java.lang.reflect.Modifier;
import java.lang.reflect.Proxy;
import java.util.Arrays;
import java.util.List;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.springframework.aop.Advisor;
import org.springframework.aop.framework.Advised;
import org.springframework.aop.support.AopUtils;
import org.springframework.util.ClassUtils;
import org.springframework.util.ReflectionUtils;

/**
 * Checks that a proxy can intercept a tool's method, and that its advice is in the right order.
 *
 * @param proxiesClasses whether beans are subclassed even where they have an interface
 */
public record ProxyRules(boolean proxiesClasses) {

  private static final String TRANSACTION_ADVICE =
      "org.springframework.transaction.interceptor.TransactionInterceptor";

  /** The declaration of a method that is called on a bean of this class. */
  public static Method declarationOf(Method called, Class<?> beanClass) {
    return hasOnlyInterfaces(beanClass)
        ? called
        : AopUtils.getMostSpecificMethod(called, beanClass);
  }

  /** An HTTP interface client or a lambda has no class of its own to read. */
  static boolean hasOnlyInterfaces(Class<?> beanClass) {
    return Proxy.isProxyClass(beanClass) || ClassUtils.isLambdaClass(beanClass);
  }

  /** A final method would run on the proxy itself, unguarded and with none of its fields set. */
  public static boolean canSubclass(Class<?> type) {
    return !Modifier.isFinal(type.getModifiers())
        && !type.isSealed()
        && Stream.of(type.getDeclaredConstructors())
            .anyMatch(constructor -> !Modifier.isPrivate(constructor.getModifiers()))
        && Stream.of(type.getMethods())
            .filter(method -> method.getDeclaringClass() != Object.class)
            .filter(method -> !Modifier.isStatic(method.getModifiers()))
            .noneMatch(method -> Modifier.isFinal(method.getModifiers()));
  }

  boolean canProxy(Class<?> beanClass) {
    return !Modifier.isFinal(beanClass.getModifiers())
        || hasOnlyInterfaces(beanClass)
        || (!proxiesClasses && ClassUtils.getAllInterfacesForClass(beanClass).length > 0);
  }

  /**
   * Whether a proxy can guard a method under {@code tools} without harm to its bean. The others are
   * guarded only by the callback or the server around them, which also waits for a lazy result and
   * reads MCP's own types.
   */
  public static boolean canGuardListed(Method method, Class<?> beanClass) {
    return !Modifier.isFinal(beanClass.getModifiers())
        && !Modifier.isStatic(method.getModifiers())
        && !LazyResults.isLazy(method.getReturnType())
        && Stream.concat(Stream.of(method.getReturnType()), Stream.of(method.getParameterTypes()))
            .noneMatch(type -> type.getName().startsWith("io.modelcontextprotocol.spec."))
        && Stream.of(beanClass.getDeclaredConstructors())
            .anyMatch(constructor -> !Modifier.isPrivate(constructor.getModifiers()))
        && Stream.of(ReflectionUtils.getAllDeclaredMethods(beanClass))
            .noneMatch(ProxyRules::wouldRunOnTheProxy);
  }

  /** It would find the bean's fields empty there. */
  private static boolean wouldRunOnTheProxy(Method method) {
    int modifiers = method.getModifiers();
    return method.getDeclaringClass() != Object.class
        && !Modifier.isStatic(modifiers)
        && (Modifier.isPrivate(modifiers)
            ? !ToolMethods.offeredNames(method).isEmpty()
            : Modifier.isFinal(modifiers));
  }

  /**
   * Reports why calls of the method would pass unguarded.
   *
   * @param bean null where it has not been created yet
   */
  void check(Method method, Class<?> beanClass, @Nullable Object bean, MethodMistakes report) {
    boolean byInterface = AopUtils.isJdkDynamicProxy(bean);
    int modifiers = method.getModifiers();
    if (Modifier.isPrivate(modifiers)
        || Modifier.isStatic(modifiers)
        || (Modifier.isFinal(modifiers) && !byInterface)) {
      String modifier =
          Modifier.toString(modifiers & (Modifier.PRIVATE | Modifier.STATIC | Modifier.FINAL));
      report.add(
          "A proxy cannot intercept a method that is " + modifier + ".",
          "Make it a public instance method that is not final.");
    } else if (!canProxy(beanClass)) {
      report.add(
          "A proxy cannot intercept the methods of a final class or a record.",
          "Make it a class that is not final (in Kotlin, open).");
    } else if (byInterface
        && !hasOnlyInterfaces(beanClass)
        && !isOnAnInterface(method, beanClass)) {
      report.add(
          "The bean has a JDK proxy, which cannot intercept a method that is on none of its interfaces.",
          "Declare the method on an interface, or set spring.aop.proxy-target-class=true.");
    }
    if (ToolReader.HAS_TRANSACTIONS
        && bean instanceof Advised proxy
        && isInsideTransactionAdvice(proxy)
        && JoinedTransaction.attributeOf(method, beanClass) != null) {
      report.add(
          "The transaction advice is ordered outside this library's, so all attempts would share one transaction.",
          "Give @EnableTransactionManagement an order above "
              + ToolAdvisor.ORDER
              + ", or leave its default.");
    }
  }

  private static boolean isOnAnInterface(Method method, Class<?> beanClass) {
    return ClassUtils.getAllInterfacesForClassAsSet(beanClass).stream()
        .flatMap(type -> Arrays.stream(type.getMethods()))
        .anyMatch(declared -> AopUtils.getMostSpecificMethod(declared, beanClass).equals(method));
  }

  private static boolean isInsideTransactionAdvice(Advised proxy) {
    List<Advisor> advisors = List.of(proxy.getAdvisors());
    return advisors.stream().anyMatch(ToolAdvisor.class::isInstance)
        && advisors.stream()
            .takeWhile(advisor -> !(advisor instanceof ToolAdvisor))
            .anyMatch(
                advisor -> advisor.getAdvice().getClass().getName().equals(TRANSACTION_ADVICE));
  }
}
