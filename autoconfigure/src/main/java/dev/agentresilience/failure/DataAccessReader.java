package dev.agentresilience.failure;

import dev.agentresilience.Failure;
import org.jspecify.annotations.Nullable;
import org.springframework.dao.RecoverableDataAccessException;
import org.springframework.dao.TransientDataAccessException;

/** Reads Spring's data-access exceptions. Needs {@code spring-tx}. */
public final class DataAccessReader implements ExceptionReader {

  @Override
  public @Nullable Failure failureOf(Throwable link) {
    return link instanceof TransientDataAccessException
            || link instanceof RecoverableDataAccessException
        ? Failure.temporary()
        : null;
  }
}
