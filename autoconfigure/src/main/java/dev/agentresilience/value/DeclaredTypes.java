package dev.agentresilience.value;

import com.fasterxml.jackson.annotation.JacksonInject;
import com.fasterxml.jackson.annotation.JsonCreator;
import com.fasterxml.jackson.annotation.JsonIgnore;
import com.fasterxml.jackson.annotation.JsonTypeInfo;
import java.lang.annotation.Annotation;
import java.lang.reflect.AnnotatedElement;
import java.lang.reflect.Field;
import java.lang.reflect.Method;
import java.lang.reflect.Modifier;
import java.security.CodeSource;
import java.util.Arrays;
import java.util.Collection;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.springframework.core.ResolvableType;
import org.springframework.core.annotation.AnnotationUtils;
import org.springframework.util.ClassUtils;
import tools.jackson.databind.annotation.JsonDeserialize;

/**
 * Finds the part of a declared type that no value could come back from. It uses only reflection,
 * because making a mapper is a large part of a small application's start. Where an annotation tells
 * Jackson how to read a type, it is trusted, and each value is checked when it is written.
 */
final class DeclaredTypes {
  private final LibraryTypes libraries;
  private final Set<Class<?>> seen = new HashSet<>();

  DeclaredTypes(LibraryTypes libraries) {
    this.libraries = libraries;
  }

  /** Throws {@link UnfitValueException}, with the place that the caller names or a field's. */
  void check(ResolvableType type, String place) {
    check(type, place, new HashSet<>());
  }

  /** A class's fields are checked once, with its type arguments left out and checked apart. */
  private void check(ResolvableType type, String place, Set<Object> enclosing) {
    Class<?> raw = type.toClass();
    if (ClassUtils.isVoidType(raw)
        || UntypedReader.TYPES.contains(raw)
        || !enclosing.add(type.getType())) {
      return;
    }
    if (!hasOwnReader(raw, place)) {
      for (ResolvableType part : partsOf(type, place)) {
        check(part, place, new HashSet<>(enclosing));
      }
      if (!isContainer(raw) && seen.add(raw)) {
        checkClass(raw, place);
      }
    }
  }

  private static boolean isContainer(Class<?> raw) {
    return raw.isArray()
        || raw == Iterable.class
        || Collection.class.isAssignableFrom(raw)
        || Map.class.isAssignableFrom(raw);
  }

  /** The type arguments of an application's class may be mere markers, so only fields count. */
  private List<ResolvableType> partsOf(ResolvableType type, String place) {
    Class<?> raw = type.toClass();
    if (type.isArray()) {
      return List.of(type.getComponentType());
    }
    if (Map.class.isAssignableFrom(raw)) {
      checkKey(type.asMap().getGeneric(0).toClass(), place);
      return List.of(type.asMap().getGeneric(1));
    }
    if (Collection.class.isAssignableFrom(raw)) {
      return List.of(type.asCollection().getGeneric(0));
    }
    if (PlainData.isJdk(raw) || libraries.adapterOf(raw) != null) {
      return List.of(type.getGenerics());
    }
    return Arrays.stream(raw.getTypeParameters())
        .filter(variable -> isHeldBy(raw, variable.getName()))
        .map(variable -> type.getGeneric(List.of(raw.getTypeParameters()).indexOf(variable)))
        .toList();
  }

  private static boolean isHeldBy(Class<?> raw, String variable) {
    return SealedTypeReader.isSealed(raw)
        || Arrays.stream(raw.getDeclaredFields())
            .filter(DeclaredTypes::isStored)
            .anyMatch(
                field ->
                    field.getGenericType().getTypeName().matches("(.*[< ])?" + variable + "\\b.*"));
  }

  private void checkClass(Class<?> raw, String place) {
    if (libraries.treesOf(raw) != null || libraries.adapterOf(raw) != null) {
      return;
    }
    if (!PlainData.isData(raw)) {
      throw unfit(raw, place, "which is not plain data");
    }
    if (PlainData.isJdk(raw) || raw.isEnum()) {
      return;
    }
    if (SealedTypeReader.isSealed(raw)) {
      SealedTypeReader.of(raw).forEach(variant -> check(ResolvableType.forClass(variant), place));
    } else if (Modifier.isAbstract(raw.getModifiers())) {
      throw unfit(raw, place, "which is neither a concrete class nor sealed");
    }
    if (raw.isMemberClass() && !Modifier.isStatic(raw.getModifiers())) {
      throw unfit(raw, place, "an inner class that is not static");
    }
    if (!Modifier.isAbstract(raw.getModifiers())) {
      PlainData.fieldsOf(raw).forEach(field -> checkField(field, raw));
    }
  }

