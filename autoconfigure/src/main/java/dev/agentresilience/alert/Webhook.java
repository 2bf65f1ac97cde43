package dev.agentresilience.alert;

import dev.agentresilience.time.HeaderTimes;
import dev.agentresilience.time.Timekeeper;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.nio.charset.StandardCharsets;
import java.time.Duration;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.Future;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import java.util.function.Supplier;
import java.util.regex.Pattern;
import org.springframework.util.function.SingletonSupplier;
import tools.jackson.databind.json.JsonMapper;

/** Posts JSON to an address that may be a secret, and reads the status as a verdict. */
final class Webhook {
  private static final Duration TIMEOUT = Duration.ofSeconds(10);

  /** A revoked address may be replaced, so its alerts are kept, and seldom tried. */
  private static final Duration AFTER_REFUSAL = Duration.ofMinutes(15);

  /** PagerDuty names no wait, and asks for at least this. */
  private static final Duration AFTER_THROTTLE = Duration.ofSeconds(30);

  private static final Duration LONGEST_PAUSE = Duration.ofHours(1);
  private static final int LONGEST_REPLY = 4_096;

  /** PagerDuty answers a wrong key with the status that it has for a wrong message. */
  private static final Pattern ABOUT_THE_KEY = Pattern.compile("(?i)routing[ _]key");

  private final URI address;
  private final Timekeeper time;
  private final Supplier<HttpClient> client =
      SingletonSupplier.of(
          () ->
              HttpClient.newBuilder()
                  .version(HttpClient.Version.HTTP_1_1)
                  .connectTimeout(TIMEOUT)
                  .build());

  Webhook(URI address, Timekeeper time) {
    this.address = address;
    this.time = time;
  }

  void post(Map<String, Object> body) throws DeliveryFailedException, InterruptedException {
    StringBuilder reply = new StringBuilder();
    HttpResponse<Void> response = exchange(JsonMapper.shared().writeValueAsBytes(body), reply);
    int status = response.statusCode();
    if (status / 100 == 2) {
      return;
    }
    if (status == 400 && ABOUT_THE_KEY.matcher(reply).find()) {
      throw new DeliveryFailedException("HTTP 400, the routing key is wrong", AFTER_REFUSAL, false);
    }
    Duration pause = AFTER_REFUSAL;
    if (status >= 500 || status == 408 || status == 429) {
      Duration named =
          HeaderTimes.retryAfter(
              response.headers().firstValue("Retry-After").orElse(null),
              HeaderTimes.serverTime(
                  response.headers().firstValue("Date").orElse(null), time.now()));
      Duration unnamed = status == 429 ? AFTER_THROTTLE : Duration.ZERO;
      pause = named == null ? unnamed : Collections.min(List.of(named, LONGEST_PAUSE));
    }
    throw new DeliveryFailedException("HTTP " + status, pause, status == 400 || status == 413);
  }

  private static void keepStart(Optional<byte[]> part, StringBuilder reply) {
    if (part.isPresent() && reply.length() < LONGEST_REPLY) {
      reply.append(new String(part.get(), StandardCharsets.UTF_8));
    }
  }

  private HttpResponse<Void> exchange(byte[] json, StringBuilder reply)
      throws DeliveryFailedException, InterruptedException {
    HttpRequest request =
        HttpRequest.newBuilder(address)
            .header("Content-Type", "application/json")
            .POST(HttpRequest.BodyPublishers.ofByteArray(json))
            .build();
    // A request's own timeout would not cover a body that never ends.
    Future<HttpResponse<Void>> exchange =
        client
            .get()
            .sendAsync(
                request,
                HttpResponse.BodyHandlers.ofByteArrayConsumer(part -> keepStart(part, reply)));
    try {
      return exchange.get(TIMEOUT.toMillis(), TimeUnit.MILLISECONDS);
    } catch (ExecutionException | TimeoutException failed) {
      Throwable cause = Objects.requireNonNullElse(failed.getCause(), failed);
      throw new DeliveryFailedException(cause.getClass().getName(), Duration.ZERO, false);
    } finally {
      exchange.cancel(true);
    }
  }
}
