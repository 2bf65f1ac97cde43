package dev.agentresilience.tool;

import dev.agentresilience.call.spec.ReturnStyle;
import java.lang.reflect.Method;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionStage;
import org.springframework.core.ResolvableType;
import org.springframework.util.ClassUtils;

/**
 * What a method returns.
 *
 * @param value the result, without its future or publisher
 */
record ReturnType(ReturnStyle style, ResolvableType value) {
  // By name, because Reactor is optional.
  private static final Map<String, ReturnStyle> STYLES =
      Map.of(
          CompletionStage.class.getName(),
          ReturnStyle.FUTURE,
          CompletableFuture.class.getName(),
          ReturnStyle.FUTURE,
          "reactor.core.publisher.Mono",
          ReturnStyle.MONO,
          "reactor.core.publisher.Flux",
          ReturnStyle.FLUX,
          "org.reactivestreams.Publisher",
          ReturnStyle.FLUX);

  static ReturnType of(Method method, Class<?> beanClass) {
    ResolvableType declared = ResolvableType.forMethodReturnType(method, beanClass);
    ReturnStyle style = STYLES.get(declared.toClass().getName());
    return style == null
        ? new ReturnType(ReturnStyle.BLOCKING, declared)
        : new ReturnType(style, declared.getGeneric(0));
  }

  /** Whether a method that returns this can stand in for one that returns {@code tool}. */
  boolean canRunFor(ReturnType tool) {
    return style == tool.style || (style == ReturnStyle.BLOCKING && tool.style != ReturnStyle.FLUX);
  }

  boolean accepts(ResolvableType other) {
    Class<?> own = ClassUtils.resolvePrimitiveIfNecessary(value.toClass());
    Class<?> others = ClassUtils.resolvePrimitiveIfNecessary(other.toClass());
    return own.isAssignableFrom(others)
        && (!value.hasGenerics() || value.isAssignableFromResolvedPart(other));
  }
}
