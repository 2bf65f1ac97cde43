package dev.agentresilience.failure;

import org.jspecify.annotations.Nullable;

/** Knows one type of response that a tool may return. */
public interface ResponseReader {

  /** The type of response. The other methods are shown only its instances. */
  Class<?> type();

  /** The error that the response stands for, or null for a success. */
  @Nullable ErrorResponse errorIn(Object response);

  /** The failure that the response stands for, in a protocol that has no HTTP status. */
  default @Nullable Verdict verdictOn(Object response) {
    return null;
  }

  /** False if an earlier request, which was redirected or sent again, may have acted. */
  default boolean isOfOneTry(Object response, boolean sendsOnce) {
    return true;
  }

  /** Releases the connection behind the response. */
  void discard(Object response) throws Exception;
}
