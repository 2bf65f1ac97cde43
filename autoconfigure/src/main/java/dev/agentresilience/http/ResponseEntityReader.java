package dev.agentresilience.http;

import dev.agentresilience.failure.ErrorResponse;
import dev.agentresilience.failure.ResponseReader;
import java.util.LinkedHashMap;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import org.reactivestreams.Subscription;
import org.springframework.core.io.Resource;
import org.springframework.http.ProblemDetail;
import org.springframework.http.ResponseEntity;
import org.springframework.util.ClassUtils;
import reactor.core.publisher.Flux;

/** Reads a returned {@link ResponseEntity}. */
public final class ResponseEntityReader implements ResponseReader {

  private static final boolean REACTOR_PRESENT =
      ClassUtils.isPresent(
          "reactor.core.publisher.Flux", ResponseEntityReader.class.getClassLoader());

  @Override
  public Class<?> type() {
    return ResponseEntity.class;
  }

  @Override
  public @Nullable ErrorResponse errorIn(Object value) {
    if (value instanceof ResponseEntity<?> entity
        && ErrorResponse.isError(entity.getStatusCode().value())) {
      Object body = entity.getBody();
      return new ErrorResponse(
          entity.getStatusCode().value(),
          HeaderMaps.of(entity.getHeaders()),
          body instanceof ProblemDetail problem ? fieldsOf(problem) : body);
    }
    return null;
  }

  @Override
  public void discard(Object value) throws Exception {
    if (value instanceof ResponseEntity<?> entity) {
      Object body = entity.getBody();
      if (body instanceof AutoCloseable stream) {
        stream.close();
      } else if (body instanceof Resource resource && resource.isOpen()) {
        resource.getInputStream().close();
      } else if (body != null && REACTOR_PRESENT) {
        ReactiveBody.cancel(body);
      }
    }
  }

  private static Map<String, @Nullable Object> fieldsOf(ProblemDetail problem) {
    Map<String, @Nullable Object> fields = new LinkedHashMap<>();
    fields.put("title", problem.getTitle());
    fields.put("detail", problem.getDetail());
    fields.put("properties", problem.getProperties());
    return fields;
  }

  /** A class of its own, so that Reactor is loaded only where it is present. */
  private static final class ReactiveBody {

    /** The body of {@code toEntityFlux} holds its connection until someone subscribes. */
    static void cancel(Object body) {
      if (body instanceof Flux<?> flux) {
        flux.subscribe(null, ignored -> {}, null, Subscription::cancel);
      }
    }
  }
}
