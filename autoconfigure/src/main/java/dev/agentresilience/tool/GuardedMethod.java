package dev.agentresilience.tool;

import static java.util.Objects.requireNonNull;

import dev.agentresilience.call.spec.Invocation;
import dev.agentresilience.effect.arguments.Arguments;
import dev.agentresilience.effect.arguments.ToolKey;
import dev.agentresilience.engine.GuardedOperation;
import dev.agentresilience.quota.TokenEstimate;
import dev.agentresilience.value.StoredValue;
import dev.agentresilience.value.ValueCodec;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.atomic.AtomicBoolean;
import org.aopalliance.intercept.MethodInvocation;
import org.apache.commons.logging.Log;
import org.apache.commons.logging.LogFactory;
import org.jspecify.annotations.Nullable;
import org.springframework.aop.Advisor;
import org.springframework.aop.ProxyMethodInvocation;
import org.springframework.aop.framework.Advised;
import org.springframework.aop.interceptor.ExposeInvocationInterceptor;

/** Turns an invocation of an annotated method into a call of its tool. */
final class GuardedMethod {
  private static final Log log = LogFactory.getLog(GuardedMethod.class);

  private final GuardedOperation operation;
  private final ToolDeclaration declared;
  private final ValueCodec values;
  private final UndoableTools undoable;
  private final AtomicBoolean warnedOfTokens = new AtomicBoolean();
  private volatile @Nullable Position position;

  GuardedMethod(
      GuardedOperation operation,
      ToolDeclaration declared,
      ValueCodec values,
      UndoableTools undoable) {
    this.values = values;
    this.undoable = undoable;
    this.operation = operation;
    this.declared = declared;
  }

  @Nullable Object invoke(MethodInvocation invocation) throws Throwable {
    return operation.call(new AnnotatedInvocation((ProxyMethodInvocation) invocation));
  }

  private boolean isInnermostOn(Object proxy) {
    Position known = position;
    if (known == null || known.proxy() != proxy) {
      Advisor[] advisors =
          proxy instanceof Advised advised ? advised.getAdvisors() : new Advisor[0];
      known =
          new Position(
              proxy, advisors.length > 0 && advisors[advisors.length - 1] instanceof ToolAdvisor);
      position = known;
    }
    return known.isInnermost();
  }

  private record Position(Object proxy, boolean isInnermost) {}

  private final class AnnotatedInvocation implements Invocation {
    private final ProxyMethodInvocation invocation;

    private volatile boolean anyBodyStarted;

    AnnotatedInvocation(ProxyMethodInvocation invocation) {
      this.invocation = invocation;
    }

    /**
     * Without a clone a retry would skip the advice inside ours, such as the transaction's. Where
     * there is none, the clone would be a fifth of all that a call allocates. An aspect finds its
     * join point in a thread-local, which an attempt on another thread, or a later one, lacks.
     */
    @Override
    public @Nullable Object run() throws Throwable {
      anyBodyStarted = true;
      return isInnermostOn(invocation.getProxy())
          ? invocation.proceed()
          : ExposeInvocationInterceptor.INSTANCE.invoke(invocation.invocableClone());
    }

    @Override
    public @Nullable Object fallback(int index, Throwable failure) throws Throwable {
      anyBodyStarted = true;
      return declared.fallbacks().get(index).invoke(invocation, failure);
    }

    @Override
    public @Nullable Object reconcile() throws Throwable {
      return requireNonNull(declared.reconcile()).invoke(invocation, null);
    }

    @Override
    public boolean hasUndo() {
      return declared.undo() != null;
    }

    /** It notes the bean too, which the scan at start-up may not have found. */
    @Override
    public List<StoredValue> argumentsToUndo() {
      Object proxy = invocation.getProxy();
      undoable.noteBean(declared.spec().name(), () -> proxy);
      return requireNonNull(declared.undo()).write(invocation.getArguments(), values);
    }

    @Override
    public boolean allowsOneBody() {
      List<@Nullable Object> own = new ArrayList<>();
      declared.own().forEach(index -> own.add(invocation.getArguments()[index]));
      return ReadOnceArguments.isAmong(own);
    }

    @Override
    public boolean isUsedUp() {
      return anyBodyStarted && allowsOneBody();
    }

    @Override
    public Map<String, Arguments.Parameter> parameters() {
      return declared.parameters();
    }

    @Override
    public Map<String, @Nullable Object> arguments() {
      Map<String, @Nullable Object> arguments = new HashMap<>();
      for (int index : declared.compared()) {
        arguments.put(
            ToolParameters.keyAt(arguments.size()),
            ToolParameters.comparedPart(invocation.getArguments()[index]));
      }
      return arguments;
    }

    @Override
    public boolean ignoresArguments() {
      return declared.compared().size() < declared.own().size();
    }

    @Override
    public @Nullable ToolKey key(@Nullable String run, @Nullable String scope) {
      try {
        return KeyConverter.evaluate(
            requireNonNull(declared.key()), invocation.getArguments(), run, scope);
      } catch (RuntimeException missing) {
        // Its message may quote an argument.
        log.debug(
            "The key of tool "
                + declared.spec().name()
                + " failed with "
                + missing.getClass().getName());
        return null;
      }
    }

    @Override
    public boolean needsApproval(@Nullable String run, @Nullable String scope) {
      return requireNonNull(declared.approval()).holds(invocation.getArguments(), run, scope);
    }

    @Override
    public Map<String, @Nullable Object> argumentsToApprove() {
      return requireNonNull(declared.approval())
          .arguments(invocation.getArguments(), declared.compared());
    }

    /** An estimate is not worth a failed call: the real usage corrects it afterwards. */
    @Override
    public long inputTokens(@Nullable String run, @Nullable String scope) {
      try {
        Object value =
            requireNonNull(declared.tokens()).evaluate(invocation.getArguments(), run, scope);
        if (value instanceof Number count) {
          return Math.max(0, count.longValue());
        }
        return value == null ? 0 : TokenEstimate.of(value.toString());
      } catch (RuntimeException failed) {
        if (warnedOfTokens.compareAndSet(false, true)) {
          log.warn(
              "The tokens expression of tool "
                  + declared.spec().name()
                  + " failed with "
                  + failed.getClass().getName()
                  + ". Such calls reserve no input tokens.");
        }
        return 0;
      }
    }
  }
}
