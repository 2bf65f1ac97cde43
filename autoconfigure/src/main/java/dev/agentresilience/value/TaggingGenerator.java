package dev.agentresilience.value;

import java.io.ByteArrayOutputStream;
import java.io.OutputStream;
import java.nio.charset.StandardCharsets;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;
import tools.jackson.core.JsonGenerator;
import tools.jackson.core.util.JsonGeneratorDelegate;
import tools.jackson.databind.JacksonSerializable;
import tools.jackson.databind.JavaType;
import tools.jackson.databind.SerializationContext;
import tools.jackson.databind.json.JsonMapper;
import tools.jackson.databind.jsontype.TypeSerializer;

/** Writes plain JSON up to a limit, and notes beside it every tag that a reader could need. */
final class TaggingGenerator extends JsonGeneratorDelegate {

  private record Mark(int offset, String tag) {}

  private final LimitedOutput output;
  private final List<Mark> marks = new ArrayList<>();

  private TaggingGenerator(JsonMapper mapper, LimitedOutput output) {
    // By way of bytes, so that half a surrogate pair is escaped and survives a store's UTF-8.
    super(mapper.createGenerator(output), false);
    this.output = output;
  }

  /**
   * The value with all its tags.
   *
   * @param type the value's class, with the type arguments that are known
   */
  static StoredValue write(JsonMapper mapper, Object value, JavaType type, long maxBytes) {
    TaggingGenerator generator = new TaggingGenerator(mapper, new LimitedOutput(maxBytes));
    try (generator) {
      mapper.writeValue(generator, new Root(value, type));
    }
    ByteArrayOutputStream bytes = generator.output.bytes;
    Map<String, List<Integer>> tags = new TreeMap<>();
    if (!generator.marks.isEmpty()) {
      // In this charset a character's offset is its byte's.
      long[] starts = TagParser.valueOffsets(mapper, bytes.toString(StandardCharsets.ISO_8859_1));
      for (Mark mark : generator.marks) {
        int found = Arrays.binarySearch(starts, mark.offset());
        tags.computeIfAbsent(mark.tag(), tag -> new ArrayList<>())
            .add(found < 0 ? -found - 1 : found);
      }
    }
    return new StoredValue(bytes.toString(StandardCharsets.UTF_8), tags);
  }

  /** Tags the value that is written next. */
  static void tag(JsonGenerator generator, @Nullable String tag) {
    if (tag != null && generator instanceof TaggingGenerator tagging) {
      int offset = tagging.output.bytes.size() + tagging.streamWriteOutputBuffered();
      tagging.marks.add(new Mark(offset, tag));
    }
  }

  // Containers are tagged here, because Jackson configures their serializers only if unwrapped.

  @Override
  public JsonGenerator writeStartArray(Object container) {
    tag(this, ContainerReader.tagOf(container));
    return super.writeStartArray(container);
  }

  @Override
  public JsonGenerator writeStartArray(Object container, int size) {
    tag(this, ContainerReader.tagOf(container));
    return super.writeStartArray(container, size);
  }

  @Override
  public JsonGenerator writeStartObject(Object container) {
    tag(this, ContainerReader.tagOf(container));
    return super.writeStartObject(container);
  }

  @Override
  public JsonGenerator writeStartObject(Object container, int size) {
    tag(this, ContainerReader.tagOf(container));
    return super.writeStartObject(container, size);
  }

  /** Unlike {@code writerFor}, this writes the elements of a container by their own classes. */
  private record Root(Object value, JavaType type) implements JacksonSerializable {

    @Override
    public void serialize(JsonGenerator generator, SerializationContext context) {
      context.findTypedValueSerializer(type, true).serialize(value, generator, context);
    }

    @Override
    public void serializeWithType(
        JsonGenerator generator, SerializationContext context, TypeSerializer unused) {
      serialize(generator, context);
    }
  }

  private static final class LimitedOutput extends OutputStream {
    private final ByteArrayOutputStream bytes = new ByteArrayOutputStream();
    private final long maxBytes;

    LimitedOutput(long maxBytes) {
      this.maxBytes = maxBytes;
    }

    @Override
    public void write(int oneByte) {
      write(new byte[] {(byte) oneByte}, 0, 1);
    }

    @Override
    public void write(byte[] more, int offset, int length) {
      if ((long) bytes.size() + length > maxBytes) {
        throw new UnfitValueException.TooLarge(maxBytes);
      }
      bytes.write(more, offset, length);
    }
  }
}
