package dev.agentresilience.settings;

import static dev.agentresilience.store.DomainNames.canonical;
import static java.util.Objects.requireNonNull;

import dev.agentresilience.model.ChatSettings;
import dev.agentresilience.scope.ShareSettings;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/** Joins the keys under {@code plans.<name>.domains} with the domains that they name. */
final class PlanDomains {
  private static final String DOMAINS = "].domains[";
  static final List<String> OF_MODELS =
      List.of(ChatSettings.CHAT_DOMAIN, ChatSettings.EMBEDDING_DOMAIN);

  private final SettingValues values;

  /** The domain of each entry such as {@code plans[gold].domains[crm]}. */
  private final Map<String, String> domains = new HashMap<>();

  /** Finds each entry's domain. One of the models' needs no keys of its own for that. */
  PlanDomains(SettingValues values) {
    this.values = values;
    List<String> known = new ArrayList<>(values.namesIn("domains"));
    known.addAll(OF_MODELS);
    for (String entry : List.copyOf(values.entries.keySet())) {
      if (values.entries.get(entry) == ShareSettings.class) {
        String typed =
            entry.substring(entry.indexOf(DOMAINS) + DOMAINS.length(), entry.length() - 1);
        try {
          String domain = Spelling.domain(typed, known);
          values.entries.putIfAbsent("domains[" + domain + "]", DomainProperties.class);
          domains.put(entry, domain);
        } catch (BadValue bad) {
          values.report(
              entry,
              BadValue.quote(typed) + " " + requireNonNull(bad.getMessage()) + ".",
              bad.fix());
        }
      }
    }
  }

  /** Gives each entry the keys of its domain's {@code per-scope} that it does not set. */
  void inherit() {
    domains.forEach(
        (entry, domain) -> values.inheritAll("domains[" + domain + "].per-scope.", entry + "."));
  }

  /** A domain's share under each plan, by the plan's canonical name. */
  static Map<String, ShareSettings> sharesOf(
      String domain, ShareSettings perScope, Map<String, PlanProperties> plans) {
    Map<String, ShareSettings> shares = new HashMap<>();
    plans.forEach(
        (name, plan) ->
            shares.put(
                canonical(name),
                plan.domains().entrySet().stream()
                    .filter(entry -> canonical(entry.getKey()).equals(canonical(domain)))
                    .map(Map.Entry::getValue)
                    .findFirst()
                    .orElse(perScope)));
    return Map.copyOf(shares);
  }
}
