package dev.agentresilience.failure;

import java.net.http.HttpResponse;
import java.util.concurrent.Flow;
import org.jspecify.annotations.Nullable;

/** Reads the responses of the JDK's {@code HttpClient}. */
final class JdkResponseReader implements ResponseReader {

  @Override
  public Class<?> type() {
    return HttpResponse.class;
  }

  @Override
  public @Nullable ErrorResponse errorIn(Object value) {
    if (value instanceof HttpResponse<?> response && ErrorResponse.isError(response.statusCode())) {
      return new ErrorResponse(response.statusCode(), response.headers().map(), response.body());
    }
    return null;
  }

  @Override
  public boolean isOfOneTry(Object value, boolean sendsOnce) {
    return ((HttpResponse<?>) value)
        .previousResponse()
        .filter(earlier -> earlier.statusCode() < 400)
        .isEmpty();
  }

  @Override
  public void discard(Object value) throws Exception {
    if (value instanceof HttpResponse<?> response) {
      if (response.body() instanceof AutoCloseable stream) {
        stream.close();
      } else if (response.body() instanceof Flow.Publisher<?> publisher) {
        publisher.subscribe(new Canceller());
      }
    }
  }

  private static final class Canceller implements Flow.Subscriber<Object> {

    @Override
    public void onSubscribe(Flow.Subscription subscription) {
      subscription.cancel();
    }

    @Override
    public void onNext(Object item) {}

    @Override
    public void onError(Throwable failure) {}

    @Override
    public void onComplete() {}
  }
}
