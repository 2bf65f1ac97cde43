package dev.agentresilience.quota.ledger;

import dev.agentresilience.store.RecordKind;
import dev.agentresilience.store.Versioned;
import java.util.List;
import java.util.Map;
import java.util.Objects;

/**
 * What one process has used of the domains' rates. It outlasts the process by their longest period.
 *
 * @param used by domain, dimension and period in microseconds; oldest first
 */
record UseRecord(int v, Map<String, List<Use>> used) implements Versioned {
  static final RecordKind<UseRecord> KIND = RecordKind.of("quota-use", UseRecord.class, 1);

  /** An amount that was used no later than this millisecond of the epoch. */
  record Use(long at, long amount) {}

  @Override
  public boolean hasRequiredFields() {
    return Objects.nonNull(used);
  }

  List<Use> of(String log) {
    return used.getOrDefault(log, List.of());
  }
}
