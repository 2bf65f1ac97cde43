package dev.agentresilience.tool;

import dev.agentresilience.value.PlainData;
import dev.agentresilience.value.TypeNames;
import java.io.DataInput;
import java.io.InputStream;
import java.io.OutputStream;
import java.io.Writer;
import java.lang.reflect.Field;
import java.lang.reflect.Modifier;
import java.nio.Buffer;
import java.nio.channels.Channel;
import java.nio.file.DirectoryStream;
import java.util.ArrayDeque;
import java.util.Arrays;
import java.util.Collection;
import java.util.Collections;
import java.util.Deque;
import java.util.Enumeration;
import java.util.IdentityHashMap;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.Spliterator;
import java.util.stream.BaseStream;
import org.jspecify.annotations.Nullable;
import org.springframework.core.io.Resource;
import org.springframework.core.io.buffer.DataBuffer;
import org.springframework.util.ClassUtils;
import org.springframework.util.ReflectionUtils;

/**
 * Finds arguments that a body uses up. A second body would send what is left of a source, or add to
 * what the first has written, and pass for a success.
 */
final class ReadOnceArguments {
  /** Enough for a stream in a request in a command, and too few to reach a client's sockets. */
  private static final int MOST_OBJECTS_DEEP = 3;

  private static final List<Class<?>> TYPES =
      List.of(
          InputStream.class,
          Readable.class,
          DataInput.class,
          OutputStream.class,
          Writer.class,
          Channel.class,
          Buffer.class,
          DataBuffer.class,
          BaseStream.class,
          DirectoryStream.class,
          Iterator.class,
          Enumeration.class,
          Spliterator.class);

  /** By name, because their modules are optional. A Flux may be the body of a request. */
  private static final Set<String> NAMES =
      Set.of(
          "java.sql.ResultSet",
          "javax.xml.stream.XMLStreamReader",
          "javax.xml.transform.stream.StreamSource",
          "okio.Source",
          "okio.Sink",
          "okhttp3.ResponseBody",
          "reactor.core.publisher.Flux");

  private static final ClassValue<Boolean> IS_READ_ONCE =
      new ClassValue<>() {
        @Override
        protected Boolean computeValue(Class<?> type) {
          return TYPES.stream().anyMatch(known -> known.isAssignableFrom(type))
              || TypeNames.isAnyOf(type, NAMES);
        }
      };

  private record Held(Object value, int depth) {}

  private final Deque<Held> open = new ArrayDeque<>();
  private final Set<Object> seen = Collections.newSetFromMap(new IdentityHashMap<>());

  private ReadOnceArguments() {}

  /** Whether any of the values is such a thing, or holds one. */
  static boolean isAmong(List<@Nullable Object> values) {
    ReadOnceArguments search = new ReadOnceArguments();
    values.forEach(value -> search.add(value, 0));
    for (Held next = search.open.poll(); next != null; next = search.open.poll()) {
      Object value = next.value;
      if (IS_READ_ONCE.get(value.getClass())
          || (value instanceof Resource resource && resource.isOpen())) {
        return true;
      }
      search.addPartsOf(value, next.depth);
    }
    return false;
  }

  private void add(@Nullable Object value, int depth) {
    if (value != null && !ClassUtils.isSimpleValueType(value.getClass()) && seen.add(value)) {
      open.add(new Held(value, depth));
    }
  }

  private void addPartsOf(Object value, int depth) {
    elementsOf(value).forEach(element -> add(element, depth));
    if (depth < MOST_OBJECTS_DEEP) {
      // A lambda often captures a whole bean, whose own streams the call does not use up.
      int next = ClassUtils.isLambdaClass(value.getClass()) ? MOST_OBJECTS_DEEP : depth + 1;
      ReflectionUtils.doWithFields(
          value.getClass(),
          field -> add(ReflectionUtils.getField(field, value), next),
          ReadOnceArguments::canHoldOne);
    }
  }

  private static boolean canHoldOne(Field field) {
    return !Modifier.isStatic(field.getModifiers())
        && !field.getType().isPrimitive()
        && !field.getName().startsWith("this$")
        && !PlainData.isJdk(field.getDeclaringClass())
        && field.trySetAccessible();
  }

  /** Only the JDK's collections are asked, since another's may load its elements to answer. */
  private static List<?> elementsOf(Object value) {
    if (value instanceof Object[] array) {
      return Arrays.asList(array);
    }
    if (value instanceof Optional<?> optional) {
      return optional.stream().toList();
    }
    if (value instanceof Map.Entry<?, ?> entry) {
      return Collections.singletonList(entry.getValue());
    }
    Class<?> type = PlainData.jdkAncestorOf(value.getClass());
    if (type == Object.class || Modifier.isAbstract(type.getModifiers())) {
      return List.of();
    }
    try {
      if (value instanceof Map<?, ?> map) {
        return Arrays.asList(map.values().toArray());
      }
      return value instanceof Collection<?> elements
          ? Arrays.asList(elements.toArray())
          : List.of();
    } catch (RuntimeException changedMeanwhile) {
      return List.of();
    }
  }
}
