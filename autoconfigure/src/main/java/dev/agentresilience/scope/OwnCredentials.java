package dev.agentresilience.scope;

import dev.agentresilience.failure.Causes;
import java.util.Arrays;
import java.util.stream.Stream;

/** Marks a model's failure under a tenant's own key, which says nothing of the model for others. */
public final class OwnCredentials extends RuntimeException {
  private static final long serialVersionUID = 1;

  private final boolean inOutage;

  private OwnCredentials(boolean inOutage) {
    super("The request had its own credentials", null, false, false);
    this.inOutage = inOutage;
  }

  public static void mark(Throwable failure, Account account) {
    if (!caused(failure)) {
      failure.addSuppressed(new OwnCredentials(account.inOutage().get()));
    }
  }

  public static boolean caused(Throwable failure) {
    return marksOf(failure).findAny().isPresent();
  }

  /** Whether it is known that the service, and not the key, has opened the key's breaker. */
  public static boolean metOutage(Throwable breakerOpen) {
    return marksOf(breakerOpen).anyMatch(mark -> mark.inOutage);
  }

  private static Stream<OwnCredentials> marksOf(Throwable failure) {
    return Causes.of(failure)
        .flatMap(cause -> Arrays.stream(cause.getSuppressed()))
        .filter(OwnCredentials.class::isInstance)
        .map(OwnCredentials.class::cast);
  }
}
