package dev.agentresilience.tool;

import dev.agentresilience.call.Style;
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
record Returns(Style style, ResolvableType value) {
  // By name, because Reactor is optional.
  private static final Map<String, Style> STYLES =
      Map.of(
          CompletionStage.class.getName(),
          Style.FUTURE,
          CompletableFuture.class.getName(),
          Style.FUTURE,
          "reactor.core.publisher.Mono",
          Style.MONO,
          "reactor.core.publisher.Flux",
          Style.FLUX,
          "org.reactivestreams.Publisher",
          Style.FLUX);

  static Returns of(Method method, Class<?> beanClass) {
    ResolvableType declared = ResolvableType.forMethodReturnType(method, beanClass);
    Style style = STYLES.get(declared.toClass().getName());
    return style == null
        ? new Returns(Style.BLOCKING, declared)
        : new Returns(style, declared.getGeneric(0));
  }

  /** Whether a method that returns this can stand in for one that returns {@code tool}. */
  boolean canRunFor(Returns tool) {
    return style == tool.style || (style == Style.BLOCKING && tool.style != Style.FLUX);
  }

  boolean accepts(ResolvableType other) {
    Class<?> own = ClassUtils.resolvePrimitiveIfNecessary(value.toClass());
    Class<?> others = ClassUtils.resolvePrimitiveIfNecessary(other.toClass());
    return own.isAssignableFrom(others)
        && (!value.hasGenerics() || value.isAssignableFromResolvedPart(other));
  }
}
