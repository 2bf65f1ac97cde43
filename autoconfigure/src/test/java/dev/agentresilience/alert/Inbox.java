package dev.agentresilience.alert;

import com.sun.net.httpserver.HttpServer;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.nio.charset.StandardCharsets;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.atomic.AtomicInteger;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.json.JsonMapper;

/** A loopback server that takes JSON posts, as Slack and PagerDuty do. */
public final class Inbox implements AutoCloseable {
  private final HttpServer server;
  private final List<JsonNode> accepted = new CopyOnWriteArrayList<>();
  private final AtomicInteger requests = new AtomicInteger();
  private volatile int status;
  private volatile String retryAfter;
  private volatile byte[] reply = {};

  public Inbox(int status) {
    this.status = status;
    try {
      server = HttpServer.create(new InetSocketAddress(InetAddress.getLoopbackAddress(), 0), 0);
    } catch (IOException failed) {
      throw new UncheckedIOException(failed);
    }
    server.createContext(
        "/",
        exchange -> {
          JsonNode body = JsonMapper.shared().readTree(exchange.getRequestBody().readAllBytes());
          boolean wellFormed =
              exchange.getRequestMethod().equals("POST")
                  && "application/json"
                      .equals(exchange.getRequestHeaders().getFirst("Content-Type"));
          int answer = wellFormed ? this.status : 400;
          if (answer / 100 == 2) {
            accepted.add(body);
          } else if (retryAfter != null) {
            exchange.getResponseHeaders().add("Retry-After", retryAfter);
          }
          requests.incrementAndGet();
          byte[] text = reply;
          exchange.sendResponseHeaders(answer, text.length == 0 ? -1 : text.length);
          exchange.getResponseBody().write(text);
          exchange.close();
        });
    server.start();
  }

  public String url() {
    return "http://127.0.0.1:" + server.getAddress().getPort() + "/services/T0/B0/s3cr3tpath";
  }

  public void answer(int status, String retryAfter) {
    this.retryAfter = retryAfter;
    this.status = status;
  }

  public void reply(String body) {
    reply = body.getBytes(StandardCharsets.UTF_8);
  }

  public List<JsonNode> accepted() {
    return List.copyOf(accepted);
  }

  /** The first line of each Slack message. */
  public List<String> headlines() {
    return accepted.stream().map(body -> body.get("text").asString().split("\n", 2)[0]).toList();
  }

  public int requests() {
    return requests.get();
  }

  @Override
  public void close() {
    server.stop(0);
  }
}
