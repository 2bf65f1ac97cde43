package dev.agentresilience;

import java.time.Instant;

/**
 * News that something needs a person, or no longer does. Each is also published as a Spring
 * application event, in one process of the fleet.
 */
public interface Alert {
  /** Unique to this message, and the same when it is sent again. */
  String id();

  /** The same for all messages on one cause and subject, the resolving one included. */
  String key();

  /** The store's key prefix, which by default is the application's name. */
  String application();

  AlertCause cause();

  /** The name of the task, tool or domain; for the store, its type. */
  String subject();

  /** Whether the trouble is over. */
  boolean resolved();

  /** The failures in a row, or the items that wait; 0 when resolved. */
  int count();

  /** One line of plain text. */
  String summary();

  /** Plain text, possibly empty. It can quote an error, so escape it for where it goes. */
  String detail();

  /** When it happened, which after an outage of the channel is long before it is sent. */
  Instant at();
}
