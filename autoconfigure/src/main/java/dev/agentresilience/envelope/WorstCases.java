package dev.agentresilience.envelope;

import dev.agentresilience.envelope.CallGraph.Body;
import dev.agentresilience.envelope.CallGraph.Domain;
import dev.agentresilience.envelope.CallGraph.Node;
import dev.agentresilience.envelope.CallGraph.Tool;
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

  private record Load(CallCount most, Map<String, CallCount> atJoins) {}

  /** A fallback into a domain that calls the tool again repeats until the deadline. */
  private static final Load ENDLESS = new Load(CallCount.UNKNOWN, Map.of());

  private final CallGraph graph;
  private final Set<String> joins;
  private final Map<Node, Load> loads = new HashMap<>();

  WorstCases(CallGraph graph, List<Node> calleesFirst) {
    this.graph = graph;
    joins = joins(graph);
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

  CallCount of(String domain) {
    return load(new Domain(domain)).most();
  }

  private Load costliestTool(String domain) {
    CallCount most = CallCount.ONE;
    Map<String, CallCount> atJoins = new HashMap<>();
    for (Tool tool : graph.tools(domain)) {
      most = most.max(load(tool).most());
      load(tool).atJoins().forEach((join, calls) -> atJoins.merge(join, calls, CallCount::max));
    }
    return new Load(most, atJoins);
  }

  private Load withFallbacks(Tool tool) {
    CallCount runs = graph.invocations(tool, graph.retry(tool.domain()).maxAttempts());
    Load body = load(new Body(tool.domain()));
    CallCount most = runs.times(body.most());
    Map<String, CallCount> atJoins = new HashMap<>();
    body.atJoins().forEach((join, calls) -> atJoins.put(join, runs.times(calls)));
    if (joins.contains(tool.domain())) {
      atJoins.merge(tool.domain(), runs, CallCount::plus);
    }
    for (Tool fallback : graph.fallbacks(tool)) {
      most = most.plus(load(fallback).most());
      load(fallback)
          .atJoins()
          .forEach((join, calls) -> atJoins.merge(join, calls, CallCount::plus));
    }
    return new Load(most, atJoins);
  }

  private Load allCallees(String domain) {
    CallCount most = CallCount.ONE;
    Map<String, CallCount> atJoins = new HashMap<>();
    for (String name : graph.callees(domain)) {
      Load callee = load(new Domain(name));
      most = most.max(callee.most());
      callee.atJoins().forEach((join, calls) -> atJoins.merge(join, calls, CallCount::plus));
    }
    return new Load(atJoins.values().stream().reduce(most, CallCount::max), atJoins);
  }

  private Load load(Node node) {
    return loads.getOrDefault(node, ENDLESS);
  }

  /** The domains that two others lead to, and all below those. */
  private static Set<String> joins(CallGraph graph) {
    Set<String> reached = new HashSet<>();
    List<String> reachedAgain = new ArrayList<>();
    for (String domain : graph.domains()) {
      for (String next : leadsTo(graph, domain)) {
        if (!reached.add(next)) {
          reachedAgain.add(next);
        }
      }
    }
    return new HashSet<>(
        CallOrder.of(reachedAgain, domain -> leadsTo(graph, domain)).calleesFirst());
  }

  private static List<String> leadsTo(CallGraph graph, String domain) {
    Stream<String> byFallback =
        graph.tools(domain).stream()
            .flatMap(tool -> graph.fallbacks(tool).stream())
            .map(Tool::domain)
            .filter(other -> !other.equals(domain));
    return Stream.concat(graph.callees(domain).stream(), byFallback).distinct().toList();
  }
}
