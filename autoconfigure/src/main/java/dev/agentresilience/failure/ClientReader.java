package dev.agentresilience.failure;

import dev.agentresilience.Failure;
import dev.agentresilience.failure.ClientRow.Match;
import org.jspecify.annotations.Nullable;

/** Reads the exceptions that have a row in {@link ClientTable}. */
final class ClientReader implements ExceptionReader {

  @Override
  public @Nullable ErrorResponse responseIn(Throwable link) {
    Match thrown = ClientTable.find(link);
    if (thrown == null || !ErrorResponse.isError(thrown.status())) {
      return null;
    }
    // A wrapper such as Feign's RetryableException repeats the status, and drops the rest.
    Match cause = ClientTable.find(link.getCause());
    return (cause != null && cause.status() == thrown.status() ? cause : thrown).response();
  }

  @Override
  public @Nullable Failure failureOf(Throwable link) {
    Match thrown = ClientTable.find(link);
    return thrown == null ? null : thrown.failure();
  }
}
