package dev.agentresilience.value;

import static java.util.Objects.requireNonNull;

import com.fasterxml.jackson.annotation.JsonCreator;
import com.fasterxml.jackson.annotation.JsonTypeInfo;
import com.fasterxml.jackson.databind.DeserializationFeature;
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import com.fasterxml.jackson.databind.annotation.JsonDeserialize;
import com.fasterxml.jackson.databind.json.JsonMapper;
import com.fasterxml.jackson.databind.jsontype.BasicPolymorphicTypeValidator;
import dev.agentresilience.value.adapter.ValueAdapter;
import java.lang.reflect.Modifier;
import java.util.Arrays;
import java.util.Optional;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import org.springframework.core.annotation.AnnotationUtils;
import org.springframework.core.annotation.MergedAnnotation;
import org.springframework.core.annotation.MergedAnnotations;
import org.springframework.util.ClassUtils;
import org.springframework.util.ReflectionUtils;
import org.springframework.util.function.SingletonSupplier;

/**
 * Stores the objects that only Jackson 2 can make as the JSON that it gives them: those of SDKs
 * such as Anthropic's and OpenAI's, and abstract types that name their class or builder to it.
 */
final class SdkAdapter implements ValueAdapter {

  private static final Supplier<ObjectMapper> PLAIN =
      SingletonSupplier.of(
          () ->
              JsonMapper.builder()
                  .findAndAddModules()
                  .disable(
                      DeserializationFeature.FAIL_ON_UNKNOWN_PROPERTIES,
                      DeserializationFeature.ADJUST_DATES_TO_CONTEXT_TIME_ZONE)
                  .polymorphicTypeValidator(BasicPolymorphicTypeValidator.builder().build())
                  .build());

  private static final ClassValue<Optional<Supplier<ObjectMapper>>> MAPPERS =
      new ClassValue<>() {
        @Override
        protected Optional<Supplier<ObjectMapper>> computeValue(Class<?> type) {
          return Optional.ofNullable(PlainData.isJdk(type) ? null : findMapper(type));
        }
      };

  private static @Nullable Supplier<ObjectMapper> findMapper(Class<?> type) {
    MergedAnnotation<JsonDeserialize> annotation =
        MergedAnnotations.from(type, MergedAnnotations.SearchStrategy.TYPE_HIERARCHY)
            .get(JsonDeserialize.class);
    boolean bound =
        annotation.isPresent()
            || Arrays.stream(type.getDeclaredConstructors())
                .anyMatch(constructor -> constructor.isAnnotationPresent(JsonCreator.class));
    Class<?> mappers = bound ? mappersOfSdk(type) : null;
    if (mappers != null) {
      return SingletonSupplier.of(
          () ->
              (ObjectMapper)
                  requireNonNull(
                      ReflectionUtils.invokeMethod(
                          ClassUtils.getMethod(mappers, "jsonMapper"), null)));
    }
    return annotation.getSource() instanceof Class<?> annotated
            && Modifier.isAbstract(annotated.getModifiers())
            && AnnotationUtils.findAnnotation(type, JsonTypeInfo.class) == null
        ? PLAIN
        : null;
  }

  /**
   * The SDKs that Stainless generates work only with their own mapper, and keep it in one place.
   */
  private static @Nullable Class<?> mappersOfSdk(Class<?> type) {
    String name = type.getName();
    for (int dot = name.lastIndexOf('.'); dot > 0; dot = name.lastIndexOf('.', dot - 1)) {
      String core = name.substring(0, dot) + ".core.";
      if (ClassUtils.isPresent(core + "JsonField", type.getClassLoader())
          && ClassUtils.isPresent(core + "ObjectMappers", type.getClassLoader())) {
        return ClassUtils.resolveClassName(core + "ObjectMappers", type.getClassLoader());
      }
    }
    return null;
  }

  @Override
  public boolean adapts(Class<?> type) {
    return MAPPERS.get(type).isPresent();
  }

  @Override
  public Class<?> storedClass() {
    return JsonNode.class;
  }

  @Override
  public Object toStored(Object value) {
    return MAPPERS.get(value.getClass()).orElseThrow().get().valueToTree(value);
  }

  @Override
  public Object fromStored(Object stored, Class<?> declared) {
    return MAPPERS.get(declared).orElseThrow().get().convertValue(stored, declared);
  }
}
