package dev.agentresilience.value;

import com.fasterxml.jackson.annotation.JsonFormat;
import dev.agentresilience.value.adapter.ValueAdapter;
import java.util.Optional;
import org.jspecify.annotations.Nullable;
import tools.jackson.core.JsonGenerator;
import tools.jackson.databind.BeanDescription;
import tools.jackson.databind.JavaType;
import tools.jackson.databind.SerializationConfig;
import tools.jackson.databind.SerializationContext;
import tools.jackson.databind.ValueSerializer;
import tools.jackson.databind.jsontype.TypeSerializer;
import tools.jackson.databind.ser.Serializers;
import tools.jackson.databind.ser.ValueSerializerModifier;
import tools.jackson.databind.ser.std.DelegatingSerializer;
import tools.jackson.databind.type.ArrayType;

/** Tags what Jackson writes, and stops it before it drains a stream. */
final class ValueWriters extends ValueSerializerModifier implements Serializers {
  private static final long serialVersionUID = 1L;

  private final transient LibraryTypes libraries;

  ValueWriters(LibraryTypes libraries) {
    this.libraries = libraries;
  }

  @Override
  public @Nullable ValueSerializer<?> findSerializer(
      SerializationConfig config,
      JavaType type,
      BeanDescription.Supplier bean,
      JsonFormat.Value format) {
    JsonTrees<?> trees = libraries.treesOf(type.getRawClass());
    if (trees != null) {
      return trees.writer();
    }
    ValueAdapter adapter = libraries.adapterOf(type.getRawClass());
    if (adapter == null) {
      return null;
    }
    JavaType stored = ValueMapper.storedType(adapter, type, config.getTypeFactory());
    return new ValueSerializer<>() {
      @Override
      public void serialize(Object value, JsonGenerator generator, SerializationContext context) {
        context.findValueSerializer(stored).serialize(adapter.toStored(value), generator, context);
      }
    };
  }

  @Override
  public @Nullable ValueSerializer<?> findTreeNodeSerializer(
      SerializationConfig config,
      JavaType type,
      BeanDescription.Supplier bean,
      JsonFormat.Value format) {
    return findSerializer(config, type, bean, format);
  }

  @Override
  public ValueSerializer<?> modifySerializer(
      SerializationConfig config, BeanDescription.Supplier bean, ValueSerializer<?> writer) {
    Class<?> type = bean.getBeanClass();
    if (type == String.class) {
      return writer;
    }
    String tag = type == Optional.class ? NullTags.OPTIONAL : libraries.tagOf(type);
    return new Tagging(
        writer, PlainData.isData(type), tag == null ? SealedTypeReader.tagOf(type) : tag);
  }

  @Override
  public ValueSerializer<?> modifyArraySerializer(
      SerializationConfig config,
      ArrayType type,
      BeanDescription.Supplier bean,
      ValueSerializer<?> writer) {
    return type.getContentType().isPrimitive() || type.hasRawClass(String[].class)
        ? new Tagging(writer, true, null)
        : writer;
  }

  private static final class Tagging extends DelegatingSerializer {
    private final boolean data;
    private final @Nullable String classTag;

    Tagging(ValueSerializer<?> delegate, boolean data, @Nullable String classTag) {
      super(delegate);
      this.data = data;
      this.classTag = classTag;
    }

    @Override
    protected ValueSerializer<Object> newDelegatingInstance(ValueSerializer<?> delegate) {
      return new Tagging(delegate, data, classTag);
    }

    @Override
    public void serialize(Object value, JsonGenerator generator, SerializationContext context) {
      requireData(value);
      if (!isUnwrappingSerializer()) {
        TaggingGenerator.tag(generator, classTag);
        TaggingGenerator.tag(generator, Scalars.tagOf(value));
        TaggingGenerator.tag(generator, Scalars.nanosTagOf(value));
      }
      super.serialize(value, generator, context);
    }

    /** Its annotations say how the type is stored, so it needs no tag. */
    @Override
    public void serializeWithType(
        Object value, JsonGenerator generator, SerializationContext context, TypeSerializer types) {
      requireData(value);
      super.serializeWithType(value, generator, context, types);
    }

    private void requireData(Object value) {
      if (!data) {
        throw UnfitValueException.holds(value.getClass());
      }
    }
  }
}
