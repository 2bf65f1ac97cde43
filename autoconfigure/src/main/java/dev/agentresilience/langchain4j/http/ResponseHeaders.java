package dev.agentresilience.langchain4j.http;

import dev.agentresilience.call.SentRequests;
import dev.agentresilience.failure.Causes;
import dev.langchain4j.exception.HttpException;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.WeakHashMap;
import org.jspecify.annotations.Nullable;

/** The headers that an {@link HttpException} lacks, for as long as the exception lives. */
public final class ResponseHeaders {
  private static final Map<HttpException, Map<String, List<String>>> KEPT =
      Collections.synchronizedMap(new WeakHashMap<>());

  private ResponseHeaders() {}

  /** Takes them from the last response of the attempt that has failed so. */
  public static void keep(@Nullable Throwable failure, SentRequests sent) {
    Causes.of(failure)
        .filter(HttpException.class::isInstance)
        .map(HttpException.class::cast)
        .forEach(error -> KEPT.putIfAbsent(error, sent.headersOfLast(error.statusCode())));
  }

  /** Empty where they are unknown. */
  public static Map<String, List<String>> of(HttpException error) {
    return KEPT.getOrDefault(error, Map.of());
  }
}
