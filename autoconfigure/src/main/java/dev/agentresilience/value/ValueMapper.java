package dev.agentresilience.value;

import com.fasterxml.jackson.annotation.JsonAutoDetect.Visibility;
import com.fasterxml.jackson.annotation.JsonFormat;
import com.fasterxml.jackson.annotation.JsonInclude;
import dev.agentresilience.value.adapter.ValueAdapter;
import java.util.Arrays;
import java.util.LinkedHashSet;
import java.util.Set;
import org.jspecify.annotations.Nullable;
import org.springframework.core.ResolvableType;
import org.springframework.util.ClassUtils;
import org.springframework.util.LinkedMultiValueMap;
import org.springframework.util.MultiValueMap;
import tools.jackson.core.JsonParser;
import tools.jackson.core.StreamWriteConstraints;
import tools.jackson.core.json.JsonFactory;
import tools.jackson.databind.DatabindContext;
import tools.jackson.databind.DeserializationContext;
import tools.jackson.databind.DeserializationFeature;
import tools.jackson.databind.JavaType;
import tools.jackson.databind.KeyDeserializer;
import tools.jackson.databind.MapperFeature;
import tools.jackson.databind.ValueDeserializer;
import tools.jackson.databind.cfg.DateTimeFeature;
import tools.jackson.databind.cfg.EnumFeature;
import tools.jackson.databind.cfg.MapperConfig;
import tools.jackson.databind.deser.DeserializationProblemHandler;
import tools.jackson.databind.introspect.Annotated;
import tools.jackson.databind.introspect.JacksonAnnotationIntrospector;
import tools.jackson.databind.json.JsonMapper;
import tools.jackson.databind.jsontype.PolymorphicTypeValidator;
import tools.jackson.databind.module.SimpleModule;
import tools.jackson.databind.type.TypeFactory;

/**
 * The mapper for stored values. It is not the application's, whose settings may change or lose
 * detail.
 */
final class ValueMapper {

  /** Cuts off a bound such as {@code T extends Comparable<T>}. */
  private static final int MAX_TYPE_DEPTH = 10;

  /** Ends a cycle long before the stack does. */
  private static final int MAX_DEPTH = 200;

  private ValueMapper() {}

  static JsonMapper create(LibraryTypes libraries) {
    SimpleModule types =
        new Tags(libraries)
            .addAbstractTypeMapping(Set.class, LinkedHashSet.class)
            .addAbstractTypeMapping(MultiValueMap.class, LinkedMultiValueMap.class)
            .addDeserializer(Class.class, new NoClassValue<>())
            .addDeserializer(JavaType.class, new NoClassValue<>())
            .addKeyDeserializer(Class.class, new NoClassKey());
    return JsonMapper.builder(
            JsonFactory.builder()
                .streamWriteConstraints(
                    StreamWriteConstraints.builder().maxNestingDepth(MAX_DEPTH).build())
                .build())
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
        // A stored value outlives a deploy, so a field that only one side has does no harm.
        .disable(
            DeserializationFeature.FAIL_ON_UNKNOWN_PROPERTIES,
            DeserializationFeature.FAIL_ON_NULL_FOR_PRIMITIVES,
            DeserializationFeature.ACCEPT_FLOAT_AS_INT)
        .addHandler(new VariantNames())
        .polymorphicTypeValidator(new NoClassIds())
        .addModule(types)
        .build();
  }

  /** The same, but it ignores the annotations that leave out an empty field or round a time. */
  static JsonMapper unabridged(JsonMapper mapper) {
    return mapper.rebuild().annotationIntrospector(new Unabridged()).build();
  }

  static JavaType storedType(ValueAdapter adapter, JavaType adapted, TypeFactory factory) {
    Class<?> stored = adapter.storedClass();
    return stored.getTypeParameters().length == 0
        ? factory.constructType(stored)
        : factory.constructParametricType(stored, adapted.containedTypeOrUnknown(0));
  }

  /** Jackson's form of the type, boxed, with its variables resolved as far as Spring knows them. */
  static JavaType javaType(ResolvableType type, TypeFactory factory) {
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

  private static final class Tags extends SimpleModule {

    private static final long serialVersionUID = 1L;

    private final transient LibraryTypes libraries;

    Tags(LibraryTypes libraries) {
      this.libraries = libraries;
    }

    @Override
    public void setupModule(SetupContext context) {
      super.setupModule(context);
      ValueWriters writers = new ValueWriters(libraries);
      ValueReaders readers = new ValueReaders(libraries);
      context
          .addSerializers(writers)
          .addSerializerModifier(writers)
          .overrideDefaultNullValueSerializer(new NullTags.Writer())
          .addDeserializers(readers)
          .addDeserializerModifier(readers)
          .addValueInstantiators(new Instantiators());
    }
  }

  private static final class Unabridged extends JacksonAnnotationIntrospector {

    private static final long serialVersionUID = 1L;

    @Override
    public JsonFormat.@Nullable Value findFormat(MapperConfig<?> config, Annotated annotated) {
      return null;
    }

    @Override
    public JsonInclude.Value findPropertyInclusion(MapperConfig<?> config, Annotated annotated) {
      return JsonInclude.Value.empty();
    }
  }

  /** The key that names a sealed type's variant is no field of it, but is not misspelt either. */
  private static final class VariantNames extends DeserializationProblemHandler {
    @Override
    public boolean handleUnknownProperty(
        DeserializationContext context,
        JsonParser parser,
        ValueDeserializer<?> reader,
        Object bean,
        String name) {
      return name.equals(SealedTypeReader.NAME_FIELD) && parser.currentToken().isScalarValue();
    }
  }

  private static final class NoClassIds extends PolymorphicTypeValidator {

    private static final long serialVersionUID = 1L;

    @Override
    public Validity validateBaseType(DatabindContext context, JavaType base) {
      throw new UnfitValueException(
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
      throw UnfitValueException.holds(Class.class);
    }
  }

  private static final class NoClassKey extends KeyDeserializer {

    @Override
    public Object deserializeKey(String key, DeserializationContext context) {
      throw UnfitValueException.holds(Class.class);
    }
  }
}
