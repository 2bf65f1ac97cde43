package dev.agentresilience.spend;

import dev.agentresilience.store.RecordKind;
import dev.agentresilience.store.RecordStore;
import dev.agentresilience.store.Total;
import dev.agentresilience.store.Versioned;
import java.math.BigDecimal;
import java.util.List;
import java.util.Objects;
import java.util.stream.Stream;

/**
 * One attempt's reservation as it is stored. Its state says what the totals hold for it, and
 * changes only together with them, so nothing is added twice.
 *
 * @param totals the ids of those that it is charged to
 */
record ReservationRecord(int v, State state, BigDecimal amount, List<String> totals)
    implements Versioned {

  static final RecordKind<ReservationRecord> KIND =
      RecordKind.of(RecordStore.Addition.KIND, ReservationRecord.class, 1);

  enum State {
    /** The totals hold its amount as reserved. */
    OPEN,
    /** Its process has not settled it in time, so they hold its amount as spent. */
    CHARGED,
    /** They hold its real cost. It is kept only to turn away a write that arrives late. */
    SETTLED
  }

  static ReservationRecord of(State state, BigDecimal amount, List<Account> accounts) {
    return new ReservationRecord(1, state, amount, accounts.stream().map(Account::id).toList());
  }

  /** What must be added to its totals for them to hold this cost in its place. */
  Total changeTo(BigDecimal cost) {
    return state == State.OPEN
        ? new Total(cost, amount.negate())
        : new Total(cost.subtract(amount), BigDecimal.ZERO);
  }

  @Override
  public boolean hasRequiredFields() {
    return Stream.of(state, amount, totals).allMatch(Objects::nonNull);
  }
}
