package dev.agentresilience.failure;

import org.jspecify.annotations.Nullable;

/** Knows one type of HTTP response that a tool may return. */
public interface ResponseReader {

  /** The error that the value stands for; null, with nothing allocated, for any other value. */
  @Nullable ErrorResponse errorIn(Object value);

  /** Releases the connection behind the value, if it is of this reader's type. */
  void discard(Object value) throws Exception;
}
