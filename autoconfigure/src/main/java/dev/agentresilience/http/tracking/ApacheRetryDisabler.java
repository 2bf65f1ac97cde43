package dev.agentresilience.http.tracking;

import static java.util.Objects.requireNonNull;

import dev.agentresilience.call.http.HttpRequestTracker;
import java.io.IOException;
import org.apache.hc.client5.http.classic.ExecChain;
import org.apache.hc.client5.http.classic.ExecChainHandler;
import org.apache.hc.client5.http.impl.ChainElement;
import org.apache.hc.client5.http.impl.classic.HttpClientBuilder;
import org.apache.hc.core5.http.ClassicHttpRequest;
import org.apache.hc.core5.http.ClassicHttpResponse;
import org.apache.hc.core5.http.HttpException;
import org.jspecify.annotations.Nullable;
import org.springframework.beans.factory.config.BeanPostProcessor;
import org.springframework.boot.http.client.HttpComponentsClientHttpRequestFactoryBuilder;

/**
 * Turns Apache HttpClient's retries off inside an attempt. Setting a retry strategy would replace
 * the application's, so the outcome of the first try is carried past the retry step instead.
 */
public final class ApacheRetryDisabler implements BeanPostProcessor {

  @Override
  public Object postProcessAfterInitialization(Object bean, String name) {
    return bean instanceof HttpComponentsClientHttpRequestFactoryBuilder builder
        ? builder.withHttpClientCustomizer(ApacheRetryDisabler::install)
        : bean;
  }

  /** Where the application has disabled retries, the step is missing and neither is added. */
  private static void install(HttpClientBuilder client) {
    String retry = ChainElement.RETRY.name();
    client
        .addExecInterceptorBefore(retry, "agent-resilience-landing", new Landing())
        .addExecInterceptorAfter(
            retry, "agent-resilience-leap", ApacheRetryDisabler::skipRetryStep);
  }

  private static ClassicHttpResponse skipRetryStep(
      ClassicHttpRequest request, ExecChain.Scope scope, ExecChain chain)
      throws IOException, HttpException {
    if (HttpRequestTracker.current() == null) {
      return chain.proceed(request, scope);
    }
    try {
      throw new FirstTry(chain.proceed(request, scope), null);
    } catch (IOException failure) {
      throw new FirstTry(null, failure);
    }
  }

  static final class Landing implements ExecChainHandler {
    @Override
    public ClassicHttpResponse execute(
        ClassicHttpRequest request, ExecChain.Scope scope, ExecChain chain)
        throws IOException, HttpException {
      try {
        return chain.proceed(request, scope);
      } catch (FirstTry first) {
        if (first.getCause() instanceof IOException failure) {
          throw failure;
        }
        return requireNonNull(first.response);
      }
    }
  }

  private static final class FirstTry extends RuntimeException {
    private static final long serialVersionUID = 1;

    final transient @Nullable ClassicHttpResponse response;

    FirstTry(@Nullable ClassicHttpResponse response, @Nullable IOException failure) {
      super(null, failure, false, false);
      this.response = response;
    }
  }
}
