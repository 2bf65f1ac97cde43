package dev.agentresilience.envelope;

import dev.agentresilience.call.spec.Domain;
import dev.agentresilience.call.spec.ToolSpec;
import dev.agentresilience.engine.Engine;
import dev.agentresilience.tool.ToolCatalog;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** The envelope of a running application. */
public final class Envelopes {
  private Envelopes() {}

  public static Envelope of(Engine engine, ToolCatalog catalog) {
    Map<String, ToolCatalog.Summary> byName = new LinkedHashMap<>();
    catalog.summaries().forEach(tool -> byName.put(tool.spec().name(), tool));
    Map<String, ToolLayers> facts = new HashMap<>();
    List<ToolLayers> tools =
        byName.values().stream().map(tool -> layersOf(tool, byName, facts)).toList();
    ModelChainLayers chains = new ModelChainLayers(catalog.chains());
    return chains.shownIn(
        Envelope.of(
            engine.domains().stream().collect(Collectors.toMap(Domain::name, Domain::definition)),
            Stream.concat(tools.stream(), chains.toolLayers().stream()).toList()));
  }

  /** The catalog leaves out tools whose fallbacks form a circle, so this ends. */
  private static ToolLayers layersOf(
      ToolCatalog.Summary tool,
      Map<String, ToolCatalog.Summary> byName,
      Map<String, ToolLayers> known) {
    ToolSpec spec = tool.spec();
    ToolLayers facts = known.get(spec.name());
    if (facts == null) {
      List<ToolLayers> guarded =
          tool.fallbackTools().stream()
              .map(byName::get)
              .filter(Objects::nonNull)
              .map(fallback -> layersOf(fallback, byName, known))
              .toList();
      facts =
          new ToolLayers(
              spec.name(),
              spec.domain(),
              spec.effect(),
              guarded,
              spec.fallbacks().size() - guarded.size());
      known.put(spec.name(), facts);
    }
    return facts;
  }
}
