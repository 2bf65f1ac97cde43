package dev.agentresilience.autoconfigure;

import static dev.agentresilience.autoconfigure.DomainKeys.MANY;
import static dev.agentresilience.autoconfigure.DomainKeys.SPAN;
import static dev.agentresilience.autoconfigure.DomainKeys.WAIT;
import static dev.agentresilience.autoconfigure.Syntax.amount;
import static dev.agentresilience.autoconfigure.Syntax.count;
import static dev.agentresilience.autoconfigure.Syntax.flag;
import static dev.agentresilience.autoconfigure.Syntax.oneOf;

import dev.agentresilience.call.spec.DomainDefinition;
import dev.agentresilience.model.ChatSettings;
import dev.agentresilience.run.RunSettings;
import dev.agentresilience.store.StoreSettings;
import dev.agentresilience.store.StoreSettings.JdbcSettings;
import dev.agentresilience.store.StoreSettings.SchemaCreation;
import dev.agentresilience.store.StoreSettings.StoreType;
import dev.agentresilience.task.SchedulerSettings;
import dev.agentresilience.tool.Mistake;
import dev.agentresilience.tool.ToolSettings;
import java.time.Duration;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;
import org.springframework.core.env.Environment;

/**
 * Reads everything under {@code agent.resilience}. To add a key, ask for it here or in {@link
 * DomainKeys}; a test then names what {@link AgentResilienceProperties} and the manual lack.
 */
final class SettingsReader {

  private final Environment environment;
  private final Set<Mistake> mistakes = new LinkedHashSet<>();
  private final Set<String> known = new LinkedHashSet<>();
  private final Section root;
  private final Keys keys;

  SettingsReader(Environment environment) {
    this.environment = environment;
    SettingSources sources = new SettingSources(environment);
    root = new Section(SettingSources.PREFIX, sources.listed(), sources, mistakes);
    keys = new Keys(List.of(root));
  }

  boolean enabled() {
    return keys.get("enabled", flag(), "true");
  }

  DiagnosisSettings diagnosis() {
    return DiagnosisSettings.read(keys);
  }

  ResilienceSettings read() {
    enabled();
    DomainsReader domains = new DomainsReader(root);
    DomainDefinition defaults = domains.defaults();
    Map<String, DomainDefinition> configured = domains.domains();
    ChatSettings chat = new ChatReader(root, configured.keySet()).read();
    RunSettings run = run();
    StoreSettings store = store();
    AlertSettings alerts = AlertSettings.read(root, keys);
    DiagnosisSettings diagnosis = diagnosis();
    Duration approvalValidFor = keys.get("approval.valid-for", SPAN, "24h");
    Duration shutdownGrace = keys.get("shutdown.grace", WAIT, "20s");
    boolean schedulerEnabled = keys.get("scheduler.enabled", flag(), "true");
    SchedulerSettings scheduler =
        new TasksReader(root, configured.keySet()).read(defaults.effects().lease());
    Long envelopeMaxCalls = keys.optional("envelope.max-calls", amount(1, Syntax.MOST_TOKENS));

    List<ToolSettings> tools = ToolsReader.read(root);
    List<String> underDefaults = domains.keys().stream().map(key -> "defaults." + key).toList();
    root.reportUnknownKeys(underDefaults);
    known.addAll(root.keys());
    known.addAll(underDefaults);
    return new ResilienceSettings(
        defaults,
        configured,
        domains.modelDefaults(),
        chat,
        run,
        store,
        alerts,
        approvalValidFor,
        diagnosis,
        shutdownGrace,
        schedulerEnabled,
        scheduler,
        envelopeMaxCalls,
        tools,
        List.copyOf(mistakes));
  }

  /** The keys that {@link #read()} asked for, with a domain's under {@code defaults}. */
  Set<String> knownKeys() {
    return known;
  }

  private RunSettings run() {
    return new RunSettings(
        keys.get("run.max-retries", count(0, MANY), "100"),
        keys.get("run.max-repeats", count(1, MANY), "2"),
        keys.get("run.deadline", SPAN, "1h"),
        keys.optional("run.max-calls", amount(1, Syntax.MOST_TOKENS)),
        keys.optional("run.max-tokens", amount(1, Syntax.MOST_TOKENS)));
  }

  private StoreSettings store() {
    String prefix = keys.text("store.key-prefix");
    return new StoreSettings(
        keys.optional("store.type", oneOf(StoreType.class)),
        prefix != null ? prefix : applicationName(),
        keys.get("store.timeout", SPAN, "1s"),
        new JdbcSettings(
            keys.secret("store.jdbc.url"),
            keys.secret("store.jdbc.username"),
            keys.secret("store.jdbc.password"),
            keys.get("store.jdbc.initialize-schema", SettingsReader::schemaCreation, "embedded")));
  }

  private @Nullable String applicationName() {
    try {
      String name = environment.getProperty("spring.application.name", "").strip();
      return name.isEmpty() ? null : name;
    } catch (IllegalArgumentException unresolved) {
      root.report(
          "store.key-prefix",
          "Its default, spring.application.name, has a placeholder that cannot be resolved.",
          "Define the property that it names, or set this key.");
      return null;
    }
  }

  private static SchemaCreation schemaCreation(String text) {
    return switch (text.strip().toLowerCase(Locale.ROOT)) {
      case "true" -> SchemaCreation.ALWAYS;
      case "false" -> SchemaCreation.NEVER;
      default -> oneOf(SchemaCreation.class).parse(text);
    };
  }
}
