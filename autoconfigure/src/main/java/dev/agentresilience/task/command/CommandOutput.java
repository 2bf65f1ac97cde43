package dev.agentresilience.task.command;

import dev.agentresilience.context.DaemonThreads;
import java.io.IOException;
import java.io.InputStream;
import java.io.InputStreamReader;
import java.io.Reader;
import java.nio.charset.StandardCharsets;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.apache.commons.logging.Log;
import org.apache.commons.logging.LogFactory;
import org.jspecify.annotations.Nullable;

/** Searches all that a command writes for the failure pattern, and keeps only the end. */
public final class CommandOutput {
  public static final int TAIL = 16 * 1024;

  /** A match up to this long is found wherever the reads divide the output. */
  private static final int LONGEST_MATCH = 1024;

  private static final Log log = LogFactory.getLog(CommandOutput.class);
  private static final int CHUNK = 8 * 1024;
  private static final long LAST_OUTPUT_SECONDS = 30;

  private final @Nullable Pattern failurePattern;
  private final StringBuilder kept = new StringBuilder();
  private final CompletableFuture<Boolean> ended = new CompletableFuture<>();
  private volatile boolean writersEnded;
  private @Nullable Thread reader;
  private int unsearched;
  private boolean matched;

  public CommandOutput(@Nullable Pattern failurePattern) {
    this.failurePattern = failurePattern;
  }

  public void startReading(InputStream output) {
    reader =
        DaemonThreads.named(Thread.currentThread().getName() + "-output-")
            .newThread(() -> read(new ProcessOutputStream(output, () -> writersEnded)));
    reader.start();
  }

  void read(InputStream output) {
    try (Reader text = new InputStreamReader(output, StandardCharsets.UTF_8)) {
      char[] chunk = new char[CHUNK];
      for (int count = text.read(chunk); count >= 0; count = text.read(chunk)) {
        append(chunk, count);
      }
    } catch (IOException closed) {
      log.debug("A command's output ended early", closed);
    } finally {
      ended.complete(true);
    }
  }

  /**
   * For when the command has been killed: waits until all that it wrote has been read. Bounded,
   * because a process that escaped the kill may never let the pipe run empty.
   */
  public void awaitEnd() {
    writersEnded = true;
    if (reader != null) {
      LockSupport.unpark(reader);
      ended.completeOnTimeout(false, LAST_OUTPUT_SECONDS, TimeUnit.SECONDS).join();
    }
  }

  private synchronized void append(char[] chunk, int count) {
    kept.append(chunk, 0, count);
    unsearched += count;
    if (unsearched >= CHUNK) {
      search(false);
      kept.delete(0, Math.max(0, kept.length() - TAIL));
    }
  }

  private void search(boolean atEnd) {
    if (failurePattern != null && !matched) {
      // With these bounds "^" does not take the start of a window for the start of a line.
      Matcher matcher =
          failurePattern
              .matcher(kept.toString())
              .region(Math.max(0, kept.length() - unsearched - LONGEST_MATCH), kept.length())
              .useAnchoringBounds(false)
              .useTransparentBounds(true);
      try {
        matched = matcher.find() && (atEnd || !matcher.requireEnd());
      } catch (StackOverflowError tooDeep) {
        // Only a long stretch of matching text gets this deep, and success is not proven.
        matched = true;
      }
    }
    unsearched = 0;
  }

  public synchronized boolean matched() {
    search(true);
    return matched;
  }

  public synchronized String tail() {
    int start = Math.max(0, kept.length() - TAIL);
    boolean halfACharacter = start < kept.length() && Character.isLowSurrogate(kept.charAt(start));
    return kept.substring(halfACharacter ? start + 1 : start);
  }
}
