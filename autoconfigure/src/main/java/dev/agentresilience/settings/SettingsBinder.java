package dev.agentresilience.settings;

import static dev.agentresilience.store.DomainNames.canonical;
import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import dev.agentresilience.Effect;
import dev.agentresilience.call.spec.DomainDefinition;
import dev.agentresilience.envelope.CallOrder;
import dev.agentresilience.model.ChatSettings;
import dev.agentresilience.model.ChatSettings.Entry;
import dev.agentresilience.task.definition.SchedulerSettings;
import dev.agentresilience.task.definition.TaskSettings;
import dev.agentresilience.tool.listed.ToolSettings;
import java.math.BigDecimal;
import java.util.ArrayList;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;
import org.springframework.boot.context.properties.bind.BindContext;
import org.springframework.boot.context.properties.bind.BindHandler;
import org.springframework.boot.context.properties.bind.Bindable;
import org.springframework.boot.context.properties.bind.Binder;
import org.springframework.boot.context.properties.bind.UnboundConfigurationPropertiesException;
import org.springframework.boot.context.properties.source.ConfigurationPropertyName;
import org.springframework.core.env.Environment;
import org.springframework.util.ClassUtils;

/** Gives each domain what it inherits, binds the records, and checks what spans several keys. */
final class SettingsBinder implements BindHandler {
  private static final String DEFAULTS = "defaults.";
  private static final String MODEL_DEFAULTS = "model-defaults";
  private static final long WINDOW_BEFORE_SUCCESSOR = 10;
  private static final DeclaredKey TOTAL_TIMEOUT =
      DeclaredKey.named(DomainProperties.class, "timeout.total");

  private final Environment environment;
  private final SettingValues values;

  SettingsBinder(Environment environment) {
    this.environment = environment;
    values = new SettingValues(environment);
  }

  ResilienceSettings bind() {
    PlanDomains plans = new PlanDomains(values);
    Map<String, List<String>> calls = callsWithoutCycles();
    inheritInDomains();
    plans.inherit();
    inheritKeyPrefix();
    requireEffects();
    requireInputPrices();
    values.entries.forEach((entry, record) -> values.orderPairs(entry + ".", record));
    Binder binder = new Binder(values.toSource());
    AgentResilienceProperties keys =
        binder.bindOrCreate("", Bindable.of(AgentResilienceProperties.class), this);

    Map<String, DomainDefinition> domains = new LinkedHashMap<>();
    keys.domains()
        .forEach(
            (name, domain) ->
                domains.put(
                    name,
                    domain.toDefinition(
                        requireNonNull(calls.get(name)),
                        PlanDomains.sharesOf(name, domain.perScope(), keys.plans()))));
    Map<String, TaskSettings> tasks = new LinkedHashMap<>();
    keys.tasks()
        .forEach((name, task) -> tasks.put(name, task.toSettings("tasks[" + name + "].", values)));
    return new ResilienceSettings(
        keys.defaults().toDefinition(keys.defaults().calls(), Map.of()),
        Collections.unmodifiableMap(domains),
        binder
            .bindOrCreate(MODEL_DEFAULTS, DomainProperties.class)
            .toDefinition(keys.defaults().calls(), Map.of()),
        checkChat(keys.chat()),
        keys.run(),
        keys.store(),
        keys.alerts(),
        keys.approval().validFor(),
        keys.diagnosis(),
        keys.shutdown().grace(),
        keys.scheduler().enabled(),
        new SchedulerSettings(
            keys.scheduler().workers(),
            keys.scheduler().pollInterval(),
            // Both leases tell when a process is dead.
            requireNonNullElse(keys.scheduler().lease(), keys.defaults().idempotency().lease()),
            binder.bindOrCreate("task-defaults", TaskProperties.class).toSettings("", values),
            Collections.unmodifiableMap(tasks)),
        keys.envelope().maxCalls(),
        checkTools(keys.tools()),
        Collections.unmodifiableMap(keys.prices()),
        keys.spend(),
        Collections.unmodifiableMap(keys.plans()),
        List.copyOf(values.mistakes));
  }

