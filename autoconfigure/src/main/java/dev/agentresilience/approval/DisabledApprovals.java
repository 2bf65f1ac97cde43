package dev.agentresilience.approval;

import dev.agentresilience.Approval;
import dev.agentresilience.Approvals;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** Stands in while the library is switched off, when no call asks. */
public final class DisabledApprovals implements Approvals {
  @Override
  public List<Approval> pending() {
    return List.of();
  }

  @Override
  public List<Approval> pending(@Nullable String scope, @Nullable Approval after, int limit) {
    return List.of();
  }

  @Override
  public Optional<Approval> find(String id) {
    return Optional.empty();
  }

  @Override
  public void approve(String id, String by) {
    deny(id, by);
  }

  @Override
  public void approve(String id, String by, Map<String, Object> edits) {
    deny(id, by);
  }

  @Override
  public void deny(String id, String by, String note) {
    deny(id, by);
  }

  @Override
  public void deny(String id, String by) {
    throw new IllegalArgumentException(
        "There are no requests while agent.resilience.enabled is false");
  }
}
