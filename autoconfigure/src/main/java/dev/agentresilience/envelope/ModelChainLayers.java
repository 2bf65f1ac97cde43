package dev.agentresilience.envelope;

import dev.agentresilience.call.spec.ToolSpec;
import java.util.ArrayList;
import java.util.List;

/** Chains of models. Each counts as its first model, with the others for fallbacks. */
record ModelChainLayers(List<List<ToolSpec>> chains) {

  List<ToolLayers> toolLayers() {
    return chains.stream()
        .map(
            chain ->
                layersOf(
                    chain.get(0),
                    chain.stream().skip(1).map(model -> layersOf(model, List.of())).toList()))
        .toList();
  }

  private static ToolLayers layersOf(ToolSpec model, List<ToolLayers> successors) {
    return new ToolLayers(model.name(), model.domain(), model.effect(), successors, 0);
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
