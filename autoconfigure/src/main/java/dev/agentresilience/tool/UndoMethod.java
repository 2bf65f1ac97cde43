package dev.agentresilience.tool;

import static java.util.Objects.requireNonNull;

import dev.agentresilience.AgentTool;
import dev.agentresilience.Effect;
import dev.agentresilience.call.spec.LazyResults;
import dev.agentresilience.call.spec.ReturnStyle;
import dev.agentresilience.call.spec.ToolSpec;
import dev.agentresilience.value.StoredValue;
import dev.agentresilience.value.UnfitValueException;
import dev.agentresilience.value.ValueCodec;
import java.lang.reflect.Method;
import java.util.List;
import java.util.concurrent.CompletionStage;
import java.util.concurrent.ExecutionException;
import org.jspecify.annotations.Nullable;
import org.springframework.aop.framework.Advised;
import org.springframework.core.ReactiveAdapter;
import org.springframework.core.ReactiveAdapterRegistry;
import org.springframework.core.ResolvableType;
import org.springframework.core.annotation.AnnotatedElementUtils;

/**
 * The method that undoes a tool's effect.
 *
 * @param stored the tool's parameters that no framework passes
 * @param guard the effect that it is called as; null where it is a tool with an effect itself
 */
record UndoMethod(RecoveryMethod target, List<Parameter> stored, @Nullable ToolSpec guard) {

  record Parameter(int index, String name, ResolvableType type) {}

  /** The run's limit on a step is checked when the step is written. */
  private static final long MAX_BYTES = 64L * 1024 * 1024;

  static @Nullable UndoMethod read(
      String name,
      ToolSpec tool,
      Method method,
      Class<?> beanClass,
      List<Parameter> stored,
      DatabaseDependencies databases,
      MethodMistakes report) {
    if (!tool.hasEffect()) {
      report.add(
          "undo has no meaning with Effect.NONE.",
          "Remove it, or declare Effect.KEYED or Effect.ONCE.");
      return null;
    }
    RecoveryMethod found = RecoveryMethod.undo(name, method, beanClass, report);
    if (found == null) {
      return null;
    }
    ReturnType returns = found.returns();
    if (returns.style() == ReturnStyle.FLUX || LazyResults.isLazy(returns.value().toClass())) {
      report.add(
          "The undo method %s returns %s, whose end cannot be recorded."
              .formatted(name, found.method().getGenericReturnType().getTypeName()),
          "Return nothing, a value, or one CompletableFuture or Mono.");
    }

    return new UndoMethod(found, stored, guardOf(found, tool, beanClass, databases));
  }

  /**
   * A tool without an effect has no record to show that the undo has happened. It gets one that may
   * be repeated, in another domain, so that the two do not wait for one bulkhead.
   */
  private static @Nullable ToolSpec guardOf(
      RecoveryMethod undo, ToolSpec tool, Class<?> beanClass, DatabaseDependencies databases) {
    AgentTool own = AnnotatedElementUtils.findMergedAnnotation(undo.method(), AgentTool.class);
    if (own != null && own.effect() != Effect.NONE) {
      return null;
    }
    String name = tool.name() + ".undo";
    Effect effect = own == null ? Effect.ONCE : Effect.KEYED;
    return new ToolSpec(
        name,
        own == null ? tool.domain() : tool.name() + "-undo",
        effect,
        ReturnStyle.BLOCKING,
        undo.returns().value(),
        true,
        false,
        List.of(),
        List.of(),
        null,
        ToolReader.HAS_TRANSACTIONS
            ? JoinedTransaction.of(undo.method(), beanClass, effect, databases)
            : null,
        false,
        false);
  }

  boolean takesResult() {
    return target.takesMore();
  }

  void checkArguments(ValueCodec values, MethodMistakes report) {
    for (Parameter parameter : stored) {
      try {
        values.check(parameter.type);
      } catch (UnfitValueException unfit) {
        report.add(
            "Its argument %s cannot be stored for the undo: it %s."
                .formatted(parameter.name, unfit.getMessage()),
            "Pass " + ValueCodec.STORABLE_TYPES);
      }
    }
  }

  List<StoredValue> write(@Nullable Object[] arguments, ValueCodec values) {
    return stored.stream()
        .map(parameter -> values.write(arguments[parameter.index], parameter.type, MAX_BYTES))
        .toList();
  }

  /** What a framework has passed is null, and the place of the result is left empty. */
  @Nullable Object[] read(List<StoredValue> written, ValueCodec values) {
    if (written.size() != stored.size()) {
      throw new UnfitValueException("has another number of parameters");
    }
    @Nullable Object[] arguments = new Object[target.method().getParameterCount()];
    for (int at = 0; at < written.size(); at++) {
      arguments[stored.get(at).index] = values.read(written.get(at), stored.get(at).type);
    }
    return arguments;
  }

  /** Calls it, and waits for a future or a {@code Mono}. */
  @Nullable Object invoke(Object proxy, @Nullable Object[] arguments) throws Throwable {
    Object bean = proxy;
    while (bean instanceof Advised advised) {
      bean = advised.getTargetSource().getTarget();
    }
    Object returned = target.invoke(proxy, bean, arguments);
    if (returned == null || target.returns().style() == ReturnStyle.BLOCKING) {
      return returned;
    }
    try {
      return stageOf(returned).toCompletableFuture().get();
    } catch (ExecutionException failed) {
      throw requireNonNull(failed.getCause());
    }
  }

  private static CompletionStage<?> stageOf(Object returned) {
    if (returned instanceof CompletionStage<?> stage) {
      return stage;
    }
    ReactiveAdapterRegistry adapters = ReactiveAdapterRegistry.getSharedInstance();
    ReactiveAdapter from = requireNonNull(adapters.getAdapter(returned.getClass()));
    ReactiveAdapter to = requireNonNull(adapters.getAdapter(CompletionStage.class));
    return (CompletionStage<?>) to.fromPublisher(from.toPublisher(returned));
  }
}
