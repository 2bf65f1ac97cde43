package dev.agentresilience.tool.listed;

import com.fasterxml.jackson.annotation.JsonInclude;
import dev.agentresilience.ResultUnavailableException;
import dev.agentresilience.tool.ToolParameters;
import java.lang.reflect.Method;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.atomic.AtomicReference;
import org.jspecify.annotations.Nullable;
import org.springframework.aop.ProxyMethodInvocation;
import org.springframework.aop.interceptor.ExposeInvocationInterceptor;
import org.springframework.util.ClassUtils;
import tools.jackson.core.JacksonException;
import tools.jackson.databind.DeserializationFeature;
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
          .build();

  private final String name;
  private final Method method;
  private final ModelTools modelTools;
  private final Map<String, Integer> positions = new LinkedHashMap<>();
  private final String schema;

  private record Result(@Nullable Object value, String text) {}

  ListedMethod(String name, Method method, ModelTools modelTools) {
    this.name = name;
    this.method = method;
    this.modelTools = modelTools;
    ToolParameters parameters = new ToolParameters(method, method);
    for (int index : parameters.compared(Set.of())) {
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
    AtomicReference<@Nullable Result> fresh = new AtomicReference<>();
    String text =
        modelTools.call(
            name,
            schema,
            JSON.writeValueAsString(arguments),
            () -> {
              Result result = attempt(invocation);
              fresh.set(result);
              return result.text();
            });
    Result result = fresh.get();
    return result != null && result.text().equals(text) ? result.value() : replayOf(text);
  }

  /** Without a clone a retry would skip the advice inside ours, such as the transaction's. */
  private static Result attempt(ProxyMethodInvocation invocation) throws Throwable {
    Object value =
        NestedGuards.innermost(
            () -> ExposeInvocationInterceptor.INSTANCE.invoke(invocation.invocableClone()));
    return new Result(value, JsonArguments.write(value));
  }

  private @Nullable Object replayOf(@Nullable String text) {
    Class<?> type = method.getReturnType();
    if (text == null || ClassUtils.isVoidType(type)) {
      return null;
    }
    try {
      return type.isInstance(text)
          ? text
          : JSON.readValue(text, JSON.constructType(method.getGenericReturnType()));
    } catch (JacksonException unreadable) {
      throw new ResultUnavailableException(
          "Tool " + name + " has taken effect, but its stored result is no " + type.getName(),
          null);
    }
  }
}
