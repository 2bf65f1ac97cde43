package dev.agentresilience.test;

import java.util.LinkedHashMap;
import java.util.Map;
import java.util.stream.Stream;
import org.springframework.boot.context.properties.source.ConfigurationPropertyName;
import org.springframework.boot.env.OriginTrackedMapPropertySource;
import org.springframework.context.ConfigurableApplicationContext;
import org.springframework.core.env.MutablePropertySources;
import org.springframework.core.env.PropertySource;

/** Edits what an application's files say under {@code agent.resilience}. */
final class FileSettings {
  private FileSettings() {}

  /** Takes out these keys, and all below them. */
  static void leaveOut(ConfigurableApplicationContext context, String... sections) {
    MutablePropertySources sources = context.getEnvironment().getPropertySources();
    for (PropertySource<?> source : sources) {
      if (source instanceof OriginTrackedMapPropertySource file) {
        Map<String, Object> kept = new LinkedHashMap<>(file.getSource());
        kept.keySet().removeIf(key -> isIn(key, sections));
        sources.replace(
            file.getName(), new OriginTrackedMapPropertySource(file.getName(), kept, true));
      }
    }
  }

  private static boolean isIn(String key, String[] sections) {
    ConfigurationPropertyName name = ConfigurationPropertyName.adapt(key, '.');
    return Stream.of(sections)
        .map(section -> ConfigurationPropertyName.of("agent.resilience." + section))
        .anyMatch(section -> section.equals(name) || section.isAncestorOf(name));
  }
}
