package dev.agentresilience.call.http;

import dev.agentresilience.call.CallPlan;
import dev.agentresilience.call.spec.Domain;
import java.net.URI;
import org.apache.commons.logging.Log;
import org.apache.commons.logging.LogFactory;

/** Warns, once a domain, of retries in an HTTP client that multiply its own. */
final class HttpRetryWarnings {
  private static final Log log = LogFactory.getLog(HttpRequestTracker.class);

  private HttpRetryWarnings() {}

  /** The path is left out with the query: a webhook's holds its secret. */
  static void sentAgain(CallPlan plan, String method, URI uri, int times) {
    if (times > declaredSends(plan.domain()) && plan.domain().isFirstWarningOf("resends")) {
      log.warn(
          "A retry layer inside tool %s multiplies the retries of domain %s: one attempt sent the same %s request to %s %d times. Turn that layer off, or declare it in agent.resilience.domains.%s.inner-layers."
              .formatted(
                  plan.spec().name(),
                  plan.domain().name(),
                  method,
                  uri.getHost(),
                  times,
                  plan.domain().name()));
    }
  }

  static void unseenRetries(CallPlan plan, String layer, String remedy) {
    if (declaredSends(plan.domain()) == 1 && plan.domain().isFirstWarningOf("unseen retries")) {
      log.warn(
          "Tool %s uses %s, which multiplies the retries of domain %s with its own. %s, or declare it in agent.resilience.domains.%s.inner-layers."
              .formatted(
                  plan.spec().name(), layer, plan.domain().name(), remedy, plan.domain().name()));
    }
  }

  private static double declaredSends(Domain domain) {
    return domain.definition().layers().inner().values().stream()
        .mapToDouble(
            attempts -> attempts.map(Integer::doubleValue).orElse(Double.POSITIVE_INFINITY))
        .reduce(1, (product, attempts) -> product * attempts);
  }
}
