package dev.agentresilience.autoconfigure;

import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import org.springframework.boot.context.properties.source.ConfigurationProperty;
import org.springframework.boot.context.properties.source.ConfigurationPropertyName;
import org.springframework.boot.context.properties.source.ConfigurationPropertyName.Form;
import org.springframework.boot.context.properties.source.ConfigurationPropertySource;
import org.springframework.boot.context.properties.source.ConfigurationPropertySources;
import org.springframework.boot.context.properties.source.IterableConfigurationPropertySource;
import org.springframework.core.env.Environment;
import org.springframework.core.env.SystemEnvironmentPropertySource;

/**
 * What the environment holds under {@code agent.resilience}.
 *
 * <p>Boot's {@code Binder} is not used on it, because it splits {@code 40,000/m} at the comma,
 * takes {@code CLAUDE_SMALL} for two levels of a map, and cannot say which of two keys was set
 * higher up.
 */
final class SettingSources {

  static final String PREFIX = "agent.resilience";

  private static final ConfigurationPropertyName ROOT = ConfigurationPropertyName.of(PREFIX);

  private final Environment environment;
  private final List<Assignment> listed = new ArrayList<>();
  private final Map<Integer, ConfigurationPropertySource> unlistable = new LinkedHashMap<>();

  SettingSources(Environment environment) {
    this.environment = environment;
    int place = 0;
    for (ConfigurationPropertySource source : ConfigurationPropertySources.get(environment)) {
      if (source instanceof IterableConfigurationPropertySource names) {
        for (ConfigurationPropertyName name : names) {
          if (ROOT.isAncestorOf(name)) {
            listed.add(assignment(name, source, place));
          }
        }
      } else {
        unlistable.put(place, source);
      }
      place++;
    }
  }

  /** Every property that a source lists, the winning source's first. */
  List<Assignment> listed() {
    return listed;
  }

  /** Asks the sources that cannot list their names, such as JNDI, for one property. */
  List<Assignment> lookUp(String property) {
    ConfigurationPropertyName name =
        ConfigurationPropertyName.ofIfValid(property.toLowerCase(Locale.ROOT));
    List<Assignment> found = new ArrayList<>();
    unlistable.forEach(
        (place, source) -> {
          if (name != null && source.getConfigurationProperty(name) != null) {
            Assignment whole = assignment(name, source, place);
            found.add(whole.skip(whole.path().size()));
          }
        });
    return found;
  }

  String resolvePlaceholders(String text) {
    try {
      return environment.resolveRequiredPlaceholders(text);
    } catch (IllegalArgumentException unresolved) {
      throw new BadValue(
          "has a placeholder that cannot be resolved",
          "Define the property that it names, or give it a default as in ${NAME:default}.");
    }
  }

  private static Assignment assignment(
      ConfigurationPropertyName name, ConfigurationPropertySource source, int place) {
    ConfigurationProperty property = source.getConfigurationProperty(name);
    List<String> path = new ArrayList<>();
    StringBuilder typed = new StringBuilder(PREFIX);
    for (int i = ROOT.getNumberOfElements(); i < name.getNumberOfElements(); i++) {
      String element = name.getElement(i, Form.ORIGINAL);
      path.add(element);
      typed.append(name.isNumericIndex(i) ? "[" + element + "]" : "." + element);
    }
    return new Assignment(
        typed.toString(),
        path,
        property == null ? "" : property.getValue(),
        property == null || property.getOrigin() == null ? "" : property.getOrigin().toString(),
        place,
        source.getUnderlyingSource() instanceof SystemEnvironmentPropertySource);
  }
}
