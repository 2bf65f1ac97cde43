package dev.agentresilience.effect;

import com.fasterxml.jackson.annotation.JsonAutoDetect.Visibility;
import java.util.Arrays;
import java.util.LinkedHashSet;
import java.util.Set;
import org.springframework.core.ResolvableType;
import org.springframework.util.ClassUtils;
import org.springframework.util.LinkedMultiValueMap;
import org.springframework.util.MultiValueMap;
import tools.jackson.core.JsonParser;
import tools.jackson.databind.DatabindContext;
import tools.jackson.databind.DeserializationContext;
import tools.jackson.databind.JavaType;
import tools.jackson.databind.KeyDeserializer;
import tools.jackson.databind.MapperFeature;
import tools.jackson.databind.ValueDeserializer;
import tools.jackson.databind.cfg.DateTimeFeature;
import tools.jackson.databind.cfg.EnumFeature;
import tools.jackson.databind.json.JsonMapper;
import tools.jackson.databind.jsontype.PolymorphicTypeValidator;
import tools.jackson.databind.module.SimpleModule;
import tools.jackson.databind.type.TypeFactory;

/**
 * The mapper for results and payloads. It is not the application's, whose settings may change or
 * lose detail.
 */
public final class ResultMapper {

  /** Cuts off a bound such as {@code T extends Comparable<T>}. */
  private static final int MAX_TYPE_DEPTH = 10;

  private ResultMapper() {}

  public static JsonMapper create() {
    SimpleModule types =
        new SimpleModule()
            .addAbstractTypeMapping(Set.class, LinkedHashSet.class)
            .addAbstractTypeMapping(MultiValueMap.class, LinkedMultiValueMap.class)
            .addDeserializer(Class.class, new NoClassValue<>())
            .addDeserializer(JavaType.class, new NoClassValue<>())
            .addKeyDeserializer(Class.class, new NoClassKey());
    return JsonMapper.builder()
        .changeDefaultVisibility(
            visibility ->
                visibility
                    .withFieldVisibility(Visibility.ANY)
                    .withCreatorVisibility(Visibility.ANY)
                    .withGetterVisibility(Visibility.NONE)
                    .withIsGetterVisibility(Visibility.NONE))
        .enable(MapperFeature.ALLOW_FINAL_FIELDS_AS_MUTATORS)
        .enable(DateTimeFeature.WRITE_DATES_WITH_ZONE_ID)
        .disable(
            DateTimeFeature.ADJUST_DATES_TO_CONTEXT_TIME_ZONE,
            DateTimeFeature.WRITE_DATES_WITH_CONTEXT_TIME_ZONE)
        .disable(EnumFeature.READ_ENUMS_USING_TO_STRING, EnumFeature.WRITE_ENUMS_USING_TO_STRING)
        .polymorphicTypeValidator(new NoClassIds())
        .addModule(types)
        .build();
  }

  /** Jackson's form of the type, boxed, with its variables resolved as far as Spring knows them. */
  public static JavaType javaType(ResolvableType type, TypeFactory factory) {
    Class<?> raw = type.toClass();
    return raw.isPrimitive()
        ? factory.constructType(ClassUtils.resolvePrimitiveIfNecessary(raw))
        : javaType(type, factory, 0);
  }

  private static JavaType javaType(ResolvableType type, TypeFactory factory, int depth) {
    if (type.isArray()) {
      return factory.constructArrayType(javaType(type.getComponentType(), factory, depth));
    }
    Class<?> raw = type.toClass();
    ResolvableType[] generics = type.getGenerics();
    if (generics.length == 0
        || generics.length != raw.getTypeParameters().length
        || depth == MAX_TYPE_DEPTH) {
      return factory.constructType(raw);
    }
    return factory.constructParametricType(
        raw,
        Arrays.stream(generics)
            .map(each -> javaType(each, factory, depth + 1))
            .toArray(JavaType[]::new));
  }

  private static final class NoClassIds extends PolymorphicTypeValidator {

    private static final long serialVersionUID = 1L;

    @Override
    public Validity validateBaseType(DatabindContext context, JavaType base) {
      throw new NotDataException(
          "uses class names as type ids in "
              + base.getRawClass().getName()
              + " (use JsonTypeInfo.Id.NAME)");
    }

    @Override
    public Validity validateSubClassName(DatabindContext context, JavaType base, String name) {
      return Validity.DENIED;
    }

    @Override
    public Validity validateSubType(DatabindContext context, JavaType base, JavaType subtype) {
      return Validity.DENIED;
    }
  }

  private static final class NoClassValue<T> extends ValueDeserializer<T> {

    @Override
    public T deserialize(JsonParser parser, DeserializationContext context) {
      throw NotDataException.holds(Class.class);
    }
  }

  private static final class NoClassKey extends KeyDeserializer {

    @Override
    public Object deserializeKey(String key, DeserializationContext context) {
      throw NotDataException.holds(Class.class);
    }
  }
}
