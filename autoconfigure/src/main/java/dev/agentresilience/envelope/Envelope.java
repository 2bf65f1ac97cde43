package dev.agentresilience.envelope;

import static java.util.Objects.requireNonNull;

import dev.agentresilience.call.spec.DomainDefinition;
import dev.agentresilience.envelope.CallGraph.Node;
import dev.agentresilience.envelope.CallGraph.Tool;
import dev.agentresilience.envelope.OutageCalls.Outage;
import dev.agentresilience.tool.Mistake;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;

/**
 * The most that one call can send through each domain, from the settings alone.
 *
 * @param domains in the order of their names
 */
public record Envelope(List<DomainEnvelope> domains) {

  /**
   * Computes the envelope.
   *
   * @param domains every domain that a tool or a {@code calls} key names
   */
  static Envelope of(Map<String, DomainDefinition> domains, List<ToolLayers> tools) {
    CallGraph graph = new CallGraph(domains, tools);
    List<Node> nodes = graph.nodes();
    WorstCases worstCases = new WorstCases(graph, nodes);
    OutageCalls outages = new OutageCalls(graph, nodes);
    Map<String, CallCount> millis = worstCaseMillis(graph);
    List<DomainEnvelope> entries = new ArrayList<>();
    for (String domain : graph.domains()) {
      Outage outage = outages.of(domain);
      entries.add(
          new DomainEnvelope(
              domain,
              outage.owner(),
              graph.layers(domain),
              graph.callees(domain),
              graph.tools(domain).stream()
                  .flatMap(tool -> Stream.ofNullable(tool.name()))
                  .sorted()
                  .toList(),
              worstCases.of(domain),
              outage.calls(),
              Duration.ofMillis(requireNonNull(millis.get(domain)).atLeast())));
    }
    return new Envelope(List.copyOf(entries));
  }

  /** A line for each domain, for the log. */
  public String table() {
    return EnvelopeTable.of(domains);
  }

  /**
   * The domains that break {@code envelope.max-calls}. An unknown worst case does, because the
   * limit is a promise, and nothing shows that it is kept.
   */
  public List<Mistake> over(long maxCalls) {
    String where = "agent.resilience.envelope.max-calls";
    List<Mistake> mistakes = new ArrayList<>();
    for (DomainEnvelope entry : domains) {
      String subject =
          "The worst case of the domain %s (%s) is %s"
              .formatted(entry.domain(), EnvelopeTable.layers(entry), entry.worstCase());
      if (!entry.worstCase().known()) {
        mistakes.add(
            new Mistake(
                where,
                subject + ", so it may be above " + maxCalls + " calls.",
                "Give a number for each unknown entry of inner-layers in it and below it, and let"
                    + " no fallback lead back to its own tool; or remove the limit."));
      } else if (entry.worstCase().atLeast() > maxCalls) {
        mistakes.add(
            new Mistake(
                where,
                subject + " calls, which is above " + maxCalls + ".",
                "Lower retry.max-attempts, hedge.max-copies or inner-layers in it or below it,"
                    + " drop a fallback, or raise the limit."));
      }
    }
    return mistakes;
  }

  /**
   * A server's wait or a quota can use up all of {@code timeout.total}, however few the attempts.
   * The domains in {@code calls} add nothing, since an inner deadline never passes an outer one.
   */
  private static Map<String, CallCount> worstCaseMillis(CallGraph graph) {
    List<Tool> tools =
        graph.domains().stream().flatMap(domain -> graph.tools(domain).stream()).toList();
    Map<Tool, CallCount> byTool = new HashMap<>();
    Map<String, CallCount> byDomain = new HashMap<>();
    for (Tool tool : CallOrder.of(tools, graph::fallbacks).calleesFirst()) {
      CallCount millis = CallCount.of(graph.totalTimeout(tool.domain()).toMillis());
      for (Tool fallback : graph.fallbacks(tool)) {
        millis = millis.plus(requireNonNull(byTool.get(fallback)));
      }
      byTool.put(tool, millis);
      byDomain.merge(tool.domain(), millis, CallCount::max);
    }
    return byDomain;
  }
}
