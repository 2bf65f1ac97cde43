package dev.agentresilience.effect.arguments;

import static java.util.Objects.requireNonNull;

import java.lang.invoke.MethodType;
import java.lang.reflect.Field;
import java.lang.reflect.Method;
import java.lang.reflect.Modifier;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.function.Consumer;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;
import org.springframework.asm.Type;
import org.springframework.objenesis.ObjenesisHelper;
import org.springframework.util.ClassUtils;
import org.springframework.util.ReflectionUtils;

/**
 * The fields in which a class keeps what it has worked out from its other fields. They are told by
 * how its code writes them, since a field that holds data can be declared just the same. To take
 * data for a cache would lose an effect, so whatever can get a value from outside is data.
 *
 * @param caches filled on first use by the method that returns them
 * @param selfSet set by the object itself, but not in a way that shows them to be caches
 * @param getters of the caches that a mapper could also set, by reflection
 */
record CachedFields(Set<Field> caches, Set<Field> selfSet, Map<Field, Getter> getters) {

  private record Getter(Method method, List<Field> filled) {}

  private static final Set<String> NO_GETTERS = Set.of("hashCode", "toString");

  private static final ClassValue<CachedFields> KNOWN =
      new ClassValue<>() {
        @Override
        protected CachedFields computeValue(Class<?> type) {
          return inspect(type);
        }
      };

  static boolean isCache(Field field) {
    return KNOWN.get(field.getDeclaringClass()).caches.contains(field);
  }

  /**
   * No bytecode shows what a mapper sets, so the value must be the one that its getter works out.
   */
  static boolean isCacheIn(Field field, Object owner) {
    Getter getter = KNOWN.get(field.getDeclaringClass()).getters.get(field);
    if (getter == null) {
      return isCache(field);
    }
    Object value = ReflectionUtils.getField(field, owner);
    if (Objects.equals(value, ArgumentHash.unset(field))) {
      return true;
    }
    try {
      Object held = callOnCopy(getter, owner, copy -> {});
      Consumer<Object> empty =
          copy ->
              getter.filled.forEach(
                  each -> ReflectionUtils.setField(each, copy, ArgumentHash.unset(each)));
      // A number is also marked as empty with -1.
      return areSame(held, callOnCopy(getter, owner, empty))
          || (field.getType().isPrimitive()
              && held instanceof Number number
              && number.longValue() != -1
              && held.equals(
                  callOnCopy(
                      getter, owner, copy -> ReflectionUtils.setField(field, copy, (byte) -1))));
    } catch (RuntimeException cannotBeWorkedOut) {
      return false;
    }
  }

  private static @Nullable Object callOnCopy(Getter getter, Object owner, Consumer<Object> change) {
    Object copy = ObjenesisHelper.newInstance(owner.getClass());
    for (Field field : DataClass.of(owner.getClass()).fields().values()) {
      ReflectionUtils.setField(field, copy, ReflectionUtils.getField(field, owner));
    }
    change.accept(copy);
    return ReflectionUtils.invokeMethod(getter.method, copy);
  }

  private static boolean areSame(@Nullable Object one, @Nullable Object other) {
    CanonicalJson json = new CanonicalJson(CanonicalJson.Detail.VALUE, ReflectionUtils::getField);
    try {
      return Objects.deepEquals(one, other) || json.write(one).equals(json.write(other));
    } catch (RuntimeException noDataAndSoNotBound) {
      return true;
    }
  }

  /** Whether it may be a cache all the same, so that a difference in it proves nothing. */
  static boolean isSelfSet(Field field) {
    return KNOWN.get(field.getDeclaringClass()).selfSet.contains(field);
  }

