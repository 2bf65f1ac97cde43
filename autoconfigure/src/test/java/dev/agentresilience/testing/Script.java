package dev.agentresilience.testing;

import java.io.IOException;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicReferenceArray;
import org.springframework.http.HttpHeaders;
import org.springframework.http.HttpStatusCode;
import org.springframework.web.client.RestClientResponseException;

/** A body that throws, runs or returns its steps in turn, repeats the last, and counts its runs. */
public final class Script implements Callable<Object> {
  /** No list, in which a scripted response would count as an argument that is read once. */
  private final AtomicReferenceArray<Object> steps;

  private final AtomicInteger runs = new AtomicInteger();

  private Script(List<Object> steps) {
    this.steps = new AtomicReferenceArray<>(steps.toArray());
  }

  public static Script of(Object... steps) {
    return new Script(Arrays.asList(steps));
  }

  public static Script doing(Callable<Object> step) {
    return of(step);
  }

  /** Fails transiently, with a new exception each time. */
  public static Script outage() {
    return doing(
        () -> {
          throw new IOException("down");
        });
  }

  /** What Spring's RestClient throws for a status, with headers as name and value in turn. */
  public static RestClientResponseException http(int status, String... headers) {
    HttpHeaders all = new HttpHeaders();
    for (int index = 0; index < headers.length; index += 2) {
      all.add(headers[index], headers[index + 1]);
    }
    return new RestClientResponseException(
        "HTTP " + status, HttpStatusCode.valueOf(status), "", all, null, null);
  }

  @Override
  public Object call() throws Exception {
    Object step = steps.get(Math.min(runs.getAndIncrement(), steps.length() - 1));
    if (step instanceof Exception failure) {
      throw failure;
    }
    return step instanceof Callable<?> code ? code.call() : step;
  }

  public int runs() {
    return runs.get();
  }
}
