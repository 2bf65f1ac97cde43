package dev.agentresilience.springai.provider;

import java.time.Duration;
import org.springframework.beans.factory.config.BeanPostProcessor;
import org.springframework.core.retry.RetryPolicy;
import org.springframework.core.retry.RetryTemplate;
import org.springframework.util.backoff.BackOff;

/**
 * Turns off, inside a guarded model's round trip, the ten retries that Spring AI's models on {@code
 * RestClient} make through the application's {@code RetryTemplate}.
 */
public final class RetryTemplateDisabler implements BeanPostProcessor {

  @Override
  public Object postProcessAfterInitialization(Object bean, String name) {
    if (bean instanceof RetryTemplate template) {
      install(template);
    }
    return bean;
  }

  static void install(RetryTemplate template) {
    if (!(template.getRetryPolicy() instanceof OutsideRoundTrips)) {
      template.setRetryPolicy(new OutsideRoundTrips(template.getRetryPolicy()));
    }
  }

  private record OutsideRoundTrips(RetryPolicy policy) implements RetryPolicy {
    @Override
    public boolean shouldRetry(Throwable failure) {
      return RoundTrip.onThisThread() == null && policy.shouldRetry(failure);
    }

    @Override
    public Duration getTimeout() {
      return policy.getTimeout();
    }

    @Override
    public BackOff getBackOff() {
      return policy.getBackOff();
    }
  }
}
