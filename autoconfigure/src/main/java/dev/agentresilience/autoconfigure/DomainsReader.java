package dev.agentresilience.autoconfigure;

import static dev.agentresilience.call.DomainNames.canonical;
import static java.util.Objects.requireNonNull;

import dev.agentresilience.call.DomainDefinition;
import dev.agentresilience.envelope.CallOrder;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;

/** Reads {@code defaults} and {@code domains}: which domains there are, and what each inherits. */
final class DomainsReader {

  private static final String CALLS = "calls";

  private final Section root;
  private final Section defaultsSection;
  private final List<Section> inherited;
  private final DomainDefinition defaults;

  /** Each domain's name as it is shown, by its canonical name. */
  private final Map<String, String> names = new TreeMap<>();

  private final Map<String, DomainDefinition> domains = new LinkedHashMap<>();

  DomainsReader(Section root) {
    this.root = root;
    defaultsSection = root.child("defaults", root.group("defaults"));
    inherited = withPreset(root, defaultsSection);
    // The defaults come first, since only the keys tell where a name ends in a variable.
    DomainDefinition base = DomainKeys.read(new Keys(inherited), List.of());
    defaultsSection.items(CALLS);
    defaultsSection.reportUnknownKeys(List.of());

    Map<String, Section> sections =
        sections(root.group("domains"), defaultsSection.keys(), names, root);
    List<String> inheritedCalls = calls(defaultsSection, names);
    defaults =
        new DomainDefinition(
            base.calls(),
            base.quota(),
            base.effects(),
            new DomainDefinition.Layers(inheritedCalls, base.layers().inner()));
    readDomains(sections, inheritedCalls);
  }

  DomainDefinition defaults() {
    return defaults;
  }

  Map<String, DomainDefinition> domains() {
    return Collections.unmodifiableMap(domains);
  }

  /** The keys that a domain takes. */
  Set<String> keys() {
    return defaultsSection.keys();
  }

  private void readDomains(Map<String, Section> sections, List<String> inheritedCalls) {
    Map<String, List<String>> calls = new LinkedHashMap<>();
    sections.forEach(
        (name, section) ->
            calls.put(
                name,
                new ArrayList<>(
                    section.items(CALLS).isEmpty()
                        ? inheritedCalls.stream().filter(callee -> !callee.equals(name)).toList()
                        : calls(section, names))));
    breakCycles(calls);
    sections.forEach(
        (name, section) -> {
          List<Section> layers = new ArrayList<>(withPreset(root, section));
          layers.addAll(inherited);
          domains.put(
              name,
              DomainKeys.read(new Keys(layers), List.copyOf(requireNonNull(calls.get(name)))));
          section.reportUnknownKeys(List.of());
        });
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

  private static List<Section> withPreset(Section root, Section section) {
    Preset preset = new Keys(List.of(section)).optional("preset", Syntax.oneOf(Preset.class));
    return preset == null
        ? List.of(section)
        : List.of(section, root.child("presets", preset.assignments()));
  }

  private static List<String> calls(Section section, Map<String, String> names) {
    Set<String> callees = new LinkedHashSet<>();
    for (String typed : new Keys(List.of(section)).list(CALLS, Keys.COMMA, Syntax.text())) {
      String callee = names.get(canonical(typed));
      if (callee != null) {
        callees.add(callee);
      } else {
        section.report(
            CALLS,
            Section.quote(typed) + " is not a configured domain.",
            Spelling.meant(typed, names.values())
                .map(name -> "Did you mean " + name + "?")
                .orElse("Add it under " + SettingSources.PREFIX + ".domains, or remove it here."));
      }
    }
    return List.copyOf(callees);
  }

  /** Sorts the properties by domain, and fills in {@code names}. */
  private static Map<String, Section> sections(
      List<Assignment> all, Set<String> keys, Map<String, String> names, Section root) {
    Map<String, List<Assignment>> content = new HashMap<>();
    Set<String> namedInAFile = new HashSet<>();
    for (Assignment assignment : all) {
      int length = nameLength(assignment, keys);
      String name = String.join("-", assignment.path().subList(0, length));
      String id = canonical(name);
      if (id.isEmpty() || assignment.name().contains(".domains[")) {
        if (!assignment.isEmpty()) {
          root.report(
              "domains",
              "It is a map from names to settings, but " + assignment.name() + " has no name.",
              "Write each key as " + root.nameOf("domains.<name>.<key>."));
        }
        continue;
      }
      content.computeIfAbsent(id, unused -> new ArrayList<>()).add(assignment.skip(length));
      // An override must not rename a domain, so the weakest source's spelling stays.
      if (!assignment.fromVariable()) {
        namedInAFile.add(id);
        names.put(id, name);
      } else if (!namedInAFile.contains(id)) {
        names.merge(id, name, (a, b) -> a.length() >= b.length() ? a : b);
      }
    }
    Map<String, Section> sections = new LinkedHashMap<>();
    names.forEach(
        (id, name) ->
            sections.put(name, root.child("domains." + name, requireNonNull(content.get(id)))));
    return sections;
  }

  /** How many elements are the domain's name: in a variable, all those before the first key. */
  private static int nameLength(Assignment assignment, Set<String> keys) {
    int size = assignment.path().size();
    if (!assignment.fromVariable() || size <= 1) {
      return Math.min(size, 1);
    }
    int nearest = 1;
    int fewestSlips = Integer.MAX_VALUE;
    for (int length = 1; length < size; length++) {
      Assignment rest = assignment.skip(length);
      for (String key : keys) {
        Assignment below = rest.below(key);
        if (below != null
            && (key.equals("inner-layers") || String.join("", below.path()).matches("\\d*"))) {
          return length;
        }
        int slips = Spelling.distance(String.join("", rest.path()), key);
        if (slips < fewestSlips) {
          fewestSlips = slips;
          nearest = length;
        }
      }
    }
    return assignment.isEmpty() ? size : nearest;
  }
}
