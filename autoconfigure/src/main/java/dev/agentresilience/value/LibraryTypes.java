package dev.agentresilience.value;

import dev.agentresilience.value.adapter.AwsAdapter;
import dev.agentresilience.value.adapter.SpringDataAdapters;
import dev.agentresilience.value.adapter.StripeAdapter;
import dev.agentresilience.value.adapter.ValueAdapter;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import org.springframework.util.ClassUtils;
import tools.jackson.core.JsonParser;

/** The types of other libraries that are not stored by their fields, as far as they are present. */
final class LibraryTypes {
  private final List<ValueAdapter> adapters;
  private final List<JsonTrees<?>> trees = new ArrayList<>();

  /** Those that come back where only {@code Object} is declared. The tags are stored. */
  private final Map<String, Class<?>> byTag = new HashMap<>();

  LibraryTypes(List<ValueAdapter> given) {
    adapters = new ArrayList<>(given);
    add("node", new Jackson3Trees());
    if (isPresent("com.fasterxml.jackson.databind.JsonNode")) {
      add("jackson2-node", new Jackson2Trees());
      adapters.add(new SdkAdapter());
    }
    if (isPresent("com.stripe.model.StripeObject")) {
      adapters.add(new StripeAdapter());
    }
    if (isPresent("software.amazon.awssdk.awscore.AwsResponse")) {
      adapters.add(new AwsAdapter());
    }
    if (isPresent("org.springframework.data.domain.Page")) {
      adapters.addAll(SpringDataAdapters.all());
      byTag.putAll(SpringDataAdapters.byTag());
    }
  }

  private void add(String tag, JsonTrees<?> kind) {
    trees.add(kind);
    byTag.put(tag, kind.nodeClass);
  }

  private static boolean isPresent(String name) {
    return ClassUtils.isPresent(name, LibraryTypes.class.getClassLoader());
  }

  @Nullable ValueAdapter adapterOf(Class<?> type) {
    return adapters.stream().filter(adapter -> adapter.adapts(type)).findFirst().orElse(null);
  }

  @Nullable JsonTrees<?> treesOf(Class<?> type) {
    return trees.stream()
        .filter(kind -> kind.nodeClass.isAssignableFrom(type))
        .findFirst()
        .orElse(null);
  }

  @Nullable String tagOf(Class<?> type) {
    return byTag.entrySet().stream()
        .filter(known -> known.getValue().isAssignableFrom(type))
        .map(Map.Entry::getKey)
        .findFirst()
        .orElse(null);
  }

  /** The type that the current value's tag names, or null. */
  @Nullable Class<?> tagged(JsonParser parser) {
    String tag = TagParser.take(parser, byTag::containsKey);
    return tag == null ? null : byTag.get(tag);
  }
}
