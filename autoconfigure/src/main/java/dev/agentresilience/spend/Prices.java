package dev.agentresilience.spend;

import static dev.agentresilience.store.DomainNames.canonical;

import java.util.HashMap;
import java.util.Map;
import java.util.Optional;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * Finds a model's price. Names are compared by their letters and digits, which are all that an
 * environment variable keeps, and never by a prefix: o1-pro costs ten times what o1 does.
 */
final class Prices {

  private static final Pattern RELEASE = Pattern.compile("(20\\d\\d[01]\\d[0-3]\\d|latest)$");

  private final Map<String, Price> byName = new HashMap<>();

  /** Empty where two releases of a model differ in price. */
  private final Map<String, Optional<Price>> byUndatedName = new HashMap<>();

  Prices(Map<String, Price> settings) {
    settings.forEach(
        (name, price) -> {
          byName.put(canonical(name), price);
          byUndatedName.merge(
              undated(name), Optional.of(price), (a, b) -> a.equals(b) ? a : Optional.empty());
        });
  }

  private static String undated(String name) {
    return RELEASE.matcher(canonical(name)).replaceFirst("");
  }

  boolean isEmpty() {
    return byName.isEmpty();
  }

  /** A name with a date and one without stand for each other, unless each has its own price. */
  @Nullable Price of(String model) {
    Price own = byName.get(canonical(model));
    if (own != null) {
      return own;
    }
    String undated = undated(model);
    return undated.equals(canonical(model))
        ? byUndatedName.getOrDefault(undated, Optional.empty()).orElse(null)
        : byName.get(undated);
  }

  /**
   * The name by which an answer is priced. The request's decides, since a gateway with prices of
   * its own answers with the maker's name, but the response may know which release it was.
   */
  String nameToCharge(String requested, @Nullable String answered) {
    if (answered == null) {
      return requested;
    }
    boolean isPricedRelease =
        byName.containsKey(canonical(answered)) && undated(answered).equals(undated(requested));
    return isPricedRelease || (of(requested) == null && of(answered) != null)
        ? answered
        : requested;
  }
}
