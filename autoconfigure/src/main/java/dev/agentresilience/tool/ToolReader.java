package dev.agentresilience.tool;

import dev.agentresilience.AgentTool;
import dev.agentresilience.Effect;
import dev.agentresilience.call.spec.LazyResults;
import dev.agentresilience.call.spec.ReturnStyle;
import dev.agentresilience.call.spec.ToolSpec;
import java.lang.reflect.Method;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.stream.BaseStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.springframework.core.ResolvableType;
import org.springframework.core.annotation.MergedAnnotation;
import org.springframework.core.annotation.MergedAnnotations;
import org.springframework.util.ClassUtils;
import org.springframework.util.StringUtils;

/** Reads one {@code @AgentTool} method, and reports all that is wrong with it. */
public final class ToolReader {
  public static final boolean HAS_TRANSACTIONS =
      ClassUtils.isPresent(
          "org.springframework.transaction.annotation.Transactional",
          ToolReader.class.getClassLoader());

  private static final List<String> OTHER_RETRIES =
      List.of(
          "io.github.resilience4j.retry.annotation.Retry",
          "org.springframework.resilience.annotation.Retryable",
          "org.springframework.retry.annotation.Retryable");

  private final Class<?> beanClass;
  private final Method method;
  private final MergedAnnotations annotations;
  private final AgentTool tool;
  private final ToolParameters parameters;
  private final ReturnType returns;

  ToolReader(Class<?> beanClass, Method method) {
    this.beanClass = beanClass;
    this.method = method;
    annotations = MergedAnnotations.from(method, MergedAnnotations.SearchStrategy.TYPE_HIERARCHY);
    MergedAnnotation<AgentTool> found = annotations.get(AgentTool.class);
    tool = found.synthesize();
    parameters =
        new ToolParameters(
            method, found.getSource() instanceof Method annotated ? annotated : method);
    returns = ReturnType.of(method, beanClass);
  }

  String name() {
    return Stream.concat(
            Stream.of(tool.name()),
            ToolMethods.OFFERED_TO_MODELS.stream()
                .map(annotations::get)
                .filter(MergedAnnotation::isPresent)
                .map(offered -> offered.getString("name")))
        .filter(StringUtils::hasText)
        .findFirst()
        .orElse(method.getName());
  }

  ToolParameters parameters() {
    return parameters;
  }

  String domain() {
    return hasOwnDomain() ? name() : tool.domain();
  }

  boolean hasOwnDomain() {
    return tool.domain().isBlank();
  }

  ToolDeclaration read(DatabaseDependencies databases, MethodMistakes report) {
    checkReturnType(report);
    checkOtherAnnotations(report);
    checkEffect(report);
    ToolExpression key = key(report);
    ToolExpression tokens =
        tool.tokens().isEmpty()
            ? null
            : ToolExpression.parse("tokens", tool.tokens(), parameters, report);
    ApprovalRule approval =
        tool.approveWhen().isEmpty()
            ? null
            : ApprovalRule.parse(name(), tool.approveWhen(), parameters, report);
    List<RecoveryMethod> fallbacks = new ArrayList<>();
    for (String name : tool.fallback()) {
      Optional.ofNullable(RecoveryMethod.fallback(name, method, beanClass, report))
          .ifPresent(fallbacks::add);
    }
    RecoveryMethod reconcile =
        tool.reconcile().isEmpty()
            ? null
            : RecoveryMethod.reconcile(tool.reconcile(), method, beanClass, report);
    ToolSpec spec =
        new ToolSpec(
            name(),
            domain(),
            tool.effect(),
            returns.style(),
            returns.value(),
            key != null,
            tokens != null,
            List.of(tool.notAppliedOn()),
            fallbacks.stream().map(this::specOf).toList(),
            reconcile == null ? null : reconcile.returns().style(),
            HAS_TRANSACTIONS
                ? JoinedTransaction.of(method, beanClass, tool.effect(), databases)
                : null,
            approval != null,
            tool.optional());
    List<Integer> compared = compared(report);
    return new ToolDeclaration(
        spec,
        key,
        tokens,
        approval,
        compared,
        parameters.describe(compared, beanClass),
        parameters.own(),
        fallbacks,
        reconcile,
        undo(spec, databases, report));
  }

