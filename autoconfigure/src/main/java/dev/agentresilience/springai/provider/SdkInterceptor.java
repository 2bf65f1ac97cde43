package dev.agentresilience.springai.provider;

import dev.agentresilience.ToolTimeoutException;
import dev.agentresilience.call.http.HeaderLines;
import dev.agentresilience.call.http.HttpRequestTracker;
import dev.agentresilience.model.ResponseEnds;
import java.io.IOException;
import java.time.Duration;
import java.util.concurrent.TimeUnit;
import java.util.function.Function;
import okhttp3.Interceptor;
import okhttp3.MediaType;
import okhttp3.Protocol;
import okhttp3.Request;
import okhttp3.RequestBody;
import okhttp3.Response;
import okhttp3.ResponseBody;
import okio.AsyncTimeout;
import okio.Buffer;
import okio.BufferedSink;
import okio.ForwardingSource;
import okio.HashingSink;
import okio.Okio;
import org.jspecify.annotations.Nullable;

/**
 * Makes each request of a model's SDK inside an attempt leave once, counts it, and ends it at the
 * attempt's deadline. Outside an attempt it does nothing.
 */
public final class SdkInterceptor implements Interceptor {

  /** No provider sends it; proxies use it for a connection that failed. */
  private static final int NO_RESPONSE = 599;

  /** Spring AI gives this to both SDKs, where it would end a long answer or a steady stream. */
  private static final Duration DEFAULT_TIMEOUT = Duration.ofSeconds(60);

  private final Function<IOException, RuntimeException> asSdkException;
  private final Duration defaultTimeout;

  public SdkInterceptor(Function<IOException, RuntimeException> asSdkException) {
    this(asSdkException, DEFAULT_TIMEOUT);
  }

  public SdkInterceptor(
      Function<IOException, RuntimeException> asSdkException, Duration defaultTimeout) {
    this.asSdkException = asSdkException;
    this.defaultTimeout = defaultTimeout;
  }

  @Override
  public Response intercept(Chain chain) throws IOException {
    Request request = chain.request();
    String streamId = request.header(RoundTrip.HEADER);
    RoundTrip trip = streamId == null ? RoundTrip.onThisThread() : RoundTrip.ofStream(streamId);
    if (trip == null && streamId != null) {
      return noResponse(request, "The stream was cancelled");
    }
    HttpRequestTracker tracker = trip == null ? HttpRequestTracker.current() : trip.tracker;
    if (tracker == null) {
      return chain.proceed(request);
    }
    if (trip != null) {
      trip.onRequest(chain.call()::cancel);
    }
    try {
      return send(chain, tracker.begin(request.method(), request.url().uri()), trip);
    } catch (ToolTimeoutException late) {
      return noResponse(request, "The attempt has timed out");
    } catch (IOException failure) {
      if (trip != null) {
        trip.connectionFailed(asSdkException.apply(failure));
      }
      return noResponse(request, "The connection failed: " + failure.getClass().getSimpleName());
    }
  }

  private Response send(Chain chain, HttpRequestTracker.Request counted, @Nullable RoundTrip trip)
      throws IOException {
    Request request = chain.request();
    RequestBody body = request.body();
    Request.Builder once =
        request
            .newBuilder()
            .removeHeader(RoundTrip.HEADER)
            .method(request.method(), body == null ? null : new SentOnce(body, counted));
    counted.abortAtDeadline(chain.call()::cancel);
    Chain next = chain;
    if (chain.call().timeout() instanceof AsyncTimeout timeout
        && timeout.timeoutNanos() == defaultTimeout.toNanos()) {
      // The attempt's deadline takes its place. A timeout that the application chose stays.
      timeout.exit();
      next = chain.withReadTimeout(0, TimeUnit.SECONDS);
      once.removeHeader("X-Stainless-Timeout").removeHeader("X-Stainless-Read-Timeout");
    }
    Response response;
    try {
      response = next.proceed(once.build());
    } catch (IOException | RuntimeException failure) {
      counted.failed(failure);
      throw failure;
    }
    counted.answered(response.code(), name -> HeaderLines.valueOf(name, response.headers(name)));
    ResponseEnds ends = trip != null && response.isSuccessful() ? trip.responseBegins() : null;
    Response.Builder answer = response.newBuilder().body(watched(response.body(), counted, ends));
    if (!response.isSuccessful()) {
      answer
          .header(
              ShouldRetryHeader.SERVERS_HEADER,
              response.headers().values(ShouldRetryHeader.HEADER).stream().findFirst().orElse(""))
          .header(ShouldRetryHeader.HEADER, "false");
    }
    return answer.build();
  }

  /**
   * The SDKs retry an {@code IOException}, and OkHttp turns any other exception of a stream's
   * request into one. Only a response can tell them not to.
   */
  private static Response noResponse(Request request, String why) {
    String json = "{\"error\":{\"type\":\"api_error\",\"message\":\"" + why + "\"}}";
    return new Response.Builder()
        .request(request)
        .protocol(Protocol.HTTP_1_1)
        .code(NO_RESPONSE)
        .message(why)
        .header(ShouldRetryHeader.SERVERS_HEADER, "")
        .header(ShouldRetryHeader.HEADER, "false")
        .body(ResponseBody.create(json, MediaType.get("application/json")))
        .build();
  }

  private static @Nullable ResponseBody watched(
      @Nullable ResponseBody body,
      HttpRequestTracker.Request counted,
      @Nullable ResponseEnds ends) {
    if (body == null) {
      counted.release();
      return null;
    }
    ForwardingSource source =
        new ForwardingSource(body.source()) {
          @Override
          public long read(Buffer sink, long most) throws IOException {
            long count = super.read(sink, most);
            if (ends != null && count > 0) {
              Buffer copy = new Buffer();
              sink.copyTo(copy, sink.size() - count, count);
              ends.add(copy.readByteArray());
            }
            return count;
          }

          @Override
          public void close() throws IOException {
            counted.release();
            super.close();
          }
        };
    return ResponseBody.create(Okio.buffer(source), body.contentType(), body.contentLength());
  }

  /** OkHttp resends no such body: not after a dropped connection, a 408 or a 503. */
  private static final class SentOnce extends RequestBody {
    private final RequestBody body;
    private final HttpRequestTracker.Request counted;

    SentOnce(RequestBody body, HttpRequestTracker.Request counted) {
      this.body = body;
      this.counted = counted;
    }

    @Override
    public @Nullable MediaType contentType() {
      return body.contentType();
    }

    @Override
    public long contentLength() throws IOException {
      return body.contentLength();
    }

    @Override
    public boolean isOneShot() {
      return true;
    }

    @Override
    public void writeTo(BufferedSink sink) throws IOException {
      HashingSink hashed = HashingSink.sha256(sink);
      BufferedSink buffered = Okio.buffer(hashed);
      body.writeTo(buffered);
      buffered.emit();
      counted.bodyPart(hashed.hash().asByteBuffer());
    }
  }
}
