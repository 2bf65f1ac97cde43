package dev.agentresilience.value;

import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.function.Predicate;
import java.util.stream.LongStream;
import org.jspecify.annotations.Nullable;
import tools.jackson.core.JsonParser;
import tools.jackson.core.JsonToken;
import tools.jackson.core.util.JsonParserDelegate;
import tools.jackson.databind.json.JsonMapper;

/**
 * Reads plain JSON, and offers each value's tags as its native type id. Jackson keeps such an id
 * with its token when it has to buffer.
 */
final class TagParser extends JsonParserDelegate {

  /** The tags of one value. */
  private static final class Tags {
    private final int position;
    private final List<String> names = new ArrayList<>(1);
    private boolean needed;

    Tags(int position) {
      this.position = position;
    }
  }

  private final Map<Long, Tags> byOffset = new HashMap<>();

  TagParser(JsonMapper mapper, StoredValue stored) {
    super(mapper.createParser(stored.json()));
    if (!stored.tags().isEmpty()) {
      long[] starts = valueOffsets(mapper, stored.json());
      stored
          .tags()
          .forEach(
              (tag, positions) -> {
                for (int position : positions) {
                  byOffset
                      .computeIfAbsent(starts[position], at -> new Tags(position))
                      .names
                      .add(tag);
                }
              });
    }
  }

  /** Where each scalar, array and object begins. */
  static long[] valueOffsets(JsonMapper mapper, String json) {
    LongStream.Builder offsets = LongStream.builder();
    try (JsonParser parser = mapper.createParser(json)) {
      for (JsonToken token = parser.nextToken(); token != null; token = parser.nextToken()) {
        if (startsValue(token)) {
          offsets.add(parser.currentTokenLocation().getCharOffset());
        }
      }
    }
    return offsets.build().toArray();
  }

  /** A tag of the current value that changes how it is read, and must therefore be stored. */
  static @Nullable String take(JsonParser parser, Predicate<String> wanted) {
    if (parser.getTypeId() instanceof Tags tags) {
      for (String name : tags.names) {
        if (wanted.test(name)) {
          tags.needed = true;
          return name;
        }
      }
    }
    return null;
  }

  static boolean take(JsonParser parser, String tag) {
    return take(parser, tag::equals) != null;
  }

  /** Looks at a tag whose presence leaves the value as it would be read with no tags. */
  static boolean has(JsonParser parser, String tag) {
    return parser.getTypeId() instanceof Tags tags && tags.names.contains(tag);
  }

  /** After reading, the tags with which another reader gets the same value. */
  Map<String, List<Integer>> neededTags() {
    Map<String, List<Integer>> needed = new TreeMap<>();
    for (Tags tags : new TreeMap<>(byOffset).values()) {
      if (tags.needed) {
        tags.names.forEach(
            name -> needed.computeIfAbsent(name, tag -> new ArrayList<>()).add(tags.position));
      }
    }
    return needed;
  }

  @Override
  public boolean canReadTypeId() {
    return !byOffset.isEmpty();
  }

  @Override
  public @Nullable Object getTypeId() {
    JsonToken token = currentToken();
    return byOffset.isEmpty() || token == null || !startsValue(token)
        ? null
        : byOffset.get(currentTokenLocation().getCharOffset());
  }

  private static boolean startsValue(JsonToken token) {
    return token.isScalarValue() || token.isStructStart();
  }
}
