package dev.agentresilience.failure;

import dev.agentresilience.testing.SocketServer;
import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStreamReader;
import java.net.Socket;
import java.nio.charset.StandardCharsets;
import java.util.List;
import java.util.Locale;
import java.util.Map;

/**
 * Answers on loopback with exactly the bytes given; the JDK's server would overwrite {@code Date}.
 */
final class ScriptedServer implements AutoCloseable {

  interface Script {
    void play(String requestLine, Socket client) throws IOException;
  }

  private final SocketServer server = new SocketServer(this::serve);
  private volatile Script script;

  ScriptedServer() throws IOException {}

  String url() {
    return "http://127.0.0.1:" + server.port();
  }

  void play(Script next) {
    script = next;
  }

  void answer(int status, Map<String, List<String>> headers, String body) {
    play((request, client) -> send(client, status, headers, body));
  }

  static void send(Socket client, int status, Map<String, List<String>> headers, String body)
      throws IOException {
    StringBuilder text =
        new StringBuilder("HTTP/1.1 " + status + " Scripted\r\nConnection: close\r\n");
    headers.forEach((name, values) -> text.append(name + ": " + values.get(0) + "\r\n"));
    if (!headers.containsKey("Content-Length")) {
      text.append("Content-Length: " + body.getBytes(StandardCharsets.UTF_8).length + "\r\n");
    }
    client.getOutputStream().write((text + "\r\n" + body).getBytes(StandardCharsets.UTF_8));
  }

  private void serve(Socket client) throws IOException {
    var in =
        new BufferedReader(
            new InputStreamReader(client.getInputStream(), StandardCharsets.ISO_8859_1));
    String requestLine = in.readLine();
    long length = 0;
    for (String line = in.readLine(); !line.isEmpty(); line = in.readLine()) {
      if (line.toLowerCase(Locale.ROOT).startsWith("content-length:")) {
        length = Long.parseLong(line.substring(line.indexOf(':') + 1).strip());
      }
    }
    while (length > 0 && in.read() >= 0) {
      length--;
    }
    script.play(requestLine, client);
  }

  @Override
  public void close() throws IOException {
    server.close();
  }
}
