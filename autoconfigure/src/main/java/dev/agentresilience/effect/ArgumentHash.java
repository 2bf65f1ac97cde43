package dev.agentresilience.effect;

import dev.agentresilience.effect.CanonicalJson.Detail;
import dev.agentresilience.store.Digests;
import java.util.Map;
import java.util.StringJoiner;
import org.jspecify.annotations.Nullable;

/** Tells whether two calls have the same arguments, in any process and after any restart. */
public final class ArgumentHash {

  private ArgumentHash() {}

  /**
   * The SHA-256 of the arguments' canonical JSON, as 43 characters of URL-safe Base64.
   *
   * @throws IllegalArgumentException if an argument is not plain data; it names the parameter
   */
  public static String of(Map<String, @Nullable Object> argumentsByName) {
    return Digests.ofJson(canonical(argumentsByName));
  }

  static String canonical(Map<String, @Nullable Object> argumentsByName) {
    CanonicalJson json = new CanonicalJson(Detail.VALUE);
    StringJoiner members = new StringJoiner(",", "{", "}");
    for (String name : argumentsByName.keySet().stream().sorted().toList()) {
      try {
        members.add(json.write(name) + ":" + json.write(argumentsByName.get(name)));
      } catch (RuntimeException failure) {
        throw new IllegalArgumentException(
            "The argument '"
                + name
                + "' cannot be compared with an earlier call's: it "
                + NotDataException.reasonFor(failure)
                + ". Pass plain data, or list the parameter in ignoreArguments.");
      }
    }
    return members.toString();
  }
}
