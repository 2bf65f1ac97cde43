package dev.agentresilience.autoconfigure;

import static dev.agentresilience.store.DomainNames.canonical;

import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * One property as a source gives it.
 *
 * @param name the whole name, for messages
 * @param path the elements of the name that are still to be matched
 * @param source the source's place in the environment; the lowest wins
 * @param fromVariable whether it is an environment variable, where an underscore stands for a dot
 *     or for a dash
 */
record Assignment(
    String name, List<String> path, Object value, String origin, int source, boolean fromVariable) {

  /** What follows the key in this one's path, or null if the path does not begin with it. */
  @Nullable Assignment below(String key) {
    int next = 0;
    for (String wanted : fromVariable ? new String[] {key} : key.split("\\.", -1)) {
      String rest = canonical(wanted);
      do {
        if (next == path.size()) {
          return null;
        }
        String element = canonical(path.get(next++));
        if (!rest.startsWith(element)) {
          return null;
        }
        rest = rest.substring(element.length());
      } while (fromVariable && !rest.isEmpty());
      if (!rest.isEmpty()) {
        return null;
      }
    }
    return skip(next);
  }

  Assignment skip(int elements) {
    return new Assignment(
        name, path.subList(elements, path.size()), value, origin, source, fromVariable);
  }

  /** True for what YAML makes of {@code key:}, {@code key: []} and an empty map. */
  boolean isEmpty() {
    return value instanceof Map<?, ?> map ? map.isEmpty() : value.toString().isBlank();
  }

  /** Leaves out the value, which can be a password. */
  @Override
  public String toString() {
    return name;
  }
}
