package dev.agentresilience.conversation;

import com.sun.net.httpserver.HttpServer;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.util.List;
import java.util.Map;
import java.util.Queue;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.CopyOnWriteArrayList;
import org.springframework.http.client.JdkClientHttpRequestFactory;
import org.springframework.web.client.RestClient;

/** The far side of the tools, which counts what it has done. */
final class Bank implements AutoCloseable {
  /** In place of a status: it does the work, and then drops the connection. */
  static final int LOST = 0;

  private final HttpServer server;
  private final RestClient client;
  private final Map<String, Queue<Integer>> statuses = new ConcurrentHashMap<>();
  private final List<String> done = new CopyOnWriteArrayList<>();

  Bank() {
    try {
      server = HttpServer.create(new InetSocketAddress(InetAddress.getLoopbackAddress(), 0), 0);
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
    server.createContext(
        "/",
        exchange -> {
          String work = exchange.getRequestURI().getPath().substring(1);
          Integer status = statuses.getOrDefault(work, new ConcurrentLinkedQueue<>()).poll();
          if (status == null || status == LOST) {
            done.add(work);
          }
          if (status == null || status != LOST) {
            exchange.sendResponseHeaders(status == null ? 200 : status, -1);
          }
          exchange.close();
        });
    server.start();
    client =
        RestClient.builder()
            .requestFactory(new JdkClientHttpRequestFactory())
            .baseUrl("http://127.0.0.1:" + server.getAddress().getPort())
            .build();
  }

  /** The next requests for this work get these, and later ones succeed. */
  void answer(String work, Integer... first) {
    statuses.put(work, new ConcurrentLinkedQueue<>(List.of(first)));
  }

  String post(String work) {
    client.post().uri("/" + work).retrieve().toBodilessEntity();
    return "done";
  }

  List<String> done(String ticket) {
    return done.stream().filter(work -> work.contains(ticket)).toList();
  }

  long count(String work) {
    return done.stream().filter(work::equals).count();
  }

  @Override
  public void close() {
    server.stop(0);
  }
}
