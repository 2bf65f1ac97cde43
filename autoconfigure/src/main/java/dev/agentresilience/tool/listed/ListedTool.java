package dev.agentresilience.tool.listed;

import static java.util.Objects.requireNonNull;

import dev.agentresilience.Effect;
import dev.agentresilience.call.spec.Invocation;
import dev.agentresilience.call.spec.ReturnStyle;
import dev.agentresilience.call.spec.ToolSpec;
import dev.agentresilience.effect.arguments.ToolKey;
import dev.agentresilience.engine.GuardedOperation;
import dev.agentresilience.tool.ApprovalRule;
import dev.agentresilience.tool.JoinedTransaction;
import dev.agentresilience.tool.KeyConverter;
import dev.agentresilience.tool.MethodMistakes;
import dev.agentresilience.tool.MistakesException;
import dev.agentresilience.tool.ToolCatalog;
import dev.agentresilience.tool.ToolParameters;
import dev.agentresilience.tool.ToolReader;
import java.util.ArrayList;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.TreeSet;
import org.jspecify.annotations.Nullable;
import org.springframework.beans.factory.config.ConfigurableListableBeanFactory;
import org.springframework.core.ResolvableType;

/** A tool that takes JSON and gives text, guarded by its entry under {@code tools}. */
final class ListedTool {
  private final ToolSettings settings;
  private final MethodMistakes report;
  private final @Nullable JsonExpression key;
  private final @Nullable JsonExpression approveWhen;
  private final @Nullable ApprovalRule approval;
  private final @Nullable BeanReconciler reconciler;
  private final ToolSpec spec;
  private final GuardedOperation operation;
  private volatile @Nullable InputSchema checked;

  ListedTool(
      String name,
      ToolSettings settings,
      ToolCatalog catalog,
      ConfigurableListableBeanFactory beans) {
    this.settings = settings;
    report = new MethodMistakes("agent.resilience.tools." + name);
    key = settings.key() == null ? null : JsonExpression.parse("key", settings.key(), report);
    reconciler =
        settings.reconcile() == null
            ? null
            : BeanReconciler.find(settings.reconcile(), beans, report);
    checkEffect();
    approveWhen =
        settings.approveWhen() == null
            ? null
            : JsonExpression.parse("approve-when", settings.approveWhen(), report);
    approval =
        approveWhen == null
            ? null
            : new ApprovalRule(
                name, approveWhen.expression(), new ToolParameters(approveWhen.names()));
    spec =
        new ToolSpec(
            name,
            Objects.requireNonNullElse(settings.domain(), name),
            settings.effect(),
            ReturnStyle.BLOCKING,
            ResolvableType.forClass(Object.class),
            key != null,
            false,
            List.of(),
            List.of(),
            reconciler == null ? null : ReturnStyle.BLOCKING,
            settings.effect() != Effect.NONE && ToolReader.HAS_TRANSACTIONS
                ? JoinedTransaction.ofListed(name, beans)
                : null,
            approval != null,
            settings.optional());
    operation = catalog.guardListed(spec, settings.domain() == null, report);
  }

  private void checkEffect() {
    if (settings.effect() == Effect.NONE) {
      if (settings.key() != null || settings.reconcile() != null) {
        report.add(
            "key and reconcile have no meaning with the effect none.",
            "Remove them, or set effect to keyed or once.");
      }
    } else if (settings.key() == null) {
      report.add(
          "A model can call this effect, and it has no key. A model words its repeats differently, so they would run again.",
          "Set key, as in key: \"#orderId\". In YAML it needs the quotes, or # starts a comment.");
    } else if (key != null && key.expression().isConstant()) {
      report.add(
          "key = \"" + settings.key() + "\" names no argument, so all calls would be one effect.",
          "Build it from an argument, #run or #scope.");
    }
  }

  ToolSpec spec() {
    return spec;
  }

  MethodMistakes report() {
    return report;
  }

  /**
   * Makes one call.
   *
   * @throws MistakesException if the settings do not fit the tool
   */
  @Nullable Object call(String schema, String input, Invocation body) throws Throwable {
    InputSchema declared = check(schema);
    return operation.call(new JsonInvocation(JsonArguments.parse(input), declared, body));
  }

  /** The tool may first appear at run time. A misspelt name would quietly be null on every call. */
  private InputSchema check(String schema) {
    InputSchema known = checked;
    if (known != null && known.text().equals(schema)) {
      return known;
    }
    InputSchema declared = new InputSchema(schema);
    MethodMistakes found = new MethodMistakes(report.where(), new ArrayList<>(report.mistakes()));
    checkNames("key", key == null ? List.of() : key.names(), declared, found);
    checkNames(
        "approve-when", approveWhen == null ? List.of() : approveWhen.names(), declared, found);
    checkNames("ignore-arguments", settings.ignoreArguments(), declared, found);
    checkNames("reconcile", reconciler == null ? List.of() : reconciler.names(), declared, found);
    if (!found.mistakes().isEmpty()) {
      throw new MistakesException(found.mistakes());
    }
    checked = declared;
    return declared;
  }

  private static void checkNames(
      String setting, List<String> names, InputSchema declared, MethodMistakes report) {
    for (String name : names) {
      if (!declared.names().isEmpty() && !declared.names().contains(name)) {
        report.add(
            setting + " uses " + name + ", which is no argument of the tool.",
            "The arguments are: " + String.join(", ", new TreeSet<>(declared.names())) + ".");
      }
    }
  }

  private final class JsonInvocation implements Invocation {
    private final JsonArguments arguments;
    private final InputSchema schema;
    private final Invocation body;

    JsonInvocation(JsonArguments arguments, InputSchema schema, Invocation body) {
      this.arguments = arguments;
      this.schema = schema;
      this.body = body;
    }

    @Override
    public @Nullable Object run() throws Throwable {
      return NestedGuards.inside(spec.name(), body);
    }

    @Override
    public @Nullable Object resultBehind(@Nullable Object given) {
      return body.resultBehind(given);
    }

    @Override
    public @Nullable Object reconcile() throws Throwable {
      return requireNonNull(reconciler).invoke(arguments, schema.names());
    }

    /** A model may write null for an argument that it left out before. */
    @Override
    public Map<String, @Nullable Object> arguments() {
      Map<String, @Nullable Object> compared = new LinkedHashMap<>(arguments.byName());
      settings.ignoreArguments().forEach(compared::remove);
      compared.values().removeIf(Objects::isNull);
      return compared;
    }

    /** The tool may take "true" for true, where SpEL would not, and so run unasked. */
    @Override
    public boolean needsApproval(@Nullable String run, @Nullable String scope) {
      JsonExpression rule = requireNonNull(approveWhen);
      return !rule.names().stream().allMatch(name -> schema.fits(name, arguments))
          || requireNonNull(approval).holds(rule.valuesIn(arguments), run, scope);
    }

    @Override
    public Map<String, @Nullable Object> argumentsToApprove() {
      return Collections.<String, @Nullable Object>unmodifiableMap(arguments.byName());
    }

    @Override
    public boolean ignoresArguments() {
      return !settings.ignoreArguments().isEmpty();
    }

    @Override
    public @Nullable ToolKey key(@Nullable String run, @Nullable String scope) {
      return keyOf(arguments, run, scope);
    }
  }

  /** Null where it has no key, or a part of that is missing. */
  @Nullable ToolKey keyOf(JsonArguments arguments, @Nullable String run, @Nullable String scope) {
    try {
      return key == null
          ? null
          : KeyConverter.evaluate(key.expression(), key.valuesIn(arguments), run, scope);
    } catch (RuntimeException missing) {
      return null;
    }
  }
}
