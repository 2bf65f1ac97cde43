package dev.agentresilience.effect.arguments;

import dev.agentresilience.value.PlainData;
import dev.agentresilience.value.TypeNames;
import dev.agentresilience.value.UnfitValueException;
import java.lang.reflect.Field;
import java.lang.reflect.Modifier;
import java.util.Collection;
import java.util.HashMap;
import java.util.Map;
import java.util.Set;
import org.springframework.util.ClassUtils;

/**
 * The fields that hold the state of an application's class. Getters are not used: they may hide
 * state, or compute something new on each call.
 *
 * @param fields by name; one that hides an inherited field has a {@code ^} for each that it hides
 * @param polymorphic whether it shares a supertype of the application's with other classes
 */
record DataClass(Map<String, Field> fields, boolean polymorphic) {

  /** Sources of data, beside those that {@link PlainData} knows. */
  private static final Set<String> OTHER_RESOURCES =
      Set.of("org.reactivestreams.Publisher", "java.net.http.HttpResponse");

  private static final ClassValue<DataClass> KNOWN =
      new ClassValue<>() {
        @Override
        protected DataClass computeValue(Class<?> type) {
          return inspect(type);
        }
      };

  static DataClass of(Class<?> type) {
    return KNOWN.get(type);
  }

  /** The name without the package, so that moving a class does not change a stored hash. */
  static String localName(Class<?> type) {
    return type.getName().substring(type.getName().lastIndexOf('.') + 1);
  }

  /** Whether it has one that is not the JDK's. */
  static boolean hasSupertype(Class<?> type) {
    return (!PlainData.isJdk(type) && !PlainData.isJdk(type.getSuperclass()))
        || !ClassUtils.getAllInterfacesForClassAsSet(type).stream().allMatch(PlainData::isJdk);
  }

  private static DataClass inspect(Class<?> type) {
    boolean polymorphic = hasSupertype(type);
    if (type.isEnum()) {
      return new DataClass(Map.of(), polymorphic);
    }
    boolean container = Collection.class.isAssignableFrom(type) || Map.class.isAssignableFrom(type);
    if (!container
        && (!PlainData.isMadeOfFields(type) || TypeNames.isAnyOf(type, OTHER_RESOURCES))) {
      throw UnfitValueException.holds(type);
    }
    Map<String, Field> fields = new HashMap<>();
    addFields(type, fields);
    return new DataClass(Map.copyOf(fields), polymorphic);
  }

  private static void addFields(Class<?> type, Map<String, Field> fields) {
    if (PlainData.isJdk(type)) {
      return;
    }
    addFields(type.getSuperclass(), fields);
    for (Field field : type.getDeclaredFields()) {
      boolean outerInstance = field.isSynthetic() && field.getName().startsWith("this$");
      if (Modifier.isStatic(field.getModifiers()) || outerInstance) {
        continue;
      }
      if (!field.trySetAccessible()) {
        throw new UnfitValueException(
            "holds a " + type.getName() + ", whose module does not open it");
      }
      String name = field.getName();
      while (fields.putIfAbsent(name, field) != null) {
        name += "^";
      }
    }
  }
}