  /** Values arrive parsed, so all that Boot can refuse is a gap in a list of entries. */
  @Override
  public @Nullable Object onFailure(
      ConfigurationPropertyName name, Bindable<?> target, BindContext context, Exception error)
      throws Exception {
    if (!(error instanceof UnboundConfigurationPropertiesException)) {
      throw error;
    }
    values.report(
        name.toString(),
        "The list's entries are not numbered 0, 1, 2 and so on.",
        SettingValues.WHOLE_LIST);
    return null;
  }

  /** A domain's own key wins, then its preset, then {@code defaults}, then the preset of that. */
  private void inheritInDomains() {
    inheritPreset(DEFAULTS, null);
    List<String> prefixes = new ArrayList<>(List.of(MODEL_DEFAULTS + "."));
    inheritPreset(MODEL_DEFAULTS + ".", Preset.MODEL);
    for (String name : values.namesIn("domains")) {
      // Giving one of the models' own domains a key must not take its preset away.
      boolean model = PlanDomains.OF_MODELS.contains(canonical(name));
      prefixes.add("domains[" + name + "].");
      inheritPreset("domains[" + name + "].", model ? Preset.MODEL : null);
    }
    prefixes.forEach(prefix -> values.inheritAll(DEFAULTS, prefix));
    shortenBreakersInChain();
    prefixes.add(DEFAULTS);
    for (String prefix : prefixes) {
      values.orderPairs(prefix, DomainProperties.class);
      values.inherit(
          prefix + "rate-limit.max-wait",
          requireNonNullElse(
              values.get(prefix + TOTAL_TIMEOUT.name()), TOTAL_TIMEOUT.defaultValue()));
    }
  }

  /** Opening early costs little where another model can answer, so the breaker looks back less. */
  private void shortenBreakersInChain() {
    for (int i = 0;
        values.get("chat.models[" + (i + 1) + "].domain") != null
            || values.get("chat.models[" + i + "].pool") != null;
        i++) {
      String wanted = canonical(String.valueOf(values.get("chat.models[" + i + "].domain")));
      String prefix =
          values.namesIn("domains").stream()
              .filter(name -> canonical(name).equals(wanted))
              .map(name -> "domains[" + name + "].")
              .findFirst()
              .orElse(MODEL_DEFAULTS + ".");
      if (values.get(prefix + "breaker.minimum-calls") == null) {
        values.inherit(prefix + "breaker.window", WINDOW_BEFORE_SUCCESSOR);
      }
    }
  }

  private void inheritPreset(String prefix, @Nullable Preset standard) {
    Preset preset = values.get(prefix + "preset") instanceof Preset named ? named : standard;
    if (preset != null) {
      preset.keys().forEach((key, value) -> values.inherit(prefix + key, value));
    }
  }

  private void inheritKeyPrefix() {
    String key = "store.key-prefix";
    try {
      String name =
          values.get(key) == null ? environment.getProperty("spring.application.name", "") : "";
      if (!name.isBlank()) {
        values.inherit(key, name.strip());
      }
    } catch (IllegalArgumentException unresolved) {
      values.report(
          key,
          "Its default, spring.application.name, has a placeholder that cannot be resolved.",
          "Define the property that it names, or set this key.");
    }
  }