  private @Nullable UndoMethod undo(
      ToolSpec spec, DatabaseDependencies databases, MethodMistakes report) {
    if (tool.undo().isEmpty()) {
      return null;
    }
    List<UndoMethod.Parameter> stored =
        parameters.own().stream()
            .map(
                index ->
                    new UndoMethod.Parameter(
                        index,
                        parameters.nameOf(index),
                        ResolvableType.forMethodParameter(method, index, beanClass)))
            .toList();
    return UndoMethod.read(tool.undo(), spec, method, beanClass, stored, databases, report);
  }

  private ToolSpec.Fallback specOf(RecoveryMethod fallback) {
    return new ToolSpec.Fallback(
        fallback.returns().style(),
        fallback.isTool() ? new ToolReader(beanClass, fallback.method()).domain() : null);
  }

  private @Nullable ToolExpression key(MethodMistakes report) {
    ToolExpression key =
        tool.key().isEmpty() ? null : ToolExpression.parse("key", tool.key(), parameters, report);
    if (key != null && key.isConstant()) {
      report.add(
          "key = \"" + tool.key() + "\" names no parameter, so all calls would be one effect.",
          "Build it from a parameter, #run or #scope. " + parameters.advice());
    }
    return key;
  }

  private List<Integer> compared(MethodMistakes report) {
    Set<Integer> ignored = new HashSet<>();
    for (String name : tool.ignoreArguments()) {
      Integer index = parameters.indexOf(name);
      if (index == null) {
        report.add(
            "ignoreArguments lists " + name + ", which is no parameter.", parameters.advice());
      } else {
        ignored.add(index);
      }
    }
    return parameters.own().stream().filter(index -> !ignored.contains(index)).toList();
  }

  /** Such a method returns before its work is done, which would pass for a success. */
  private void checkReturnType(MethodMistakes report) {
    Class<?> type = returns.value().toClass();
    if (Arrays.stream(method.getParameterTypes())
        .anyMatch(parameter -> parameter.getName().equals("kotlin.coroutines.Continuation"))) {
      report.add(
          "A Kotlin suspend function cannot be guarded.", "Return a Mono from mono { ... }.");
    } else if (returns.style() == ReturnStyle.BLOCKING && LazyResults.isAsynchronous(type)) {
      report.add(
          "The result of a " + type.getName() + " cannot be followed.",
          "Declare CompletableFuture, CompletionStage, Mono or Flux.");
    } else if (tool.effect() != Effect.NONE && holdsLazyResult(returns.value())) {
      report.add(
          "An effect cannot return "
              + returns.value()
              + ", because it would be recorded before its work is done.",
          "Return the result itself, or one CompletableFuture or Mono of it.");
    }
  }

  private static boolean holdsLazyResult(ResolvableType result) {
    return Stream.concat(Stream.of(result), Arrays.stream(result.getGenerics()))
        .anyMatch(type -> LazyResults.isLazy(type.toClass()));
  }

  private void checkOtherAnnotations(MethodMistakes report) {
    MergedAnnotations onClass =
        MergedAnnotations.from(beanClass, MergedAnnotations.SearchStrategy.TYPE_HIERARCHY);
    for (String other : OTHER_RETRIES) {
      if (annotations.isPresent(other) || onClass.isPresent(other)) {
        report.add(
            "It also has @"
                + ClassUtils.getShortName(other)
                + ", and the two retries would multiply.",
            "Remove @" + other + ", and set retry.max-attempts on the domain.");
      }
    }
  }

  private void checkEffect(MethodMistakes report) {
    if (tool.effect() == Effect.NONE) {
      if (!tool.key().isEmpty()) {
        report.add(
            "key has no meaning with Effect.NONE.",
            "Remove it, or declare Effect.KEYED or Effect.ONCE.");
      }
      if (!tool.reconcile().isEmpty()) {
        report.add(
            "reconcile has no meaning with Effect.NONE.",
            "Remove it, or declare Effect.KEYED or Effect.ONCE.");
      }
      return;
    }
    if (returns.style() == ReturnStyle.FLUX
        || BaseStream.class.isAssignableFrom(returns.value().toClass())) {
      report.add(
          "An effect cannot return a stream, because a stream cannot be stored and replayed.",
          "Return a List, or a Mono of one.");
    }
    if (tool.key().isEmpty() && !ToolMethods.offeredNames(method).isEmpty()) {
      report.add(
          "A model can call this effect, and it has no key. A model words its repeats differently, so they would run again.",
          "Set key, as in key = \"#orderId\". " + parameters.advice());
    }
  }
}
