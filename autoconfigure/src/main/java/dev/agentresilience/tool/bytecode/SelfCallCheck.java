package dev.agentresilience.tool.bytecode;

import dev.agentresilience.tool.Mistake;
import dev.agentresilience.tool.ToolMethods;
import dev.agentresilience.tool.bytecode.CallSite.Member;
import java.lang.reflect.Method;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.springframework.aop.support.AopUtils;
import org.springframework.asm.Type;
import org.springframework.core.BridgeMethodResolver;
import org.springframework.util.ReflectionUtils;

/** Finds the calls of a tool on {@code this}, which bypass its bean's proxy. */
final class SelfCallCheck {
  private SelfCallCheck() {}

  /**
   * One mistake for each such call.
   *
   * @param tools of each bean's class, those that have an effect or can need approval
   */
  static List<Mistake> in(ApplicationCode code, Map<Class<?>, List<Method>> tools) {
    List<Mistake> mistakes = new ArrayList<>();
    tools.forEach(
        (beanClass, methods) -> {
          for (Method tool : methods) {
            code.calls().stream()
                .filter(call -> call.called().name().equals(tool.getName()))
                .filter(
                    call -> isOnThis(call, beanClass, code) && runs(call, tool, beanClass, code))
                .filter(call -> !isOverridden(call.caller(), beanClass, code))
                .forEach(call -> mistakes.add(mistake(call, tool, beanClass)));
          }
        });
    return mistakes;
  }

  private static boolean isOnThis(CallSite call, Class<?> beanClass, ApplicationCode code) {
    return call.receiver().origins().stream()
        .filter(origin -> origin.kind == TrackedObject.Kind.THIS)
        .map(origin -> code.load(origin.type))
        .anyMatch(owner -> owner != Object.class && owner.isAssignableFrom(beanClass));
  }

  private static boolean runs(
      CallSite call, Method tool, Class<?> beanClass, ApplicationCode code) {
    // An override that calls its super method is inside the guard already.
    return !(call.isExact() && call.caller().sourceName().equals(tool.getName()))
        && resolve(call.called(), beanClass, code).contains(tool);
  }

  /** Whether the bean has replaced this inherited method, and so never invokes it. */
  private static boolean isOverridden(Member method, Class<?> beanClass, ApplicationCode code) {
    Class<?> owner = code.load(method.owner());
    return owner.isAssignableFrom(beanClass)
        && resolve(method, beanClass, code).stream()
            .anyMatch(found -> !found.getDeclaringClass().isAssignableFrom(owner))
        && code.calls().stream()
            .noneMatch(call -> call.isExact() && method.equals(code.declarationOf(call.called())));
  }

  private static Set<Method> resolve(Member called, Class<?> beanClass, ApplicationCode code) {
    Class<?> owner = code.load(called.owner());
    List<Method> found = new ArrayList<>();
    for (Method[] methods :
        List.of(ReflectionUtils.getAllDeclaredMethods(owner), owner.getMethods())) {
      for (Method method : methods) {
        if (method.getName().equals(called.name())
            && Type.getMethodDescriptor(method).equals(called.descriptor())) {
          found.add(
              BridgeMethodResolver.findBridgedMethod(
                  AopUtils.getMostSpecificMethod(method, beanClass)));
        }
      }
    }
    return Set.copyOf(found);
  }

  private static Mistake mistake(CallSite call, Method tool, Class<?> beanClass) {
    return new Mistake(
        "Method " + call.where(),
        "It calls the tool "
            + ToolMethods.describe(beanClass, tool)
            + " on its own bean. Such a call passes by the proxy, so it could repeat an effect or"
            + " skip an approval.",
        "Move the tool to another bean, or inject the bean into itself with @Lazy and call the"
            + " tool on that.");
  }
}
