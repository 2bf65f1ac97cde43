package dev.agentresilience.envelope;

import dev.agentresilience.domain.DomainSettings.RetrySettings;
import dev.agentresilience.envelope.CallGraph.Body;
import dev.agentresilience.envelope.CallGraph.Domain;
import dev.agentresilience.envelope.CallGraph.Node;
import dev.agentresilience.envelope.CallGraph.Tool;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * What one call sends when the services at the end of {@code calls} are down, and a body ends with
 * its first failure.
 */
final class OutageCalls {

  /**
   * One way for a call to fail.
   *
   * @param owner the outermost domain that retried; if there is one, the failure is spent
   */
  record Outage(CallCount calls, @Nullable String owner) {
    boolean spent() {
      return owner != null;
    }
  }

  private static final List<Outage> ONE_REQUEST = List.of(new Outage(CallCount.ONE, null));
  private static final List<Outage> ENDLESS = List.of(new Outage(CallCount.UNKNOWN, null));

  private final CallGraph graph;

  /**
   * A node's costliest spent and costliest unspent failure. The cheaper of the two is needed too,
   * because only an unspent one is multiplied further up.
   */
  private final Map<Node, List<Outage>> outages = new HashMap<>();

  OutageCalls(CallGraph graph, List<Node> calleesFirst) {
    this.graph = graph;
    for (Node node : calleesFirst) {
      if (node instanceof Domain domain) {
        outages.put(node, anyOf(graph.tools(domain.name())));
      } else if (node instanceof Tool tool) {
        outages.put(node, withFallbacks(tool));
      } else {
        List<String> callees = graph.callees(((Body) node).domain());
        outages.put(
            node,
            callees.isEmpty() ? ONE_REQUEST : anyOf(callees.stream().map(Domain::new).toList()));
      }
    }
  }

  Outage of(String domain) {
    return costliest(new Domain(domain));
  }

  private List<Outage> withFallbacks(Tool tool) {
    RetrySettings retry = graph.retry(tool.domain());
    CallCount fallbacks =
        graph.fallbacks(tool).stream()
            .map(fallback -> costliest(fallback).calls())
            .reduce(CallCount.ZERO, CallCount::plus);
    List<Outage> ways = new ArrayList<>();
    for (Outage inner : ways(new Body(tool.domain()))) {
      int attempts = inner.spent() && !retry.nested() ? 1 : retry.maxAttempts();
      ways.add(
          new Outage(
              graph.invocations(tool, attempts).times(inner.calls()).plus(fallbacks),
              attempts > 1 ? tool.domain() : inner.owner()));
    }
    return ways;
  }

  private List<Outage> anyOf(List<? extends Node> nodes) {
    Map<Boolean, Outage> bySpent = new LinkedHashMap<>();
    for (Node node : nodes) {
      ways(node).forEach(way -> bySpent.merge(way.spent(), way, OutageCalls::costlier));
    }
    return List.copyOf(bySpent.values());
  }

  private Outage costliest(Node node) {
    return ways(node).stream().reduce(OutageCalls::costlier).orElseThrow();
  }

  private List<Outage> ways(Node node) {
    return outages.getOrDefault(node, ENDLESS);
  }

  private static Outage costlier(Outage a, Outage b) {
    return new Outage(
        a.calls().max(b.calls()),
        b.calls().atLeast() > a.calls().atLeast() ? b.owner() : a.owner());
  }
}