  private static CachedFields inspect(Class<?> type) {
    Set<Field> caches = new HashSet<>();
    Set<Field> selfSet = new HashSet<>();
    Map<Field, Getter> getters = new HashMap<>();
    List<FieldAccess> methods = type.isRecord() ? List.of() : FieldAccess.in(type, type);
    for (Field field : type.getDeclaredFields()) {
      if ((field.getModifiers() & (Modifier.STATIC | Modifier.PUBLIC | Modifier.PROTECTED)) != 0) {
        continue;
      }
      List<FieldAccess> writers = those(methods, method -> method.sets(field.getName()));
      if (isKotlinLazy(field) || isHashCode(field, writers, methods)) {
        caches.add(field);
      } else if (!writers.isEmpty()
          && writers.stream().allMatch(FieldAccess::takesNothing)
          && !isSetByNestmate(field)) {
        (writers.stream().allMatch(method -> fillsCache(method, type)) ? caches : selfSet)
            .add(field);
        if (caches.contains(field)) {
          writers.stream()
              .filter(method -> !NO_GETTERS.contains(method.name) && returns(method, field))
              .filter(method -> method.computed.contains(field.getName()))
              .findFirst()
              .ifPresent(method -> getters.put(field, getterOf(method, type)));
        }
      } else if (writers.stream()
          .anyMatch(method -> method.takesNothing() && fillsCache(method, type))) {
        // Filled on first use unless it was given, so it is data in one object and not in the next.
        selfSet.add(field);
      }
    }
    return new CachedFields(Set.copyOf(caches), Set.copyOf(selfSet), Map.copyOf(getters));
  }

  private static Getter getterOf(FieldAccess access, Class<?> type) {
    Method method = requireNonNull(ReflectionUtils.findMethod(type, access.name));
    method.trySetAccessible();
    return new Getter(
        method,
        Arrays.stream(type.getDeclaredFields())
            .filter(field -> access.sets(field.getName()) && field.trySetAccessible())
            .toList());
  }

  private static boolean isKotlinLazy(Field field) {
    return field.getName().endsWith("$delegate") && field.getType().getName().equals("kotlin.Lazy");
  }

  /** One that a constructor works out differs between JVMs if an enum is part of it. */
  private static boolean isHashCode(
      Field field, List<FieldAccess> writers, List<FieldAccess> methods) {
    List<FieldAccess> readers = those(methods, method -> method.read.contains(field.getName()));
    return field.getType() == int.class
        && !writers.isEmpty()
        && writers.stream().allMatch(method -> method.isConstructor() && method.hashes)
        && readers.stream().allMatch(method -> Set.of("hashCode", "equals").contains(method.name))
        && readers.stream()
            .anyMatch(method -> method.name.equals("hashCode") && method.read.size() == 1)
        && readers.stream()
            .noneMatch(method -> method.name.equals("equals") && method.read.size() == 1);
  }

  /** Anthropic's and OpenAI's objects note in {@code validate()} that they have been checked. */
  private static boolean fillsCache(FieldAccess method, Class<?> type) {
    if (method.name.equals("validate")) {
      return method.filled.equals(Set.of("validated"));
    }
    for (Field field : type.getDeclaredFields()) {
      if (method.filled.contains(field.getName())
          && method.computed.contains(field.getName())
          && method.read.contains(field.getName())
          && returns(method, field)
          && method.usesOtherState()
          // A list that a getter creates on first use is there to be added to.
          && (!method.creates || ClassUtils.isSimpleValueType(field.getType()))) {
        return true;
      }
    }
    return false;
  }

  private static boolean returns(FieldAccess method, Field field) {
    Class<?> primitive = MethodType.methodType(field.getType()).unwrap().returnType();
    return method.returned.equals(Type.getType(field.getType()))
        || method.returned.equals(Type.getType(primitive));
  }

  /** A builder can set the private fields of the class around it. */
  private static boolean isSetByNestmate(Field field) {
    Class<?> type = field.getDeclaringClass();
    List<FieldAccess> methods = new ArrayList<>();
    for (Class<?> mate : type.getNestMembers()) {
      if (mate != type) {
        methods.addAll(FieldAccess.in(mate, type));
      }
    }
    return methods.stream().anyMatch(method -> method.sets(field.getName()));
  }

  private static List<FieldAccess> those(List<FieldAccess> methods, Predicate<FieldAccess> test) {
    return methods.stream().filter(test).toList();
  }
}
