package dev.agentresilience.scope;

import dev.agentresilience.failure.Causes;
import java.util.Arrays;

/** Marks a model's failure under a tenant's own key, which says nothing of the model for others. */
public final class OwnCredentials extends RuntimeException {
  private static final long serialVersionUID = 1;

  private OwnCredentials() {
    super("The request had its own credentials", null, false, false);
  }

  public static void mark(Throwable failure) {
    if (!caused(failure)) {
      failure.addSuppressed(new OwnCredentials());
    }
  }

  public static boolean caused(Throwable failure) {
    return Causes.of(failure)
        .flatMap(cause -> Arrays.stream(cause.getSuppressed()))
        .anyMatch(OwnCredentials.class::isInstance);
  }
}
