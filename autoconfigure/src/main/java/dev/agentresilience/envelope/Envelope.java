package dev.agentresilience.envelope;

import static java.util.Objects.requireNonNull;

import dev.agentresilience.call.DomainDefinition;
import dev.agentresilience.envelope.Inventory.Node;
import dev.agentresilience.envelope.Inventory.Tool;
import dev.agentresilience.envelope.Outages.Outage;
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
  static Envelope of(Map<String, DomainDefinition> domains, List<ToolFacts> tools) {
    Inventory inventory = new Inventory(domains, tools);
    List<Node> nodes = inventory.nodes();
    WorstCases worstCases = new WorstCases(inventory, nodes);
    Outages outages = new Outages(inventory, nodes);
    Map<String, Count> millis = worstCaseMillis(inventory);
    List<DomainEnvelope> entries = new ArrayList<>();
    for (String domain : inventory.domains()) {
      Outage outage = outages.of(domain);
      entries.add(
          new DomainEnvelope(
              domain,
              outage.owner(),
              inventory.layers(domain),
              inventory.callees(domain),
              inventory.tools(domain).stream()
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
  private static Map<String, Count> worstCaseMillis(Inventory inventory) {
    List<Tool> tools =
        inventory.domains().stream().flatMap(domain -> inventory.tools(domain).stream()).toList();
    Map<Tool, Count> byTool = new HashMap<>();
    Map<String, Count> byDomain = new HashMap<>();
    for (Tool tool : CallOrder.of(tools, inventory::fallbacks).calleesFirst()) {
      Count millis = Count.of(inventory.totalTimeout(tool.domain()).toMillis());
      for (Tool fallback : inventory.fallbacks(tool)) {
        millis = millis.plus(requireNonNull(byTool.get(fallback)));
      }
      byTool.put(tool, millis);
      byDomain.merge(tool.domain(), millis, Count::max);
    }
    return byDomain;
  }
}
