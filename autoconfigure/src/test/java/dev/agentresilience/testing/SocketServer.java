package dev.agentresilience.testing;

import java.io.IOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;

/** A server on loopback, for a test that speaks a wire protocol to a real client. */
public final class SocketServer implements AutoCloseable {
  /** Serves one connection, on a thread of its own. The connection ends when this returns. */
  public interface Protocol {
    void serve(Socket connection) throws IOException;
  }

  private final ServerSocket socket = new ServerSocket(0, 50, InetAddress.getLoopbackAddress());
  private final List<Socket> connections = new CopyOnWriteArrayList<>();

  public SocketServer(Protocol protocol) throws IOException {
    CallStyle.inBackground(
        () -> {
          while (true) {
            Socket connection = socket.accept();
            connection.setTcpNoDelay(true);
            connections.add(connection);
            CallStyle.inBackground(
                () -> {
                  try (connection) {
                    protocol.serve(connection);
                  }
                  return "served";
                });
          }
        });
  }

  public int port() {
    return socket.getLocalPort();
  }

  @Override
  public void close() throws IOException {
    socket.close();
    for (Socket connection : connections) {
      connection.close();
    }
  }
}