  private void checkField(Field field, Class<?> owner) {
    String place = " in " + owner.getName() + "." + field.getName();
    if (isStored(field) && !hasOwnReader(field, place) && !(isOpen(field) && isOfLibrary(owner))) {
      check(ResolvableType.forField(field, owner), place);
    }
  }

  /** Its open fields often stay null, and its user cannot seal them, so each value is checked. */
  private static boolean isOfLibrary(Class<?> type) {
    CodeSource source = type.getProtectionDomain().getCodeSource();
    return source != null && String.valueOf(source.getLocation()).matches(".*\\.jar(!/)?");
  }

  private static boolean isOpen(Field field) {
    ResolvableType type = ResolvableType.forField(field);
    return Stream.concat(Stream.of(type), Stream.of(type.getGenerics()))
        .map(ResolvableType::toClass)
        .anyMatch(
            raw ->
                Modifier.isAbstract(raw.getModifiers())
                    && !raw.isArray()
                    && !raw.isSealed()
                    && !PlainData.isJdk(raw)
                    && PlainData.isData(raw));
  }

  private static boolean isStored(Field field) {
    return !Modifier.isTransient(field.getModifiers())
        && !Modifier.isStatic(field.getModifiers())
        && !field.isAnnotationPresent(JsonIgnore.class)
        && !field.isAnnotationPresent(JacksonInject.class);
  }

  private static boolean hasOwnReader(AnnotatedElement element, String place) {
    JsonTypeInfo info = find(element, JsonTypeInfo.class);
    if (info != null
        && (info.use() == JsonTypeInfo.Id.CLASS || info.use() == JsonTypeInfo.Id.MINIMAL_CLASS)) {
      throw new UnfitValueException(
          "uses class names as type ids%s (use JsonTypeInfo.Id.NAME)"
              .formatted(element instanceof Class<?> type ? " in " + type.getName() : place));
    }
    boolean byName = info != null && info.use() != JsonTypeInfo.Id.NONE;
    if (element instanceof Class<?> type) {
      return find(type, JsonDeserialize.class) != null
          || (byName && Modifier.isAbstract(type.getModifiers()))
          || Arrays.stream(type.getDeclaredMethods())
              .anyMatch(method -> method.isAnnotationPresent(JsonCreator.class));
    }
    return byName || find(element, JsonDeserialize.class) != null;
  }

  private static <A extends Annotation> @Nullable A find(
      AnnotatedElement element, Class<A> annotation) {
    return element instanceof Class<?> type
        ? AnnotationUtils.findAnnotation(type, annotation)
        : AnnotationUtils.findAnnotation(element, annotation);
  }

  /** A key is stored as text, and a record's own {@code toString} cannot be read back. */
  private static void checkKey(Class<?> key, String place) {
    if (PlainData.isJdk(key) || key.isEnum()) {
      return;
    }
    boolean annotated =
        Stream.<AnnotatedElement[]>of(
                new Class<?>[] {key}, key.getDeclaredFields(), key.getDeclaredMethods())
            .flatMap(Arrays::stream)
            .flatMap(element -> Arrays.stream(element.getAnnotations()))
            .anyMatch(annotation -> annotation.annotationType().getName().contains(".jackson."));
    Method text = ClassUtils.getMethodIfAvailable(key, "toString");
    boolean ownText =
        text != null
            && text.getDeclaringClass() != Object.class
            && !(key.isRecord() && Modifier.isFinal(text.getModifiers()));
    if (!annotated && !ownText) {
      throw unfit(key, place, "which as a map's key needs a @JsonValue and a @JsonCreator");
    }
  }

  private static UnfitValueException unfit(Class<?> type, String place, String why) {
    return new UnfitValueException("holds a " + type.getName() + place + ", " + why);
  }
}
