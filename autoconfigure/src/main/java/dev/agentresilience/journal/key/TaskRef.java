package dev.agentresilience.journal.key;

/**
 * The task run that a journal belongs to.
 *
 * @param address what the task run is stored under
 * @param createdAt tells it from an earlier task run with the same id
 * @param replays how often it has been replayed as a dead letter
 */
public record TaskRef(String address, long createdAt, int replays) {

  public boolean isSameRunAs(TaskRef other) {
    return address.equals(other.address) && createdAt == other.createdAt;
  }
}
