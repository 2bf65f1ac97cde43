package dev.agentresilience.value;

import dev.agentresilience.value.adapter.ValueAdapter;
import java.sql.Timestamp;
import java.util.Collection;
import java.util.Date;
import java.util.Map;
import java.util.Optional;
import org.jspecify.annotations.Nullable;
import tools.jackson.core.JsonParser;
import tools.jackson.databind.BeanDescription;
import tools.jackson.databind.DeserializationConfig;
import tools.jackson.databind.DeserializationContext;
import tools.jackson.databind.JavaType;
import tools.jackson.databind.KeyDeserializer;
import tools.jackson.databind.ValueDeserializer;
import tools.jackson.databind.deser.AbstractDeserializer;
import tools.jackson.databind.deser.Deserializers;
import tools.jackson.databind.deser.ValueDeserializerModifier;
import tools.jackson.databind.deser.bean.BeanDeserializer;
import tools.jackson.databind.deser.std.StdDeserializer;
import tools.jackson.databind.ext.jdk8.Jdk8OptionalDeserializer;
import tools.jackson.databind.jsontype.TypeDeserializer;
import tools.jackson.databind.type.CollectionType;
import tools.jackson.databind.type.MapType;
import tools.jackson.databind.type.ReferenceType;

/** Chooses the readers for the declared types that Jackson alone would read as something else. */
final class ValueReaders extends ValueDeserializerModifier implements Deserializers {
  private static final long serialVersionUID = 1L;

  private final transient LibraryTypes libraries;

  ValueReaders(LibraryTypes libraries) {
    this.libraries = libraries;
  }

  @Override
  public boolean hasDeserializerFor(DeserializationConfig config, Class<?> type) {
    return libraries.treesOf(type) != null || libraries.adapterOf(type) != null;
  }

  @Override
  public @Nullable ValueDeserializer<?> findBeanDeserializer(
      JavaType type, DeserializationConfig config, BeanDescription.Supplier bean) {
    Class<?> raw = type.getRawClass();
    if (UntypedReader.TYPES.contains(raw)) {
      return new UntypedReader(raw, libraries);
    }
    ValueAdapter adapter = libraries.adapterOf(raw);
    if (adapter == null) {
      return findTreeNodeDeserializer(type, config, bean);
    }
    JavaType stored = ValueMapper.storedType(adapter, type, config.getTypeFactory());
    return new StdDeserializer<>(type) {
      @Override
      public Object deserialize(JsonParser parser, DeserializationContext context) {
        return raw.cast(adapter.fromStored(context.readValue(parser, stored), raw));
      }
    };
  }

  @Override
  public @Nullable ValueDeserializer<?> findTreeNodeDeserializer(
      JavaType type, DeserializationConfig config, BeanDescription.Supplier bean) {
    JsonTrees<?> trees = libraries.treesOf(type.getRawClass());
    return trees == null ? null : trees.reader(type.getRawClass());
  }

  @Override
  public @Nullable ValueDeserializer<?> findCollectionDeserializer(
      CollectionType type,
      DeserializationConfig config,
      BeanDescription.Supplier bean,
      TypeDeserializer elementTypes,
      ValueDeserializer<?> elements) {
    return type.hasRawClass(Collection.class) ? new ContainerReader(type) : null;
  }

  @Override
  public @Nullable ValueDeserializer<?> findMapDeserializer(
      MapType type,
      DeserializationConfig config,
      BeanDescription.Supplier bean,
      KeyDeserializer keys,
      TypeDeserializer valueTypes,
      ValueDeserializer<?> values) {
    return type.hasRawClass(Map.class) ? new ContainerReader(type) : null;
  }

  @Override
  public ValueDeserializer<?> modifyDeserializer(
      DeserializationConfig config, BeanDescription.Supplier bean, ValueDeserializer<?> reader) {
    JavaType type = bean.getType();
    if (type.hasRawClass(Date.class) || type.hasRawClass(Timestamp.class)) {
      return new Scalars.DateReader(reader);
    }
    if (!SealedTypeReader.isSealed(type.getRawClass())) {
      return reader;
    }
    // An abstract type is left to a creator that it names, but not to a valueOf that Jackson found.
    boolean byVariant =
        type.isConcrete()
            || reader instanceof AbstractDeserializer
            || (reader instanceof BeanDeserializer
                && !Instantiators.namesItsCreator(type.getRawClass()));
    return byVariant ? new SealedTypeReader(type, reader) : reader;
  }

  @Override
  public @Nullable ValueDeserializer<?> findReferenceDeserializer(
      ReferenceType type,
      DeserializationConfig config,
      BeanDescription.Supplier bean,
      TypeDeserializer contentTypes,
      ValueDeserializer<?> content) {
    return type.hasRawClass(Optional.class)
        ? new NullTags.OptionalReader(
            new Jdk8OptionalDeserializer(type, null, contentTypes, content))
        : null;
  }
}
