package dev.agentresilience.store;

import java.io.IOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.BooleanSupplier;

/** Stands before a local server, and can cut the connection in place of passing on a reply. */
public final class ReplyDroppingProxy implements AutoCloseable {

  private final ServerSocket listener = new ServerSocket(0, 50, InetAddress.getLoopbackAddress());
  private final ExecutorService threads = Executors.newCachedThreadPool();
  private final AtomicBoolean dropNext = new AtomicBoolean();

  public ReplyDroppingProxy(int serverPort) throws IOException {
    threads.submit(
        () -> {
          while (!listener.isClosed()) {
            Socket client = listener.accept();
            Socket server = new Socket(InetAddress.getLoopbackAddress(), serverPort);
            threads.submit(() -> copy(client, server, () -> false));
            threads.submit(() -> copy(server, client, () -> dropNext.getAndSet(false)));
          }
          return null;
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
    return listener.getLocalPort();
  }

  public void dropNextReply() {
    dropNext.set(true);
  }

  @Override
  public void close() throws IOException {
    listener.close();
    threads.shutdown();
  }
}
