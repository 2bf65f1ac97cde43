package dev.agentresilience.langchain4j.http;

import dev.agentresilience.model.ResponseEnds;
import java.io.FilterInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.net.HttpURLConnection;
import java.net.http.HttpResponse.BodyHandler;
import java.net.http.HttpResponse.BodySubscriber;
import java.nio.ByteBuffer;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionStage;
import java.util.concurrent.Flow;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** Keeps the ends of the response to one attempt's request, as it passes the JDK's client. */
final class ResponseWatch {
  private static final ThreadLocal<@Nullable ResponseWatch> CURRENT = new ThreadLocal<>();

  private volatile @Nullable ResponseEnds response;

  /** Completes when a reader has taken a streamed body to its end and closed it. */
  final CompletableFuture<Boolean> read = new CompletableFuture<>();

  /** Watches the request that this sends from the calling thread. */
  <T extends @Nullable Object> T during(Supplier<T> send) {
    ResponseWatch outer = CURRENT.get();
    CURRENT.set(this);
    try {
      return send.get();
    } finally {
      CURRENT.set(outer);
    }
  }

  /** Null unless a response with the status 200 has begun. */
  @Nullable ResponseEnds response() {
    return response;
  }

  static <T> BodyHandler<T> around(BodyHandler<T> handler) {
    ResponseWatch watch = CURRENT.get();
    if (watch == null) {
      return handler;
    }
    return head -> {
      ResponseEnds ends =
          head.statusCode() == HttpURLConnection.HTTP_OK ? new ResponseEnds() : null;
      watch.response = ends;
      return ends == null
          ? handler.apply(head)
          : new Copying<>(handler.apply(head), ends, watch.read);
    };
  }

  private static final class Reporting extends FilterInputStream {
    private final CompletableFuture<Boolean> read;
    private volatile boolean isAtEnd;

    Reporting(InputStream body, CompletableFuture<Boolean> read) {
      super(body);
      this.read = read;
    }

    @Override
    public int read(byte[] bytes, int offset, int length) throws IOException {
      int count = super.read(bytes, offset, length);
      isAtEnd = count < 0;
      return count;
    }

    @Override
    public void close() throws IOException {
      super.close();
      if (isAtEnd) {
        read.complete(true);
      }
    }
  }

  private record Copying<T>(
      BodySubscriber<T> body, ResponseEnds ends, CompletableFuture<Boolean> read)
      implements BodySubscriber<T> {
    @Override
    public void onNext(List<ByteBuffer> buffers) {
      for (ByteBuffer buffer : buffers) {
        byte[] bytes = new byte[buffer.remaining()];
        buffer.duplicate().get(bytes);
        ends.add(bytes);
      }
      body.onNext(buffers);
    }

    @Override
    @SuppressWarnings("unchecked") // The JDK promises no subtype of InputStream.
    public CompletionStage<T> getBody() {
      return body.getBody()
          .thenApply(
              value -> value instanceof InputStream in ? (T) new Reporting(in, read) : value);
    }

    @Override
    public void onSubscribe(Flow.Subscription subscription) {
      body.onSubscribe(subscription);
    }

    @Override
    public void onError(Throwable failure) {
      body.onError(failure);
    }

    @Override
    public void onComplete() {
      body.onComplete();
    }
  }
}
