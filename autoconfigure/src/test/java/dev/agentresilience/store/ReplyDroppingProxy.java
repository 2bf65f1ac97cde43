package dev.agentresilience.store;

import dev.agentresilience.testing.CallStyle;
import dev.agentresilience.testing.SocketServer;
import java.io.IOException;
import java.net.InetAddress;
import java.net.Socket;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.BooleanSupplier;

/** Stands before a local server, and can cut the connection in place of passing on a reply. */
public final class ReplyDroppingProxy implements AutoCloseable {

  private final AtomicBoolean dropNext = new AtomicBoolean();
  private final SocketServer listener;

  public ReplyDroppingProxy(int serverPort) throws IOException {
    listener =
        new SocketServer(
            client -> {
              Socket server = new Socket(InetAddress.getLoopbackAddress(), serverPort);
              CallStyle.inBackground(() -> copy(client, server, () -> false));
              copy(server, client, () -> dropNext.getAndSet(false));
            });
  }

  private static Void copy(Socket from, Socket to, BooleanSupplier cut) throws IOException {
    try (from;
        to) {
      byte[] buffer = new byte[8_192];
      int length = from.getInputStream().read(buffer);
      while (length > 0 && !cut.getAsBoolean()) {
        to.getOutputStream().write(buffer, 0, length);
        length = from.getInputStream().read(buffer);
      }
    }
    return null;
  }

  public int port() {
    return listener.port();
  }

  public void dropNextReply() {
    dropNext.set(true);
  }

  @Override
  public void close() throws IOException {
    listener.close();
  }
}
