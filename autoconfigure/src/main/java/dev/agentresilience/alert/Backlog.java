package dev.agentresilience.alert;

import java.time.Instant;
import java.util.List;

/** Things of one kind that wait for a person. Their alerts follow from what is really stored. */
@FunctionalInterface
public interface Backlog {
  /** Reads the store. It may block, and throws where the store is unreachable. */
  Snapshot read();

  /**
   * What waits now.
   *
   * @param items those of one subject and time in the same order at every reading
   * @param complete false where more waits than was read; a subject that is missing from the items
   *     then keeps its alert
   */
  record Snapshot(List<Item> items, boolean complete) {}

  /**
   * One thing that waits.
   *
   * @param subject the task or tool, by which alerts are grouped
   * @param detail what a person should read of it, such as its last error; it is cut and redacted.
   *     Only the id and detail of a subject's newest item are shown
   * @param since by the store's clock
   */
  record Item(String subject, String id, String detail, Instant since) {}
}
