package dev.agentresilience.fleet;

import java.io.BufferedReader;
import java.io.EOFException;
import java.io.IOException;
import java.io.InputStreamReader;
import java.net.Socket;
import java.nio.charset.StandardCharsets;

/** Lines over a socket. Unlike an HTTP client, it has no retry of its own to blur the counts. */
public final class Dialogue implements AutoCloseable {
  private final Socket socket;
  private final BufferedReader lines;

  public Dialogue(Socket socket) throws IOException {
    this.socket = socket;
    socket.setTcpNoDelay(true);
    lines =
        new BufferedReader(new InputStreamReader(socket.getInputStream(), StandardCharsets.UTF_8));
  }

  public void say(String line) throws IOException {
    socket.getOutputStream().write((line + "\n").getBytes(StandardCharsets.UTF_8));
  }

  public String hear() throws IOException {
    String line = lines.readLine();
    if (line == null) {
      throw new EOFException("The other side hung up");
    }
    return line;
  }

  @Override
  public void close() throws IOException {
    socket.close();
  }
}
