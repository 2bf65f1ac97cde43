package dev.agentresilience.task.command;

import java.io.IOException;
import java.io.InputStream;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;
import java.util.function.BooleanSupplier;

/**
 * A command's output, which ends once it is empty and its writers have ended. It never blocks in a
 * read: a process that escaped the kill can hold it open, and from outside a reader that waits for
 * that process looks like one that is only late.
 */
final class ProcessOutputStream extends InputStream {
  private static final long BETWEEN_CHECKS_NANOS = TimeUnit.MILLISECONDS.toNanos(10);

  private final InputStream output;
  private final BooleanSupplier writersEnded;

  ProcessOutputStream(InputStream output, BooleanSupplier writersEnded) {
    this.output = output;
    this.writersEnded = writersEnded;
  }

  @Override
  public int read() throws IOException {
    return awaitBytes() == 0 ? -1 : output.read();
  }

  @Override
  public int read(byte[] into, int offset, int most) throws IOException {
    int ready = awaitBytes();
    return ready == 0 ? -1 : output.read(into, offset, Math.min(most, ready));
  }

  /** Zero at the end. */
  private int awaitBytes() throws IOException {
    while (!writersEnded.getAsBoolean()) {
      int ready = output.available();
      if (ready > 0) {
        return ready;
      }
      LockSupport.parkNanos(BETWEEN_CHECKS_NANOS);
    }
    return output.available();
  }

  @Override
  public void close() throws IOException {
    output.close();
  }
}
