package dev.agentresilience.http.tracking;

import dev.agentresilience.call.SentRequests;
import dev.agentresilience.call.http.HeaderLines;
import dev.agentresilience.call.http.HttpRequestTracker;
import java.io.FilterOutputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.net.URI;
import java.nio.ByteBuffer;
import java.util.Map;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;
import org.springframework.http.HttpHeaders;
import org.springframework.http.HttpMethod;
import org.springframework.http.HttpStatusCode;
import org.springframework.http.StreamingHttpOutputMessage;
import org.springframework.http.client.ClientHttpRequest;
import org.springframework.http.client.ClientHttpResponse;

/** A blocking request inside an attempt. */
final class TrackedRequest implements ClientHttpRequest, StreamingHttpOutputMessage {
  private final ClientHttpRequest request;
  private final HttpRequestTracker tracker;
  private @Nullable Body body;

  TrackedRequest(ClientHttpRequest request, HttpRequestTracker tracker) {
    this.request = request;
    this.tracker = tracker;
  }

  @Override
  public ClientHttpResponse execute() throws IOException {
    HttpRequestTracker.Request counted = tracker.begin(getMethod().name(), getURI());
    Transport transport = Transport.UNKNOWN;
    ClientHttpResponse response = null;
    try {
      counted.addIdempotencyKey(getHeaders()::containsHeader, getHeaders()::set);
      boolean countsSends = body != null && request instanceof StreamingHttpOutputMessage;
      transport = Transport.watch(request, tracker, counted, countsSends);
      passBodyOn(counted, transport);
      response = request.execute();
      // HttpURLConnection waits for the response only now.
      int status = response.getStatusCode().value();
      transport.reportSends(true);
      HttpHeaders received = response.getHeaders();
      SentRequests.ofThisAttempt()
          .answered(
              status,
              () ->
                  received.headerSet().stream()
                      .collect(Collectors.toMap(Map.Entry::getKey, Map.Entry::getValue)));
      counted.answered(status, name -> HeaderLines.valueOf(name, received.get(name)));
      return new Response(response, counted);
    } catch (IOException | RuntimeException failure) {
      transport.reportSends(false);
      counted.failed(failure);
      if (response != null) {
        response.close();
      }
      throw failure;
    }
  }

  private void passBodyOn(HttpRequestTracker.Request counted, Transport transport)
      throws IOException {
    if (body == null) {
      return;
    }
    if (request instanceof StreamingHttpOutputMessage streaming) {
      streaming.setBody(new CountedBody(body, counted, transport, new AtomicInteger()));
    } else {
      body.writeTo(new Fingerprinting(request.getBody(), counted));
    }
  }

  @Override
  public void setBody(Body body) {
    this.body = body;
  }

  @Override
  public OutputStream getBody() throws IOException {
    return request.getBody();
  }

  @Override
  public HttpMethod getMethod() {
    return request.getMethod();
  }

  @Override
  public URI getURI() {
    return request.getURI();
  }

  @Override
  public Map<String, Object> getAttributes() {
    return request.getAttributes();
  }

  @Override
  public HttpHeaders getHeaders() {
    return request.getHeaders();
  }

  /** Most clients ask for the body once they have a connection, and again for each resend. */
  private record CountedBody(
      Body body, HttpRequestTracker.Request counted, Transport transport, AtomicInteger writes)
      implements Body {

    @Override
    public void writeTo(OutputStream out) throws IOException {
      int times = writes.incrementAndGet();
      if (!transport.takesBodyBeforeConnecting()) {
        counted.sentAtLeast(times);
      }
      body.writeTo(times == 1 ? new Fingerprinting(out, counted) : out);
    }

    @Override
    public boolean repeatable() {
      return body.repeatable();
    }
  }

  private static final class Fingerprinting extends FilterOutputStream {
    private final HttpRequestTracker.Request counted;

    Fingerprinting(OutputStream out, HttpRequestTracker.Request counted) {
      super(out);
      this.counted = counted;
    }

    @Override
    public void write(int value) throws IOException {
      write(new byte[] {(byte) value}, 0, 1);
    }

    @Override
    public void write(byte[] bytes, int offset, int length) throws IOException {
      counted.bodyPart(ByteBuffer.wrap(bytes, offset, length));
      out.write(bytes, offset, length);
    }
  }

  /** Keeps the deadline in force while the body is read. */
  private record Response(ClientHttpResponse response, HttpRequestTracker.Request counted)
      implements ClientHttpResponse {
    @Override
    public HttpStatusCode getStatusCode() throws IOException {
      return response.getStatusCode();
    }

    @Override
    public String getStatusText() throws IOException {
      return response.getStatusText();
    }

    @Override
    public HttpHeaders getHeaders() {
      return response.getHeaders();
    }

    @Override
    public InputStream getBody() throws IOException {
      return response.getBody();
    }

    @Override
    public void close() {
      try {
        // Closing reads the rest of the body, which may hang too.
        response.close();
      } finally {
        counted.release();
      }
    }
  }
}
