package dev.agentresilience.springai.provider;

import java.lang.reflect.InvocationHandler;
import java.lang.reflect.Method;
import java.lang.reflect.Proxy;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;
import org.springframework.aop.support.AopUtils;
import software.amazon.awssdk.awscore.AwsRequest;
import software.amazon.awssdk.awscore.AwsRequestOverrideConfiguration;
import software.amazon.awssdk.awscore.retry.AwsRetryStrategy;
import software.amazon.awssdk.core.SdkPlugin;

/** Has AWS's client make one try of each request of a round trip. */
record BedrockRetries(Object client) implements InvocationHandler {
  private static final SdkPlugin ONE_TRY =
      settings ->
          settings.overrideConfiguration(
              settings.overrideConfiguration().toBuilder()
                  .retryStrategy(AwsRetryStrategy.doNotRetry())
                  .build());

  static Object stopped(Class<?> api, Object client) {
    return Proxy.newProxyInstance(
        api.getClassLoader(), new Class<?>[] {api}, new BedrockRetries(client));
  }

  @Override
  @SuppressWarnings("NullAway") // On JDK 17 it cannot see that Spring takes null arguments.
  public @Nullable Object invoke(Object proxy, Method method, Object @Nullable [] arguments)
      throws Throwable {
    Object first = arguments == null ? null : arguments[0];
    if (first instanceof Consumer && method.isDefault()) {
      // It builds the request, and comes back with that.
      return InvocationHandler.invokeDefault(proxy, method, arguments);
    }
    if (first instanceof AwsRequest request && RoundTrip.onThisThread() != null) {
      AwsRequestOverrideConfiguration.Builder own =
          request
              .overrideConfiguration()
              .map(AwsRequestOverrideConfiguration::toBuilder)
              .orElseGet(AwsRequestOverrideConfiguration::builder);
      arguments[0] =
          request.toBuilder().overrideConfiguration(own.addPlugin(ONE_TRY).build()).build();
    }
    return AopUtils.invokeJoinpointUsingReflection(client, method, arguments);
  }
}