  private Map<String, List<String>> callsWithoutCycles() {
    Map<String, List<String>> calls = new LinkedHashMap<>();
    for (String name : values.namesIn("domains")) {
      Object own = values.get("domains[" + name + "].calls");
      List<?> callees =
          (List<?>)
              (own != null ? own : requireNonNullElse(values.get(DEFAULTS + "calls"), List.of()));
      // That every domain calls the gateway does not mean that the gateway calls itself.
      calls.put(
          name,
          callees.stream()
              .map(String::valueOf)
              .filter(callee -> own != null || !callee.equals(name))
              .collect(Collectors.toCollection(ArrayList::new)));
    }
    for (List<String> cycle :
        CallOrder.of(calls.keySet(), name -> requireNonNull(calls.get(name))).cycles()) {
      String caller = cycle.get(0);
      String callee = cycle.get(1 % cycle.size());
      values.report(
          "domains." + caller + ".calls",
          "The calls form a cycle: " + String.join(" -> ", cycle) + " -> " + caller + ".",
          "Remove " + callee + " here, or split a domain in two. A cycle has no worst case.");
      requireNonNull(calls.get(caller)).remove(callee);
    }
    return calls;
  }

  private ChatSettings checkChat(ChatSettings chat) {
    List<String> domains = new ArrayList<>(values.namesIn("domains"));
    domains.add(ChatSettings.CHAT_DOMAIN);
    Map<String, Entry> models = new LinkedHashMap<>();
    for (int i = 0; i < chat.models().size(); i++) {
      String prefix = "chat.models[" + i + "].";
      Entry entry = chat.models().get(i);
      String domain = ChatSettings.CHAT_DOMAIN;
      try {
        if (isSet(
            prefix + "domain", "Name a domain for this model, and give that the preset model.")) {
          domain =
              Spelling.domain(
                  entry.domain(),
                  domains,
                  "Add "
                      + PropertyMatcher.fullName("domains." + entry.domain() + ".preset")
                      + "=model.");
        }
      } catch (BadValue bad) {
        values.refuse(prefix + "domain", requireNonNull(bad.getMessage()), bad.fix());
      }
      if (isSet(prefix + "bean", "Name the bean of a chat model, such as anthropicChatModel.")
          && models.putIfAbsent(
                  entry.name(), new Entry(entry.bean(), domain, entry.model(), poolOf(entry)))
              != null) {
        values.report(
            prefix + "bean",
            BadValue.quote(entry.name()) + " is in the list already.",
            "Remove this entry, or give it another model.");
      }
    }
    return new ChatSettings(List.copyOf(models.values()), chat.maxWait());
  }

  private static @Nullable String poolOf(Entry entry) {
    return entry.pool() == null || entry.pool().isBlank() ? null : canonical(entry.pool());
  }

  private Map<String, ToolSettings> checkTools(Map<String, ToolSettings> tools) {
    if (!tools.isEmpty()
        && !ClassUtils.isPresent("org.springframework.ai.tool.ToolCallback", null)
        && !ClassUtils.isPresent("dev.langchain4j.service.AiServices", null)) {
      values.report(
          "tools",
          "These keys guard the tools of Spring AI and LangChain4j, and neither is on the class path.",
          "Remove them, and put @AgentTool on the tools' methods.");
    }
    return Collections.unmodifiableMap(tools);
  }

  private void requireEffects() {
    for (String name : values.namesIn("tools")) {
      String prefix = "tools[" + name + "].";
      if (values.get(prefix + "effect") == null) {
        values.report(
            prefix + "effect",
            "It is missing. It has no default, so that a forgotten key cannot repeat a payment.",
            "Set it to none, keyed or once.");
        // An effect that fits the other keys keeps them from being reported too.
        values.inherit(
            prefix + "effect", values.get(prefix + "key") == null ? Effect.NONE : Effect.ONCE);
      }
    }
  }

  private void requireInputPrices() {
    for (String name : values.namesIn("prices")) {
      String key = "prices[" + name + "].input";
      isSet(key, "Give the price of a million input tokens, or 0 for a model that is free.");
      values.inherit(key, BigDecimal.ZERO);
    }
  }

  private boolean isSet(String name, String fix) {
    if (values.get(name) == null) {
      values.report(name, "It is missing.", fix);
    }
    return values.get(name) != null;
  }
}
