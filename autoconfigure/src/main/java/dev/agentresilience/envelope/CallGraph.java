package dev.agentresilience.envelope;

import static java.util.Objects.requireNonNull;

import dev.agentresilience.Effect;
import dev.agentresilience.call.spec.DomainDefinition;
import dev.agentresilience.domain.DomainSettings;
import dev.agentresilience.domain.DomainSettings.RetrySettings;
import dev.agentresilience.store.DomainNames;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Domains and tools as one graph: a domain leads to its tools, a tool to its body and its guarded
 * fallbacks, and a body to the domains that it calls.
 */
final class CallGraph {

  /** A body is shared by the tools of a domain, so that its callees are visited once. */
  sealed interface Node {}

  record Domain(String name) implements Node {}

  record Body(String domain) implements Node {}

  /** The name is null for {@code AgentResilience.call}. */
  record Tool(@Nullable String name, String domain, Effect effect, int plainFallbacks)
      implements Node {}

  private final Map<String, DomainDefinition> definitions;
  private final Map<String, String> namesByCanonical = new HashMap<>();
  private final Map<String, List<Tool>> tools = new HashMap<>();
  private final Map<Tool, List<Tool>> fallbacks = new LinkedHashMap<>();

  CallGraph(Map<String, DomainDefinition> domains, List<ToolLayers> facts) {
    definitions = new TreeMap<>(domains);
    definitions.keySet().forEach(name -> namesByCanonical.put(DomainNames.canonical(name), name));
    Deque<ToolLayers> pending = new ArrayDeque<>(facts);
    while (!pending.isEmpty()) {
      ToolLayers next = pending.remove();
      Tool tool = tool(next);
      if (!fallbacks.containsKey(tool)) {
        fallbacks.put(tool, next.guardedFallbacks().stream().map(this::tool).toList());
        tools.computeIfAbsent(tool.domain(), unused -> new ArrayList<>()).add(tool);
        pending.addAll(next.guardedFallbacks());
      }
    }
  }

  Set<String> domains() {
    return definitions.keySet();
  }

  /** Callees first. A node that comes before one it leads to is part of a cycle. */
  List<Node> nodes() {
    List<Node> roots = domains().stream().<Node>map(Domain::new).toList();
    return CallOrder.of(roots, this::next).calleesFirst();
  }

  /** Never empty: a domain with no tools can still be called directly. */
  List<Tool> tools(String domain) {
    return tools.getOrDefault(domain, List.of(new Tool(null, domain, Effect.NONE, 0)));
  }

  List<Tool> fallbacks(Tool tool) {
    return fallbacks.getOrDefault(tool, List.of());
  }

  List<String> callees(String domain) {
    return definition(domain).layers().calls().stream().map(this::nameOf).distinct().toList();
  }

  RetrySettings retry(String domain) {
    return definition(domain).settings().retry();
  }

  Duration totalTimeout(String domain) {
    return definition(domain).settings().timeout().total();
  }

  /** How often a tool's body is invoked, or sends its request, in so many attempts. */
  CallCount invocations(Tool tool, int attempts) {
    CallCount runs = CallCount.of(attempts).times(CallCount.of(copies(tool)));
    for (Layer layer : innerLayers(tool.domain())) {
      runs = runs.times(layer.attempts());
    }
    return runs.plus(CallCount.of(tool.plainFallbacks()));
  }

  List<Layer> layers(String domain) {
    List<Layer> layers = new ArrayList<>();
    layers.add(new Layer("retry", CallCount.of(retry(domain).maxAttempts())));
    int copies = tools(domain).stream().mapToInt(this::copies).max().orElse(1);
    if (copies > 1) {
      layers.add(new Layer("hedge", CallCount.of(copies)));
    }
    layers.addAll(innerLayers(domain));
    return List.copyOf(layers);
  }

  private List<Layer> innerLayers(String domain) {
    return definition(domain).layers().inner().entrySet().stream()
        .map(e -> new Layer(e.getKey(), e.getValue().map(CallCount::of).orElse(CallCount.UNKNOWN)))
        .toList();
  }

  private int copies(Tool tool) {
    DomainSettings.HedgeSettings hedge = definition(tool.domain()).settings().hedge();
    return hedge.delay() != null && tool.effect() == Effect.NONE ? hedge.maxCopies() : 1;
  }

  private List<Node> next(Node node) {
    if (node instanceof Domain domain) {
      return List.copyOf(tools(domain.name()));
    }
    if (node instanceof Tool tool) {
      return Stream.<Node>concat(Stream.of(new Body(tool.domain())), fallbacks(tool).stream())
          .toList();
    }
    return callees(((Body) node).domain()).stream().<Node>map(Domain::new).toList();
  }

  private Tool tool(ToolLayers facts) {
    return new Tool(facts.name(), nameOf(facts.domain()), facts.effect(), facts.plainFallbacks());
  }

  private DomainDefinition definition(String domain) {
    return requireNonNull(definitions.get(domain));
  }

  private String nameOf(String domain) {
    String name =
        definitions.containsKey(domain)
            ? domain
            : namesByCanonical.get(DomainNames.canonical(domain));
    if (name == null) {
      throw new IllegalArgumentException("No definition of the domain " + domain);
    }
    return name;
  }
}
