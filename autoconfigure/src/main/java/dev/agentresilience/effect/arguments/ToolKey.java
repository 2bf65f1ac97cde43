package dev.agentresilience.effect.arguments;

import dev.agentresilience.value.PlainData;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import org.springframework.core.ResolvableType;

/**
 * The key that a tool gives an effect.
 *
 * @param objects the parts that are in the text as their {@link #hashOf hash}, by that hash and in
 *     the order of the text
 */
public record ToolKey(String text, Map<String, Object> objects) {

  public static String hashOf(Object part) {
    return ArgumentHash.of(named(part));
  }

  private static Map<String, @Nullable Object> named(Object part) {
    return Collections.singletonMap("key", part);
  }

  /** The other texts that the same key may be stored under. */
  public List<String> earlierTexts(int most) {
    List<String> texts = new ArrayList<>(List.of(text));
    objects.forEach(
        (hash, part) -> {
          List<String> known = List.copyOf(texts);
          for (String earlier : EarlierHashes.of(named(part), EarlierHashes.Added.UNSET, most)) {
            known.stream()
                .limit(most + 1L - texts.size())
                .forEach(other -> texts.add(other.replace(hash, earlier)));
          }
        });
    return texts.subList(1, texts.size());
  }

  /** Its objects and the text around them, to be compared as arguments are. */
  public Arguments asArguments() {
    Map<String, @Nullable Object> values = new HashMap<>();
    Map<String, Arguments.Parameter> parameters = new HashMap<>();
    String around = text;
    for (Map.Entry<String, Object> part : objects.entrySet()) {
      String name = "part" + values.size();
      Class<?> type = part.getValue().getClass();
      boolean standsAlone = !PlainData.isJdk(type) && !DataClass.hasSupertype(type);
      around = around.replace(part.getKey(), name);
      values.put(name, part.getValue());
      parameters.put(
          name,
          new Arguments.Parameter(
              name, ResolvableType.forClass(standsAlone ? type : Object.class)));
    }
    values.put("text", around);
    parameters.put("text", new Arguments.Parameter("text", ResolvableType.forClass(String.class)));
    return new Arguments(values, parameters);
  }

  @Override
  public String toString() {
    return "a key";
  }
}
