package dev.agentresilience.tool.listed;

import static java.util.Objects.requireNonNull;

import com.fasterxml.jackson.annotation.JsonInclude;
import dev.agentresilience.Effect;
import dev.agentresilience.ResultUnavailableException;
import dev.agentresilience.call.spec.Invocation;
import dev.agentresilience.effect.arguments.ReadableArguments;
import dev.agentresilience.tool.ToolParameters;
import dev.agentresilience.value.StoredValue;
import dev.agentresilience.value.UnfitValueException;
import java.lang.reflect.Field;
import java.lang.reflect.Method;
import java.util.Deque;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.concurrent.ConcurrentLinkedDeque;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.springframework.aop.ProxyMethodInvocation;
import org.springframework.aop.interceptor.ExposeInvocationInterceptor;
import org.springframework.core.ResolvableType;
import org.springframework.util.ClassUtils;
import org.springframework.util.StringUtils;
import tools.jackson.core.JacksonException;
import tools.jackson.core.type.TypeReference;
import tools.jackson.databind.DeserializationFeature;
import tools.jackson.databind.PropertyName;
import tools.jackson.databind.cfg.MapperConfig;
import tools.jackson.databind.introspect.Annotated;
import tools.jackson.databind.introspect.JacksonAnnotationIntrospector;
import tools.jackson.databind.json.JsonMapper;

/**
 * Calls a bean's method as the listed tool that it is, with JSON in and text out. So its records
 * are the same whether its proxy or a callback around it has guarded a call.
 */
final class ListedMethod {
  /** A model leaves out what it has no value for. */
  private static final JsonMapper JSON =
      JsonMapper.builder()
          .enable(DeserializationFeature.USE_BIG_DECIMAL_FOR_FLOATS)
          .changeDefaultPropertyInclusion(
              inclusion -> inclusion.withValueInclusion(JsonInclude.Include.NON_NULL))
          .annotationIntrospector(new FieldsWithoutGetters())
          .build();

  /** The members of a record's result where the text alone would not give the value back. */
  private static final String TEXT = "$text";

  private static final String VALUE = "$value";
  private static final String TAGS = "$tags";

  private final String name;
  private final Method method;
  private final ResolvableType resultType;
  private final ModelTools modelTools;
  private final Map<String, Integer> positions = new LinkedHashMap<>();
  private final String schema;

  private record Result(@Nullable Object value, Object recorded) {}

  ListedMethod(String name, Method method, ModelTools modelTools) {
    this.name = name;
    this.method = method;
    resultType = ResolvableType.forMethodReturnType(method);
    this.modelTools = modelTools;
    ToolParameters parameters = new ToolParameters(method, method);
    for (int index : parameters.own()) {
      positions.put(parameters.nameOf(index), index);
    }
    Map<String, Object> properties = new LinkedHashMap<>();
    positions.keySet().forEach(argument -> properties.put(argument, Map.of()));
    schema = JSON.writeValueAsString(Map.of("properties", properties));
  }

  @Nullable Object invoke(ProxyMethodInvocation invocation) throws Throwable {
    if (NestedGuards.isGuardedOutside(name, ListedMethod.class)) {
      return NestedGuards.innermost(invocation::proceed);
    }
    Map<String, @Nullable Object> arguments = new LinkedHashMap<>();
    positions.forEach((argument, at) -> arguments.put(argument, invocation.getArguments()[at]));
    Attempts attempts = new Attempts(invocation);
    Object recorded =
        modelTools.callForValue(name, schema, JSON.writeValueAsString(arguments), attempts);
    Result result = attempts.thatGave(recorded);
    return result != null ? result.value() : replayOf(recorded);
  }

  /** Gives the guard each result in its recorded form, and keeps the method's own beside it. */
  private final class Attempts implements Invocation {
    private final ProxyMethodInvocation invocation;
    private final Deque<Result> newestFirst = new ConcurrentLinkedDeque<>();

