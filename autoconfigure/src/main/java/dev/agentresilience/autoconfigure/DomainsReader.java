package dev.agentresilience.autoconfigure;

import static java.util.Objects.requireNonNull;

import dev.agentresilience.call.spec.DomainDefinition;
import dev.agentresilience.envelope.CallOrder;
import dev.agentresilience.model.ChatSettings;
import dev.agentresilience.store.DomainNames;
import java.util.ArrayList;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Reads {@code defaults} and {@code domains}, giving each domain what it inherits. */
final class DomainsReader {

  private static final String CALLS = "calls";

  private final Section root;
  private final Section defaults;
  private final List<Section> inherited;
  private final DomainSections domains;

  DomainsReader(Section root) {
    this.root = root;
    defaults = root.child("defaults", root.group("defaults"));
    inherited = withPreset(defaults, null);
    // Keys are known by being asked for, and the domains cannot be told apart without them.
    DomainKeys.read(new Keys(inherited), List.of());
    defaults.items(CALLS);
    domains = new DomainSections(root, "domains", keys());
  }

  /** The keys that a domain takes. */
  Set<String> keys() {
    return defaults.keys();
  }

  DomainDefinition defaults() {
    defaults.reportUnknownKeys(List.of());
    return DomainKeys.read(new Keys(inherited), calls(defaults));
  }

  Map<String, DomainDefinition> domains() {
    Map<String, List<String>> calls = new LinkedHashMap<>();
    domains.byName().forEach((name, section) -> calls.put(name, callsOf(name, section)));
    breakCycles(calls);

    Map<String, DomainDefinition> definitions = new LinkedHashMap<>();
    domains
        .byName()
        .forEach(
            (name, section) -> {
              Keys keys =
                  new Keys(
                      Stream.concat(
                              withPreset(section, presetOf(name)).stream(), inherited.stream())
                          .toList());
              definitions.put(
                  name, DomainKeys.read(keys, List.copyOf(requireNonNull(calls.get(name)))));
              section.reportUnknownKeys(List.of());
            });
    return Collections.unmodifiableMap(definitions);
  }

  DomainDefinition modelDefaults() {
    Section preset = root.child("presets", Preset.MODEL.assignments());
    return DomainKeys.read(
        new Keys(Stream.concat(Stream.of(preset), inherited.stream()).toList()), calls(defaults));
  }

  /** Giving one of the models' own domains a key must not take its preset away. */
  private static @Nullable Preset presetOf(String name) {
    return List.of(ChatSettings.CHAT_DOMAIN, ChatSettings.EMBEDDING_DOMAIN)
            .contains(DomainNames.canonical(name))
        ? Preset.MODEL
        : null;
  }

  private List<Section> withPreset(Section section, @Nullable Preset standard) {
    Preset named = new Keys(List.of(section)).optional("preset", Syntax.oneOf(Preset.class));
    Preset preset = named == null ? standard : named;
    return preset == null
        ? List.of(section)
        : List.of(section, root.child("presets", preset.assignments()));
  }

  private List<String> callsOf(String name, Section section) {
    if (!section.items(CALLS).isEmpty()) {
      return new ArrayList<>(calls(section));
    }
    // That every domain calls the gateway does not mean that the gateway calls itself.
    List<String> callees = new ArrayList<>(calls(defaults));
    callees.remove(name);
    return callees;
  }

  private List<String> calls(Section section) {
    Set<String> callees = new LinkedHashSet<>();
    for (String typed : new Keys(List.of(section)).list(CALLS, Keys.COMMA, Syntax.text())) {
      String callee = domains.nameOf(typed);
      if (callee != null) {
        callees.add(callee);
      } else {
        section.report(
            CALLS,
            Section.quote(typed) + " is not a configured domain.",
            Spelling.meant(typed, domains.byName().keySet())
                .map(name -> "Did you mean " + name + "?")
                .orElse("Add it under " + root.nameOf("domains") + ", or remove it here."));
      }
    }
    return List.copyOf(callees);
  }

  private void breakCycles(Map<String, List<String>> calls) {
    for (List<String> cycle :
        CallOrder.of(calls.keySet(), name -> requireNonNull(calls.get(name))).cycles()) {
      String caller = cycle.get(0);
      String callee = cycle.get(1 % cycle.size());
      root.report(
          "domains." + caller + "." + CALLS,
          "The calls form a cycle: " + String.join(" -> ", cycle) + " -> " + caller + ".",
          "Remove " + callee + " here, or split a domain in two. A cycle has no worst case.");
      requireNonNull(calls.get(caller)).remove(callee);
    }
  }
}
