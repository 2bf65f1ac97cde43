package dev.agentresilience.clients;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStreamReader;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.util.List;
import java.util.Locale;
import java.util.concurrent.atomic.AtomicInteger;

/** An HTTP server on loopback that gives its replies in order, and counts what arrives. */
public final class Service implements AutoCloseable {
  private final ServerSocket socket = new ServerSocket(0, 50, InetAddress.getLoopbackAddress());
  private final AtomicInteger requests = new AtomicInteger();
  private final List<Reply> replies;
  private final boolean goesDown;

  private Service(List<Reply> replies, boolean goesDown) throws IOException {
    this.replies = replies;
    this.goesDown = goesDown;
    Thread thread = new Thread(this::serve, "service");
    thread.setDaemon(true);
    thread.start();
  }

  /** The last reply is repeated. */
  public static Service answering(Reply... replies) throws IOException {
    return new Service(List.of(replies), false);
  }

  /** After the last reply, connections are refused. */
  public static Service goingDownAfter(Reply... replies) throws IOException {
    return new Service(List.of(replies), true);
  }

  /** With no slash at the end. */
  public String url() {
    return "http://127.0.0.1:" + socket.getLocalPort();
  }

  public int requests() {
    return requests.get();
  }

  private void serve() {
    while (!socket.isClosed()) {
      try (Socket client = socket.accept()) {
        client.setSoTimeout(10_000);
        if (readRequest(client)) {
          int number = requests.incrementAndGet();
          if (goesDown && number == replies.size()) {
            socket.close();
          }
          send(client, replies.get(Math.min(number, replies.size()) - 1));
        }
      } catch (IOException gone) {
        // The client has hung up, or the test has ended.
      }
    }
  }

  private static boolean readRequest(Socket client) throws IOException {
    var in = new BufferedReader(new InputStreamReader(client.getInputStream(), ISO_8859_1));
    if (in.readLine() == null) {
      return false;
    }
    long length = 0;
    boolean chunked = false;
    for (String line = in.readLine(); line != null && !line.isEmpty(); line = in.readLine()) {
      String header = line.toLowerCase(Locale.ROOT);
      chunked |= header.equals("transfer-encoding: chunked");
      if (header.startsWith("content-length:")) {
        length = Long.parseLong(header.substring(header.indexOf(':') + 1).strip());
      }
    }
    in.skip(length);
    while (chunked) {
      length = Long.parseLong(in.readLine().strip(), 16);
      in.skip(length);
      in.readLine();
      chunked = length > 0;
    }
    return true;
  }

  private static void send(Socket client, Reply reply) throws IOException {
    if (reply.equals(Reply.DROP)) {
      return;
    }
    StringBuilder text = new StringBuilder("HTTP/1.1 " + reply.status() + " Scripted\r\n");
    reply.headers().forEach((name, value) -> text.append(name + ": " + value + "\r\n"));
    text.append("Content-Length: " + reply.body().getBytes(UTF_8).length + "\r\n");
    text.append("Connection: close\r\n\r\n").append(reply.body());
    client.getOutputStream().write(text.toString().getBytes(UTF_8));
  }

  @Override
  public void close() throws IOException {
    socket.close();
  }
}