    Attempts(ProxyMethodInvocation invocation) {
      this.invocation = invocation;
    }

    @Override
    public Object run() throws Throwable {
      Result result = attempt(invocation);
      newestFirst.addFirst(result);
      return result.recorded();
    }

    @Override
    public @Nullable Object resultBehind(@Nullable Object given) {
      Result result = thatGave(given);
      return result == null ? given : result.value();
    }

    @Nullable Result thatGave(@Nullable Object recorded) {
      return newestFirst.stream()
          .filter(result -> result.recorded().equals(recorded))
          .findFirst()
          .orElse(null);
    }
  }

  /** Without a clone a retry would skip the advice inside ours, such as the transaction's. */
  private Result attempt(ProxyMethodInvocation invocation) throws Throwable {
    Object value =
        NestedGuards.innermost(
            () -> ExposeInvocationInterceptor.INSTANCE.invoke(invocation.invocableClone()));
    return new Result(value, recordOf(value));
  }

  private Object recordOf(@Nullable Object value) {
    String text = JsonArguments.write(value);
    if (value == null
        || value instanceof String
        || requireNonNull(modelTools.specOf(name)).effect() == Effect.NONE) {
      return text;
    }
    try {
      StoredValue stored = modelTools.engine().values().write(value, resultType, Integer.MAX_VALUE);
      return Map.of(TEXT, text, VALUE, stored.json(), TAGS, stored.tags());
    } catch (UnfitValueException unfit) {
      // No record takes this either, so it counts as a lost result, which an operator can supply.
      return new Unstorable(text);
    }
  }

  private record Unstorable(String text) {}

  /** What a model reads of a listed tool's result. An operator may have given it as any JSON. */
  static @Nullable String textOf(@Nullable Object recorded) {
    if (recorded instanceof Map<?, ?> members && members.get(TEXT) instanceof String text) {
      return text;
    }
    if (recorded instanceof Unstorable lost) {
      return lost.text();
    }
    return recorded == null ? null : JsonArguments.write(recorded);
  }

  private @Nullable Object replayOf(@Nullable Object recorded) {
    Class<?> type = method.getReturnType();
    String text = textOf(recorded);
    if (text == null || ClassUtils.isVoidType(type)) {
      return null;
    }
    try {
      if (recorded instanceof Map<?, ?> members && members.get(VALUE) instanceof String json) {
        StoredValue stored =
            new StoredValue(json, JSON.convertValue(members.get(TAGS), new TypeReference<>() {}));
        return modelTools.engine().values().read(stored, resultType);
      }
      return type.isInstance(text)
          ? text
          : JSON.readValue(text, JSON.constructType(method.getGenericReturnType()));
    } catch (JacksonException | UnfitValueException unreadable) {
      throw new ResultUnavailableException(
          "Tool " + name + " has taken effect, but its stored result is no " + type.getName(),
          null);
    }
  }

  /** Without them, two different arguments could be written alike and so be one call. */
  private static final class FieldsWithoutGetters extends JacksonAnnotationIntrospector {
    private static final long serialVersionUID = 1L;

    @Override
    public @Nullable PropertyName findNameForSerialization(
        MapperConfig<?> config, Annotated member) {
      PropertyName annotated = super.findNameForSerialization(config, member);
      return annotated == null
              && member.getAnnotated() instanceof Field field
              && !field.getDeclaringClass().isRecord()
              && ReadableArguments.holdsData(field)
              && !hasGetter(field)
          ? PropertyName.USE_DEFAULT
          : annotated;
    }

    private static boolean hasGetter(Field field) {
      String name = StringUtils.capitalize(field.getName());
      return Stream.of("get" + name, "is" + name)
              .anyMatch(getter -> ClassUtils.hasMethod(field.getDeclaringClass(), getter))
          || (name.startsWith("Is")
              && ClassUtils.hasMethod(field.getDeclaringClass(), field.getName()));
    }
  }
}
