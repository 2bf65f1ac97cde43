package dev.agentresilience.model;

import dev.agentresilience.call.spec.ToolSpec;
import java.util.function.Consumer;
import java.util.function.Predicate;
import org.aopalliance.intercept.MethodInterceptor;
import org.jspecify.annotations.Nullable;

/**
 * One library's interface for a model, and how a bean of it is guarded.
 *
 * @param stopRetries keeps a model from repeating by itself a request of an attempt
 */
public record ModelType(
    Class<?> api, ModelKind kind, Consumer<Object> stopRetries, Interceptors interceptors) {

  /** Makes what takes over the calls of the interface's methods. */
  public interface Interceptors {
    /** The predicate tells whether an attempt of a tool already guards the model's requests. */
    MethodInterceptor of(Object model, ModelChain alone, Predicate<@Nullable ToolSpec> isGuardedBy);
  }
}
