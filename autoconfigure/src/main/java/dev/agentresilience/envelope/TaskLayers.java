package dev.agentresilience.envelope;

import dev.agentresilience.task.definition.TaskDefinition;
import dev.agentresilience.task.definition.TaskSettings;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;

/** Tasks as the outermost layer. They retry spent failures too, so they multiply in an outage. */
public final class TaskLayers {
  private static final Set<String> ENGINES_OWN = Set.of("retry", "hedge", "models");

  private TaskLayers() {}

  /** The envelope with an entry named {@code task:<name>} for each task, after the domains. */
  public static Envelope around(Envelope envelope, List<TaskDefinition> tasks) {
    List<DomainEnvelope> entries = new ArrayList<>(envelope.domains());
    tasks.forEach(task -> entries.add(entryOf(task, envelope)));
    return new Envelope(List.copyOf(entries));
  }

  private static DomainEnvelope entryOf(TaskDefinition task, Envelope envelope) {
    TaskSettings settings = task.settings();
    String name = "task:" + task.name();
    int maxAttempts = settings.retry().maxAttempts();
    List<Layer> layers = new ArrayList<>(List.of(new Layer("task", CallCount.of(maxAttempts))));
    DomainEnvelope domain =
        envelope.domains().stream()
            .filter(entry -> entry.domain().equals(settings.domain()))
            .findFirst()
            .orElse(null);
    DomainEnvelope callee = settings.command() == null ? domain : null;
    if (domain != null && callee == null) {
      // A command does not pass through the engine, only through the layers beyond it.
      domain.layers().stream()
          .filter(layer -> !ENGINES_OWN.contains(layer.name()))
          .forEach(layers::add);
    }
    CallCount runs = layers.stream().map(Layer::attempts).reduce(CallCount.ONE, CallCount::times);
    String innerOwner = callee == null ? null : callee.owner();
    return new DomainEnvelope(
        name,
        maxAttempts > 1 ? name : innerOwner,
        List.copyOf(layers),
        callee == null ? List.of() : List.of(callee.domain()),
        List.of(),
        callee == null ? runs : runs.times(callee.worstCase()),
        callee == null ? runs : runs.times(callee.inOutage()),
        settings.timeout().multipliedBy(maxAttempts));
  }
}
