package dev.agentresilience.envelope;

import dev.agentresilience.envelope.Inventory.Body;
import dev.agentresilience.envelope.Inventory.Domain;
import dev.agentresilience.envelope.Inventory.Node;
import dev.agentresilience.envelope.Inventory.Tool;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Stream;

/**
 * The most calls that any one domain can see, when every layer uses all its attempts.
 *
 * <p>That is the costliest path, except where paths meet and their calls add up. So each node also
 * carries its calls at the domains that can be reached in two ways; a tree has none of those.
 */
final class WorstCases {

  private record Load(Count most, Map<String, Count> atJoins) {}

  /** A fallback into a domain that calls the tool again repeats until the deadline. */
  private static final Load ENDLESS = new Load(Count.UNKNOWN, Map.of());

  private final Inventory inventory;
  private final Set<String> joins;
  private final Map<Node, Load> loads = new HashMap<>();

  WorstCases(Inventory inventory, List<Node> calleesFirst) {
    this.inventory = inventory;
    joins = joins(inventory);
    for (Node node : calleesFirst) {
      if (node instanceof Domain domain) {
        loads.put(node, costliestTool(domain.name()));
      } else if (node instanceof Tool tool) {
        loads.put(node, withFallbacks(tool));
      } else {
        loads.put(node, allCallees(((Body) node).domain()));
      }
    }
  }

  Count of(String domain) {
    return load(new Domain(domain)).most();
  }

  private Load costliestTool(String domain) {
    Count most = Count.ONE;
    Map<String, Count> atJoins = new HashMap<>();
    for (Tool tool : inventory.tools(domain)) {
      most = most.max(load(tool).most());
      load(tool).atJoins().forEach((join, calls) -> atJoins.merge(join, calls, Count::max));
    }
    return new Load(most, atJoins);
  }

  private Load withFallbacks(Tool tool) {
    Count runs = inventory.runs(tool, inventory.retry(tool.domain()).maxAttempts());
    Load body = load(new Body(tool.domain()));
    Count most = runs.times(body.most());
    Map<String, Count> atJoins = new HashMap<>();
    body.atJoins().forEach((join, calls) -> atJoins.put(join, runs.times(calls)));
    if (joins.contains(tool.domain())) {
      atJoins.merge(tool.domain(), runs, Count::plus);
    }
    for (Tool fallback : inventory.fallbacks(tool)) {
      most = most.plus(load(fallback).most());
      load(fallback).atJoins().forEach((join, calls) -> atJoins.merge(join, calls, Count::plus));
    }
    return new Load(most, atJoins);
  }

  private Load allCallees(String domain) {
    Count most = Count.ONE;
    Map<String, Count> atJoins = new HashMap<>();
    for (String name : inventory.callees(domain)) {
      Load callee = load(new Domain(name));
      most = most.max(callee.most());
      callee.atJoins().forEach((join, calls) -> atJoins.merge(join, calls, Count::plus));
    }
    return new Load(atJoins.values().stream().reduce(most, Count::max), atJoins);
  }

  private Load load(Node node) {
    return loads.getOrDefault(node, ENDLESS);
  }

  /** The domains that two others lead to, and all below those. */
  private static Set<String> joins(Inventory inventory) {
    Set<String> reached = new HashSet<>();
    List<String> reachedAgain = new ArrayList<>();
    for (String domain : inventory.domains()) {
      for (String next : leadsTo(inventory, domain)) {
        if (!reached.add(next)) {
          reachedAgain.add(next);
        }
      }
    }
    return new HashSet<>(
        CallOrder.of(reachedAgain, domain -> leadsTo(inventory, domain)).calleesFirst());
  }

  private static List<String> leadsTo(Inventory inventory, String domain) {
    Stream<String> byFallback =
        inventory.tools(domain).stream()
            .flatMap(tool -> inventory.fallbacks(tool).stream())
            .map(Tool::domain)
            .filter(other -> !other.equals(domain));
    return Stream.concat(inventory.callees(domain).stream(), byFallback).distinct().toList();
  }
}
