package dev.agentresilience.agent;

import dev.agentresilience.store.Digests;
import dev.agentresilience.tool.listed.JsonArguments;
import dev.agentresilience.value.UnfitValueException;
import dev.agentresilience.value.ValueCodec;
import java.lang.reflect.Modifier;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;
import org.springframework.beans.BeanUtils;
import org.springframework.util.ObjectUtils;
import org.springframework.util.ReflectionUtils;

/** Collects what shapes an answer beside the question, into a digest that is equal in every JVM. */
public final class Setting {
  private static final int MAX_OPTION_BYTES = 1 << 20;

  private final ValueCodec values;
  private final List<String> entries = new ArrayList<>();

  public Setting(ValueCodec values) {
    this.values = values;
  }

  public void add(@Nullable String... parts) {
    entries.add(Digests.id(parts));
  }

  public void addTool(String name, @Nullable String description, String schema) {
    add(name, description, JsonArguments.hashOf(schema));
  }

  /** Other objects there are the application's services and state, and differ in each attempt. */
  public void addSimple(String kind, Map<String, ? extends @Nullable Object> named) {
    named.forEach(
        (name, value) -> {
          if (value != null
              && BeanUtils.isSimpleValueType(value.getClass())
              && !name.startsWith("agent.resilience.")) {
            add(kind, name, value.toString());
          }
        });
  }

  /** By their fields, because each provider has options that no interface shows. */
  public void addOptions(Object options, Set<String> ignoredFields) {
    ReflectionUtils.doWithFields(
        options.getClass(),
        field -> {
          ReflectionUtils.makeAccessible(field);
          Object value = field.get(options);
          if (!ObjectUtils.isEmpty(value)) {
            add("option", field.getName(), textOf(value));
          }
        },
        field ->
            !Modifier.isStatic(field.getModifiers()) && !ignoredFields.contains(field.getName()));
  }

  private String textOf(Object option) {
    if (BeanUtils.isSimpleValueType(option.getClass())) {
      return option.toString();
    }
    if (option instanceof Set<?> unordered) {
      return unordered.stream().map(this::textOf).sorted().toList().toString();
    }
    try {
      return JsonArguments.hashOf(
          "{\"\":" + values.writeUnchecked(option, MAX_OPTION_BYTES).json() + "}");
    } catch (UnfitValueException notData) {
      return "";
    }
  }

  /** Reflection finds methods and fields in another order in each JVM, so order does not count. */
  public String digest() {
    return Digests.id(entries.stream().sorted().toArray(String[]::new));
  }
}
