package dev.agentresilience.testing;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.agentresilience.testing.ModelProtocols.Events;
import dev.agentresilience.testing.ModelReply.Ending;
import java.io.BufferedInputStream;
import java.io.EOFException;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.io.UncheckedIOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Queue;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Function;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.json.JsonMapper;

/**
 * A scripted provider on loopback that speaks Anthropic's and OpenAI's protocols, blocking and
 * streaming, and records what arrives. Connections are kept alive, as a real provider's are. Hold
 * it in an {@code @AutoClose} field.
 */
public final class ModelProvider implements AutoCloseable {

  /** Header names are in lower case. */
  public record Request(String path, Map<String, String> headers, String body) {
    public JsonNode json() {
      return JsonMapper.shared().readTree(body);
    }

    public String model() {
      return json().path("model").asString("");
    }

    public boolean isAnthropic() {
      return path.endsWith("/messages");
    }

    public boolean isStream() {
      return json().path("stream").asBoolean(false);
    }
  }

  private final ServerSocket server;
  private final ExecutorService threads = Executors.newCachedThreadPool();
  private final Set<Socket> connections = ConcurrentHashMap.newKeySet();
  private final List<Request> requests = new CopyOnWriteArrayList<>();
  private final Queue<ModelReply> script = new ConcurrentLinkedQueue<>();
  private final AtomicInteger abandoned = new AtomicInteger();
  private volatile Function<Request, ModelReply> otherwise =
      request -> ModelReply.error(400, "invalid_request_error", "The script has ended");

  public ModelProvider() {
    try {
      server = new ServerSocket(0, 200, InetAddress.getLoopbackAddress());
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
    threads.submit(
        () -> {
          while (true) {
            Socket client = server.accept();
            connections.add(client);
            threads.submit(() -> serve(client));
          }
        });
  }

  /** The base URL for Anthropic's clients; OpenAI's take it with {@code /v1}. */
  public String url() {
    return "http://127.0.0.1:" + server.getLocalPort();
  }

  /** Points both of Spring AI's auto-configurations here, with models "claude" and "gpt". */
  public String[] properties() {
    return new String[] {
      "spring.ai.anthropic.base-url=" + url(),
      "spring.ai.anthropic.api-key=test",
      "spring.ai.anthropic.chat.model=claude",
      "spring.ai.openai.base-url=" + url() + "/v1",
      "spring.ai.openai.api-key=test",
      "spring.ai.openai.chat.model=gpt"
    };
  }

  /** Each of these answers one request, in order. */
  public ModelProvider answer(ModelReply... replies) {
    script.addAll(List.of(replies));
    return this;
  }

  /** The answer once those of {@link #answer} are used up; until this is called, a 400. */
  public ModelProvider always(ModelReply reply) {
    return always(request -> reply);
  }

  public ModelProvider always(Function<Request, ModelReply> replies) {
    otherwise = replies;
    return this;
  }

  public List<Request> requests() {
    return List.copyOf(requests);
  }

  /** The model that each request named, in order of arrival. */
  public List<String> models() {
    return requests.stream().map(Request::model).toList();
  }

  /** How many answers the client walked away from by closing its connection. */
  public int abandoned() {
    return abandoned.get();
  }

  /** As a load balancer does to idle connections. */
  public void closeConnections() throws IOException {
    for (Socket connection : connections) {
      connection.close();
    }
  }

  @Override
  public void close() throws IOException {
    server.close();
    closeConnections();
    threads.shutdownNow();
  }

  private Void serve(Socket client) throws Exception {
    try (client) {
      client.setTcpNoDelay(true);
      InputStream in = new BufferedInputStream(client.getInputStream());
      boolean open = true;
      while (open) {
        Request request = read(in);
        if (client.isClosed()) {
          // A read that was blocked when the socket closed can still return what came afterwards.
          break;
        }
        requests.add(request);
        ModelReply scripted = script.poll();
        ModelReply reply = scripted != null ? scripted : otherwise.apply(request);
        try {
          open = write(request, reply, client.getOutputStream());
          if (reply.ending == Ending.HANG) {
            throw new EOFException("The client left: " + in.read());
          }
        } catch (IOException gone) {
          abandoned.incrementAndGet();
          open = false;
        }
      }
    } finally {
      connections.remove(client);
    }
    return null;
  }

  /** Returns whether the connection can carry another request. */
  private static boolean write(Request request, ModelReply reply, OutputStream out)
      throws IOException, InterruptedException {
    if (reply.silent) {
      return false;
    }
    StringBuilder head = new StringBuilder("HTTP/1.1 " + reply.status + " Scripted\r\n");
    reply.headers.forEach((name, value) -> head.append(name + ": " + value + "\r\n"));
    boolean broken = reply.ending == Ending.DROP || reply.ending == Ending.HANG;
    if (reply.status != 200 || !request.isStream() || reply.contentType != null) {
      String body =
          reply.status == 200
              ? ModelProtocols.body(request, reply)
              : ModelProtocols.error(request, reply.errorType, reply.errorMessage);
      String type = reply.contentType == null ? "application/json" : reply.contentType;
      head.append("Content-Type: " + type + "\r\n");
      head.append("Content-Length: " + body.getBytes(UTF_8).length + "\r\n\r\n");
      out.write((head + (broken ? body.substring(0, body.length() / 2) : body)).getBytes(UTF_8));
      return !broken;
    }
    head.append("Content-Type: text/event-stream\r\nTransfer-Encoding: chunked\r\n\r\n");
    out.write(head.toString().getBytes(UTF_8));
    Events events = ModelProtocols.events(request, reply);
    chunk(out, String.join("", events.opening()));
    for (String event : events.content()) {
      reply.cues.acquire();
      Thread.sleep(reply.gap.toMillis());
      chunk(out, event);
    }
    if (reply.ending == Ending.WHOLE) {
      chunk(out, String.join("", events.closing()));
    } else if (reply.ending == Ending.OVERLOAD_EVENT) {
      chunk(out, ModelProtocols.overloadEvent(request));
    }
    if (!broken) {
      chunk(out, "");
    }
    return !broken;
  }

  private static void chunk(OutputStream out, String text) throws IOException {
    String size = Integer.toHexString(text.getBytes(UTF_8).length);
    out.write((size + "\r\n" + text + "\r\n").getBytes(UTF_8));
  }

  private static Request read(InputStream in) throws IOException {
    String path = line(in).split(" ", -1)[1];
    Map<String, String> headers = new HashMap<>();
    for (String line = line(in); !line.isEmpty(); line = line(in)) {
      String[] header = line.split(":", 2);
      headers.put(header[0].toLowerCase(Locale.ROOT), header[1].strip());
    }
    byte[] body = in.readNBytes(Integer.parseInt(headers.getOrDefault("content-length", "0")));
    return new Request(path, headers, new String(body, UTF_8));
  }

  private static String line(InputStream in) throws IOException {
    StringBuilder line = new StringBuilder();
    for (int next = in.read(); next != '\n'; next = in.read()) {
      if (next < 0) {
        throw new EOFException();
      }
      line.append((char) next);
    }
    return line.toString().strip();
  }
}
