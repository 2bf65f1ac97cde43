package dev.agentresilience.envelope;

import dev.agentresilience.call.spec.ToolSpec;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;

/** Chains of models. Each counts as its first model, with the others for fallbacks. */
record ModelChainLayers(List<List<ToolSpec>> chains) {

  List<ToolLayers> toolLayers() {
    return chains.stream().map(ModelChainLayers::layersOf).toList();
  }

  /** A member of a pool can be asked twice, and under one name it would be its own fallback. */
  private static ToolLayers layersOf(List<ToolSpec> chain) {
    ToolSpec first = chain.get(0);
    Set<String> names = new HashSet<>(Set.of(first.name()));
    List<ToolLayers> successors = new ArrayList<>();
    for (ToolSpec model : chain.subList(1, chain.size())) {
      String name = names.add(model.name()) ? model.name() : model.name() + " (again)";
      successors.add(new ToolLayers(name, model.domain(), model.effect(), List.of(), 0));
    }
    return new ToolLayers(first.name(), first.domain(), first.effect(), successors, 0);
  }

  /** Adds the layer {@code models} to the domain in which a chain begins. */
  Envelope shownIn(Envelope envelope) {
    return new Envelope(envelope.domains().stream().map(this::withLayer).toList());
  }

  private DomainEnvelope withLayer(DomainEnvelope entry) {
    List<Layer> layers = new ArrayList<>(entry.layers());
    for (List<ToolSpec> chain : chains) {
      if (chain.size() > 1 && entry.tools().contains(chain.get(0).name())) {
        layers.add(new Layer("models", CallCount.of(chain.size())));
      }
    }
    return new DomainEnvelope(
        entry.domain(),
        entry.owner(),
        List.copyOf(layers),
        entry.calls(),
        entry.tools(),
        entry.worstCase(),
        entry.inOutage(),
        entry.worstCaseTime());
  }
}
