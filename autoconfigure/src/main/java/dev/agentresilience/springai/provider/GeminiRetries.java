package dev.agentresilience.springai.provider;

import java.io.IOException;
import java.io.UncheckedIOException;
import okhttp3.Interceptor;
import okhttp3.OkHttpClient;
import okhttp3.Response;

/**
 * Takes the place of google-genai's interceptor for retries, and passes it by inside a round trip.
 * Told to make one try, that would still sleep after a failure.
 */
record GeminiRetries(Interceptor retrying, Interceptor once) implements Interceptor {

  static Object stopped(Object client) {
    OkHttpClient.Builder builder = ((OkHttpClient) client).newBuilder();
    builder
        .interceptors()
        .replaceAll(
            each ->
                each.getClass().getName().equals("com.google.genai.RetryInterceptor")
                    ? new GeminiRetries(each, new SdkInterceptor(UncheckedIOException::new))
                    : each);
    return builder.build();
  }

  @Override
  public Response intercept(Chain chain) throws IOException {
    return (RoundTrip.onThisThread() == null ? retrying : once).intercept(chain);
  }
}
