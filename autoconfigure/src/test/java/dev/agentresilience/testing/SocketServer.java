package dev.agentresilience.testing;

import java.io.IOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;

/** A server on loopback, for a test that speaks a wire protocol to a real client. */
public final class SocketServer implements AutoCloseable {
  /** Serves one connection, on a thread of its own. The connection ends when this returns. */
  public interface Protocol {
    void serve(Socket connection) throws Exception;
  }

  private final ServerSocket socket = new ServerSocket(0, 1_000, InetAddress.getLoopbackAddress());
  private final Set<Socket> connections = ConcurrentHashMap.newKeySet();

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
                  } finally {
                    connections.remove(connection);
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
