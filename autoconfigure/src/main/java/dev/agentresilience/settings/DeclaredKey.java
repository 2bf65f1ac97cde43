package dev.agentresilience.settings;

import static java.util.Objects.requireNonNull;

import dev.agentresilience.quota.Rate;
import dev.agentresilience.settings.annotation.Format;
import dev.agentresilience.settings.annotation.Range;
import dev.agentresilience.settings.annotation.Secret;
import dev.agentresilience.spend.SpendLimit;
import java.lang.reflect.Parameter;
import java.lang.reflect.RecordComponent;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import org.jspecify.annotations.Nullable;
import org.springframework.boot.context.properties.bind.DataObjectPropertyName;
import org.springframework.boot.context.properties.bind.DefaultValue;
import org.springframework.core.ResolvableType;

/**
 * A key, as its record component declares it.
 *
 * @param name the dotted name below the root, or below an entry such as {@code domains.<name>}
 * @param type the type of the value, or of each item of a list or map
 */
record DeclaredKey(String name, Class<?> type, RecordComponent component, Parameter parameter) {

  private static final Map<Class<?>, List<DeclaredKey>> KEYS = new ConcurrentHashMap<>();
  private static final Map<Parameter, Object> DEFAULTS = new ConcurrentHashMap<>();

  /** The keys of a record and of the groups in it, down to values, lists and maps. */
  static List<DeclaredKey> of(Class<?> record) {
    return KEYS.computeIfAbsent(record, unseen -> of(record, ""));
  }

  static DeclaredKey named(Class<?> record, String name) {
    return of(record).stream().filter(key -> key.name.equals(name)).findFirst().orElseThrow();
  }

  private static List<DeclaredKey> of(Class<?> record, String prefix) {
    List<DeclaredKey> keys = new ArrayList<>();
    RecordComponent[] components = record.getRecordComponents();
    Parameter[] parameters = record.getDeclaredConstructors()[0].getParameters();
    for (int i = 0; i < components.length; i++) {
      ResolvableType type = ResolvableType.forType(components[i].getGenericType());
      boolean single = type.toClass() != List.class && type.toClass() != Map.class;
      String name = prefix + DataObjectPropertyName.toDashedForm(components[i].getName());
      DeclaredKey key =
          new DeclaredKey(
              name, (single ? type : type.getNested(2)).toClass(), components[i], parameters[i]);
      keys.addAll(single && key.hasKeys() ? of(key.type, name + ".") : List.of(key));
    }
    return keys;
  }

  boolean isList() {
    return component.getType() == List.class;
  }

  boolean isMap() {
    return component.getType() == Map.class;
  }

  /** Whether the items have keys of their own. */
  boolean hasKeys() {
    return type.isRecord() && type != Rate.class && type != SpendLimit.class;
  }

  boolean isNullable() {
    return component.getAnnotatedType().isAnnotationPresent(Nullable.class);
  }

  boolean isSecret() {
    return component.isAnnotationPresent(Secret.class);
  }

  Format.@Nullable Kind format() {
    Format format = component.getAnnotation(Format.class);
    return format == null ? null : format.value();
  }

  Range range() {
    return requireNonNull(component.getAnnotation(Range.class), () -> name + " needs a @Range");
  }

  /** Parsed once, since every domain asks for it. */
  Object defaultValue() {
    String text = requireNonNull(parameter.getAnnotation(DefaultValue.class)).value()[0];
    return DEFAULTS.computeIfAbsent(parameter, unseen -> ValueParser.parse(this, text));
  }
}
