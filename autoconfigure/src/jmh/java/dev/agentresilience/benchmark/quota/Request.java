package dev.agentresilience.benchmark.quota;

import java.io.IOException;
import java.net.HttpURLConnection;
import java.net.URI;
import java.util.concurrent.ThreadLocalRandom;
import org.springframework.http.HttpHeaders;
import org.springframework.http.HttpStatus;
import org.springframework.web.client.HttpClientErrorException;

/** One call to the server, whose real {@code cost} the client may learn only after a success. */
public record Request(URI address, long estimate, long cost) {

  static Request next(Cell cell, int port, int process) {
    ThreadLocalRandom random = ThreadLocalRandom.current();
    boolean tokens = cell.situation() == Situation.TOKENS;
    long estimate = tokens ? random.nextLong(500, 1_501) : 1;
    long cost = tokens ? Math.round(estimate * random.nextDouble(0.5, 1.5)) : 1;
    return new Request(
        URI.create("http://127.0.0.1:" + port + "/" + cell.name() + "/" + process + "/" + cost),
        estimate,
        cost);
  }

  /** Returns the cost, or throws for a 429 as {@code RestClient} does. */
  long send() throws IOException {
    HttpURLConnection connection = (HttpURLConnection) address.toURL().openConnection();
    if (connection.getResponseCode() != 429) {
      return cost;
    }
    HttpHeaders headers = new HttpHeaders();
    connection
        .getHeaderFields()
        .forEach(
            (name, values) -> {
              if (name != null) {
                headers.addAll(name, values);
              }
            });
    throw HttpClientErrorException.create(
        HttpStatus.TOO_MANY_REQUESTS, "", headers, new byte[0], null);
  }
}
