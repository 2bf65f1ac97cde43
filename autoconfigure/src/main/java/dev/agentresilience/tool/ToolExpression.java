package dev.agentresilience.tool;

import java.util.ArrayList;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;
import org.springframework.expression.ParseException;
import org.springframework.expression.TypeConverter;
import org.springframework.expression.spel.ExpressionState;
import org.springframework.expression.spel.SpelNode;
import org.springframework.expression.spel.ast.BeanReference;
import org.springframework.expression.spel.ast.CompoundExpression;
import org.springframework.expression.spel.ast.Elvis;
import org.springframework.expression.spel.ast.Literal;
import org.springframework.expression.spel.ast.MethodReference;
import org.springframework.expression.spel.ast.OpPlus;
import org.springframework.expression.spel.ast.Projection;
import org.springframework.expression.spel.ast.PropertyOrFieldReference;
import org.springframework.expression.spel.ast.Selection;
import org.springframework.expression.spel.ast.Ternary;
import org.springframework.expression.spel.ast.VariableReference;
import org.springframework.expression.spel.standard.SpelExpression;
import org.springframework.expression.spel.standard.SpelExpressionParser;
import org.springframework.expression.spel.support.MapAccessor;
import org.springframework.expression.spel.support.StandardEvaluationContext;
import org.springframework.util.ObjectUtils;

/** SpEL from an annotation, checked at start-up. Arguments are only ever its data. */
public final class ToolExpression {
  private static final Set<String> BUILT_IN = Set.of("run", "scope");

  private final SpelExpression expression;
  private final ToolParameters parameters;
  private final Set<String> variables = new LinkedHashSet<>();
  private final List<String> unknownNames = new ArrayList<>();

  /** Holds the resolvers, whose caches make each evaluation cheap. */
  private final StandardEvaluationContext shared = new StandardEvaluationContext();

  private ToolExpression(SpelExpression expression, ToolParameters parameters) {
    this.expression = expression;
    this.parameters = parameters;

    collect(expression.getAST(), false, false);
  }

  /** Null, with a mistake reported, where the text is not a valid expression. */
  public static @Nullable ToolExpression parse(
      String attribute, String text, ToolParameters parameters, MethodMistakes report) {
    ToolExpression parsed;
    try {
      parsed = new ToolExpression(new SpelExpressionParser().parseRaw(text), parameters);
    } catch (ParseException | IllegalStateException malformed) {
      report.add(
          attribute + " = \"" + text + "\" is not valid SpEL: " + malformed.getMessage(),
          "Write an expression such as #orderId.");
      return null;
    }
    for (String stray : parsed.unknownNames) {
      report.add(
          attribute + " = \"" + text + "\" uses " + stray + ", which is no parameter.",
          "Write # before a parameter's name, or use #run or #scope. " + parameters.advice());
    }
    return parsed.unknownNames.isEmpty() ? parsed : null;
  }

  /** Inside a projection or a selection, a bare name is a property of the element. */
  private void collect(SpelNode node, boolean followsAnother, boolean inElement) {
    if (node instanceof VariableReference) {
      String name = node.toStringAST().substring(1);
      if (parameters.indexOf(name) != null || BUILT_IN.contains(name)) {
        variables.add(name);
      } else if (!(inElement && name.equals("this"))) {
        unknownNames.add(node.toStringAST());
      }
    }
    boolean needsTarget =
        node instanceof PropertyOrFieldReference || node instanceof MethodReference;
    if (node instanceof BeanReference || (needsTarget && !followsAnother && !inElement)) {
      unknownNames.add(node.toStringAST());
    }
    for (int index = 0; index < node.getChildCount(); index++) {
      collect(
          node.getChild(index),
          node instanceof CompoundExpression && index > 0,
          inElement || node instanceof Projection || node instanceof Selection);
    }
  }

  /** Lets {@code #order.id} read a JSON object. */
  public ToolExpression readingMapsAsObjects() {
    shared.addPropertyAccessor(new MapAccessor(false));
    return this;
  }

  /** Whether it names the parameter at this position. */
  boolean reads(int index) {
    return variables.stream().map(parameters::indexOf).anyMatch(Integer.valueOf(index)::equals);
  }

  public boolean isConstant() {
    return variables.isEmpty();
  }

  @Nullable Object evaluate(
      @Nullable Object[] arguments, @Nullable String run, @Nullable String scope) {
    return expression.getValue(context(arguments, run, scope));
  }

  /**
   * Null also where a part that it joins is null, which SpEL would write as the word, or all are
   * blank.
   */
  @Nullable Object evaluateWhole(
      @Nullable Object[] arguments,
      @Nullable String run,
      @Nullable String scope,
      TypeConverter converter) {
    StandardEvaluationContext context = context(arguments, run, scope);
    context.setTypeConverter(converter);
    ExpressionState state = new ExpressionState(context);
    SpelNode root = expression.getAST();
    return joinsNull(root, state) || (root instanceof OpPlus && addsNothingToLiterals(root, state))
        ? null
        : expression.getValue(context);
  }

  /** With a blank argument, {@code 'order-' + #id} is as blank a key as {@code #id} is. */
  private static boolean addsNothingToLiterals(SpelNode node, ExpressionState state) {
    if (node instanceof OpPlus) {
      return IntStream.range(0, node.getChildCount())
          .allMatch(index -> addsNothingToLiterals(node.getChild(index), state));
    }
    return node instanceof Literal
        || (node.getValue(state) instanceof String text && text.isBlank());
  }

  /** It follows only the branches that an evaluation takes. */
  private static boolean joinsNull(SpelNode node, ExpressionState state) {
    if (node instanceof Ternary) {
      return joinsNull(
          node.getChild(Boolean.TRUE.equals(node.getChild(0).getValue(state)) ? 1 : 2), state);
    }
    if (node instanceof Elvis) {
      return joinsNull(
          node.getChild(ObjectUtils.isEmpty(node.getChild(0).getValue(state)) ? 1 : 0), state);
    }
    return !(node instanceof Projection || node instanceof Selection)
        && IntStream.range(0, node.getChildCount())
            .mapToObj(node::getChild)
            .anyMatch(
                part ->
                    joinsNull(part, state)
                        || (node instanceof OpPlus && part.getValue(state) == null));
  }

  private StandardEvaluationContext context(
      @Nullable Object[] arguments, @Nullable String run, @Nullable String scope) {
    StandardEvaluationContext context = new StandardEvaluationContext();
    shared.applyDelegatesTo(context);
    for (String name : variables) {
      Integer index = parameters.indexOf(name);
      context.setVariable(
          name, index != null ? arguments[index] : name.equals("run") ? run : scope);
    }
    return context;
  }
}
