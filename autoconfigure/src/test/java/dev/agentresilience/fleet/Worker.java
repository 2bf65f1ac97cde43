package dev.agentresilience.fleet;

import java.io.IOException;
import java.io.PrintStream;
import java.io.UncheckedIOException;
import java.nio.charset.StandardCharsets;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicLong;
import org.springframework.util.StringUtils;

/** The parent's handle on one child JVM. */
final class Worker {
  private static final int KILLED = 128 + 9;

  private final Process process;
  private final PrintStream requests;
  private final AtomicLong numbers = new AtomicLong();
  private final Map<Long, CompletableFuture<Answer>> unanswered = new ConcurrentHashMap<>();
  private volatile boolean ended;
  private Process freezer;

  Worker(Process process) {
    this.process = process;
    requests = new PrintStream(process.getOutputStream(), true, StandardCharsets.UTF_8);
    Thread reader = new Thread(this::readAnswers, "worker-" + process.pid());
    reader.setDaemon(true);
    reader.start();
  }

  CompletableFuture<Answer> charge(Variant variant, String operation) {
    return ask("charge " + variant + " " + variant.key(operation));
  }

  /** The keys that {@code Outcomes} lists, on both stores. */
  Set<String> unknownKeys() {
    return StringUtils.commaDelimitedListToSet(
        ask("unknown").join().orThrow().strip().replace(' ', ','));
  }

  int callsInProgress() {
    return Integer.parseInt(ask("in-progress").join().orThrow());
  }

  private CompletableFuture<Answer> ask(String request) {
    long number = numbers.incrementAndGet();
    CompletableFuture<Answer> answer = new CompletableFuture<>();
    unanswered.put(number, answer);
    requests.println(number + " " + request);
    if (ended) {
      answer.complete(Answer.SILENCE);
    }
    return answer.orTimeout(3, TimeUnit.MINUTES);
  }

  private void readAnswers() {
    try {
      process
          .inputReader(StandardCharsets.UTF_8)
          .lines()
          .map(line -> line.split(" ", 3))
          .forEach(
              words ->
                  unanswered
                      .remove(Long.parseLong(words[0]))
                      .complete(new Answer(Answer.Kind.valueOf(words[1]), words[2])));
    } finally {
      ended = true;
      unanswered.values().forEach(answer -> answer.complete(Answer.SILENCE));
    }
  }

  /** Sends SIGKILL, and fails unless that is what the process died of. */
  void kill() {
    destroy();
    if (process.exitValue() != KILLED) {
      throw new IllegalStateException("The worker had already ended with " + process.exitValue());
    }
  }

  /** Goes through the handle, since the process's own method also closes the stream being read. */
  void destroy() {
    process.toHandle().destroyForcibly();
    process.onExit().join();
  }

  /** Lets it end by itself, and returns its exit code. */
  int dismiss() {
    requests.close();
    return process.onExit().orTimeout(3, TimeUnit.MINUTES).join().exitValue();
  }

  /** The shell thaws it when its own input closes, so no frozen JVM outlives the parent. */
  void freeze() throws IOException {
    String script = "kill -STOP $0 && echo frozen && read -r line; kill -CONT $0";
    freezer = new ProcessBuilder("sh", "-c", script, Long.toString(process.pid())).start();
    if (!"frozen".equals(freezer.inputReader(StandardCharsets.UTF_8).readLine())) {
      throw new IllegalStateException("The worker could not be frozen");
    }
  }

  void thaw() {
    try {
      freezer.getOutputStream().close();
    } catch (IOException failure) {
      throw new UncheckedIOException(failure);
    }
    freezer.onExit().join();
  }
}
