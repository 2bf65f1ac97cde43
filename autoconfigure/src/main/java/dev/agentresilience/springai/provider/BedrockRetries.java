package dev.agentresilience.springai.provider;

import org.aopalliance.intercept.MethodInterceptor;
import org.aopalliance.intercept.MethodInvocation;
import org.jspecify.annotations.Nullable;
import org.springframework.aop.framework.ProxyFactory;
import software.amazon.awssdk.awscore.AwsRequest;
import software.amazon.awssdk.awscore.AwsRequestOverrideConfiguration;
import software.amazon.awssdk.awscore.retry.AwsRetryStrategy;
import software.amazon.awssdk.core.SdkPlugin;

/** Has AWS's client make one try of each request of a round trip. */
final class BedrockRetries implements MethodInterceptor {
  private static final SdkPlugin ONE_TRY =
      client ->
          client.overrideConfiguration(
              client.overrideConfiguration().toBuilder()
                  .retryStrategy(AwsRetryStrategy.doNotRetry())
                  .build());

  private BedrockRetries() {}

  static Object stopped(Class<?> api, Object client) {
    ProxyFactory proxy = new ProxyFactory(api, new BedrockRetries());
    proxy.setTarget(client);
    return proxy.getProxy(api.getClassLoader());
  }

  @Override
  public @Nullable Object invoke(MethodInvocation call) throws Throwable {
    @Nullable Object[] arguments = call.getArguments();
    if (RoundTrip.onThisThread() != null
        && arguments.length > 0
        && arguments[0] instanceof AwsRequest request) {
      AwsRequestOverrideConfiguration.Builder own =
          request
              .overrideConfiguration()
              .map(AwsRequestOverrideConfiguration::toBuilder)
              .orElseGet(AwsRequestOverrideConfiguration::builder);
      arguments[0] =
          request.toBuilder().overrideConfiguration(own.addPlugin(ONE_TRY).build()).build();
    }
    return call.proceed();
  }
}
