package dev.agentresilience.settings;

import dev.agentresilience.call.spec.DomainDefinition;
import dev.agentresilience.tool.MistakesException;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.charset.StandardCharsets;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.springframework.boot.env.YamlPropertySourceLoader;
import org.springframework.core.env.SystemEnvironmentPropertySource;
import org.springframework.core.io.ByteArrayResource;
import org.springframework.mock.env.MockEnvironment;

/** Settings for tests, written as a user writes them and read by the real reader. */
public final class TestSettings {

  private TestSettings() {}

  /**
   * A domain with these keys, such as {@code retry.max-attempts=3}, and the defaults for the rest.
   * The domains that {@code calls} names count as configured.
   */
  public static DomainDefinition domain(String... keys) {
    MockEnvironment environment = environment("domains.under-test.", keys);
    environment.setProperty("agent.resilience.domains.under-test", "");
    for (String callee :
        environment.getProperty("agent.resilience.domains.under-test.calls", "").split(",", -1)) {
      if (!callee.isBlank()) {
        environment.setProperty("agent.resilience.domains." + callee.strip(), "");
      }
    }
    return read(environment).domains().get("under-test");
  }

  /** Several domains, from keys such as {@code outer.calls=inner}. */
  public static Map<String, DomainDefinition> domains(String... keys) {
    return read(environment("domains.", keys)).domains();
  }

  /** The domains of a whole {@code application.yml}. */
  public static Map<String, DomainDefinition> domainsInYaml(String yaml) {
    return read(yaml(yaml)).domains();
  }

  /** Every key outside the maps of domains, tasks and tools. */
  static List<String> declaredKeys() {
    return DeclaredKey.of(AgentResilienceProperties.class).stream()
        .filter(key -> !(key.isMap() && key.hasKeys()))
        .map(DeclaredKey::name)
        .toList();
  }

  public static MockEnvironment yaml(String yaml) {
    MockEnvironment environment = new MockEnvironment();
    try {
      new YamlPropertySourceLoader()
          .load("application.yml", new ByteArrayResource(yaml.getBytes(StandardCharsets.UTF_8)))
          .forEach(environment.getPropertySources()::addLast);
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
    return environment;
  }

  public static MockEnvironment environment(String prefix, String... keys) {
    MockEnvironment environment = new MockEnvironment();
    for (String key : keys) {
      String[] parts = key.split("=", 2);
      environment.setProperty("agent.resilience." + prefix + parts[0], parts[1]);
    }
    return environment;
  }

  /** Adds variables such as {@code RUN_DEADLINE=5s}, which win over all that it has. */
  public static MockEnvironment withVariables(MockEnvironment environment, String... variables) {
    Map<String, Object> values = new LinkedHashMap<>();
    for (String variable : variables) {
      String[] parts = variable.split("=", 2);
      values.put("AGENT_RESILIENCE_" + parts[0], parts[1]);
    }
    environment
        .getPropertySources()
        .addFirst(new SystemEnvironmentPropertySource("systemEnvironment", values));
    return environment;
  }

  private static ResilienceSettings read(MockEnvironment environment) {
    ResilienceSettings settings = ResilienceSettings.read(environment);
    if (!settings.mistakes().isEmpty()) {
      throw new MistakesException(settings.mistakes());
    }
    return settings;
  }
}
