package dev.agentresilience.settings;

import static java.util.Objects.requireNonNull;

import dev.agentresilience.quota.Rate;
import dev.agentresilience.settings.annotation.Format;
import dev.agentresilience.settings.annotation.Range;
import dev.agentresilience.settings.annotation.Secret;
import dev.agentresilience.spend.SpendLimit;
import java.lang.reflect.Constructor;
import java.lang.reflect.Parameter;
import java.lang.reflect.RecordComponent;
import java.net.URI;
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
  private static final Map<Class<?>, List<DeclaredKey>> COMPONENTS = new ConcurrentHashMap<>();
  private static final Map<Parameter, Object> DEFAULTS = new ConcurrentHashMap<>();

  /** The keys of a record and of the groups in it, down to values, lists and maps. */
  static List<DeclaredKey> of(Class<?> record) {
    return KEYS.computeIfAbsent(record, unseen -> of(record, ""));
  }

  /** A record's own components, in which a group is one key. */
  static List<DeclaredKey> componentsOf(Class<?> record) {
    return COMPONENTS.computeIfAbsent(record, DeclaredKey::read);
  }

  static DeclaredKey named(Class<?> record, String name) {
    return of(record).stream().filter(key -> key.name.equals(name)).findFirst().orElseThrow();
  }

  private static List<DeclaredKey> of(Class<?> record, String prefix) {
    List<DeclaredKey> keys = new ArrayList<>();
    for (DeclaredKey own : componentsOf(record)) {
      if (own.hasKeys() && !own.isList() && !own.isMap()) {
        keys.addAll(of(own.type, prefix + own.name + "."));
      } else {
        keys.add(new DeclaredKey(prefix + own.name, own.type, own.component, own.parameter));
      }
    }
    return keys;
  }

  private static List<DeclaredKey> read(Class<?> record) {
    List<DeclaredKey> keys = new ArrayList<>();
    RecordComponent[] components = record.getRecordComponents();
    Parameter[] parameters = record.getDeclaredConstructors()[0].getParameters();
    for (int i = 0; i < components.length; i++) {
      Class<?> type = components[i].getType();
      if (type == List.class || type == Map.class) {
        type = ResolvableType.forType(components[i].getGenericType()).getNested(2).toClass();
      }
      String name = DataObjectPropertyName.toDashedForm(components[i].getName());
      keys.add(new DeclaredKey(name, type, components[i], parameters[i]));
    }
    return keys;
  }

  /** That of the record which holds it. */
  Constructor<?> constructor() {
    return (Constructor<?>) parameter.getDeclaringExecutable();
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

  boolean hasDefault() {
    return parameter.isAnnotationPresent(DefaultValue.class);
  }

  /** Parsed once, since every domain asks for it. */
  Object defaultValue() {
    return DEFAULTS.computeIfAbsent(parameter, unseen -> parseDefault());
  }

  private Object parseDefault() {
    String text = requireNonNull(parameter.getAnnotation(DefaultValue.class)).value()[0];
    // Checking an address loads the JDK's HTTP client, which most applications never use.
    return type == URI.class ? URI.create(text) : ValueParser.parse(this, text);
  }
}
