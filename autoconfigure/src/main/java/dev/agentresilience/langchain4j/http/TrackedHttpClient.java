package dev.agentresilience.langchain4j.http;

import dev.agentresilience.call.SentRequests;
import dev.agentresilience.call.http.ForwardingHttpClient;
import dev.agentresilience.call.http.HeaderLines;
import dev.agentresilience.call.http.HttpRequestTracker;
import dev.agentresilience.failure.Causes;
import java.io.IOException;
import java.lang.reflect.Modifier;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.net.http.HttpResponse.BodyHandler;
import java.util.concurrent.CompletableFuture;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;
import org.springframework.util.ReflectionUtils;

/**
 * The JDK's client inside a model. In an attempt it counts each request and reports the response's
 * headers. Outside one it does nothing.
 */
public final class TrackedHttpClient extends ForwardingHttpClient {
  /** The types that lead from a model down to the JDK's client. */
  private static final Pattern ON_THE_WAY =
      Pattern.compile("dev\\.langchain4j\\..*(?:Client|Service)");

  private static final int MAX_DEPTH = 5;

  private TrackedHttpClient(HttpClient client) {
    super(client);
  }

  /** A model takes its client only from its builder, so it is found through the fields. */
  public static void installIn(Object model) {
    installIn(model, 0);
  }

  private static void installIn(Object holder, int depth) {
    ReflectionUtils.doWithFields(
        holder.getClass(),
        field -> {
          Object value = field.get(holder);
          if (value == null || value instanceof TrackedHttpClient) {
            return;
          }
          if (field.getType() == HttpClient.class && !holder.getClass().isRecord()) {
            field.set(holder, new TrackedHttpClient((HttpClient) value));
          } else if (depth < MAX_DEPTH && ON_THE_WAY.matcher(field.getType().getName()).matches()) {
            installIn(value, depth + 1);
          }
        },
        field ->
            field.getDeclaringClass().getName().startsWith("dev.langchain4j.")
                && !Modifier.isStatic(field.getModifiers())
                && field.trySetAccessible());
  }

  @Override
  public <T> HttpResponse<T> send(HttpRequest request, BodyHandler<T> handler)
      throws IOException, InterruptedException {
    HttpRequestTracker.Request counted = begin(request);
    if (counted == null) {
      return client.send(request, handler);
    }
    try {
      return client.send(request, reporting(handler, counted));
    } catch (IOException | InterruptedException | RuntimeException failure) {
      counted.failed(failure);
      throw failure;
    }
  }

  @Override
  public <T> CompletableFuture<HttpResponse<T>> sendAsync(
      HttpRequest request, BodyHandler<T> handler) {
    HttpRequestTracker.Request counted = begin(request);
    if (counted == null) {
      return client.sendAsync(request, handler);
    }
    // Cancelling a stage that depends on the client's future cancels the exchange too.
    return client
        .sendAsync(request, reporting(handler, counted))
        .whenComplete(
            (response, failure) -> {
              if (failure != null) {
                counted.failed(Causes.unwrap(failure));
              }
            });
  }

  @Override
  public <T> CompletableFuture<HttpResponse<T>> sendAsync(
      HttpRequest request, BodyHandler<T> handler, HttpResponse.PushPromiseHandler<T> pushes) {
    return client.sendAsync(request, handler, pushes);
  }

  private static HttpRequestTracker.@Nullable Request begin(HttpRequest request) {
    HttpRequestTracker tracker = HttpRequestTracker.current();
    return tracker == null ? null : tracker.begin(request.method(), request.uri());
  }

  private static <T> BodyHandler<T> reporting(
      BodyHandler<T> handler, HttpRequestTracker.Request counted) {
    SentRequests sent = SentRequests.ofThisAttempt();
    BodyHandler<T> watched = ResponseWatch.around(handler);
    return head -> {
      sent.answered(head.statusCode(), head.headers()::map);
      counted.answered(
          head.statusCode(), name -> HeaderLines.valueOf(name, head.headers().allValues(name)));
      return watched.apply(head);
    };
  }
}
