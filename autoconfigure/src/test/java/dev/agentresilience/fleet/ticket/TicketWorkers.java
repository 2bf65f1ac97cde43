package dev.agentresilience.fleet.ticket;

import static org.awaitility.Awaitility.await;

import dev.agentresilience.fleet.WorkerImage;
import java.io.File;
import java.io.IOException;
import java.lang.ProcessBuilder.Redirect;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.concurrent.Callable;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CopyOnWriteArrayList;
import org.springframework.util.FileSystemUtils;

/** The JVMs that work on tickets, and the spares that start meanwhile to replace them. */
final class TicketWorkers implements AutoCloseable {
  static final int AT_WORK = 3;

  private static final int SPARES = 2;
  private static final int KILLED = 128 + 9;
  private static final String[] SDK_JARS =
      ("spring-ai- spring-messaging anthropic- okhttp okio kotlin- jackson- jsonschema- classmate"
              + " json-schema- itu- swagger- ST4 antlr jtokkit opentelemetry-api"
              + " opentelemetry-co standardwebhooks")
          .split(" ", -1);

  private final Path directory = Files.createTempDirectory("ticket-workers");
  private final File log = directory.resolve("workers.log").toFile();
  private final WorkerImage image = new WorkerImage(directory, TicketApplication.class, SDK_JARS);
  private final List<Process> atWork = new CopyOnWriteArrayList<>();
  private final List<Process> spares = new ArrayList<>();
  private final Set<Long> killed = ConcurrentHashMap.newKeySet();
  private final TicketLedger ledger;
  private final List<String> stores;
  private final List<String> properties;
  private int toStart;

  /** Starts no more than so many JVMs. */
  TicketWorkers(TicketLedger ledger, List<String> stores, List<String> properties, int jvms)
      throws IOException {
    this.ledger = ledger;
    this.stores = stores;
    this.properties = properties;
    toStart = jvms;
  }

  /** Has a JVM do the work and archive its classes, so that all later ones start faster. */
  void archiveClassesAfter(Callable<Boolean> work) throws IOException {
    Process first = start(image.archivingCommand());
    putToWork(first);
    until(work);
    atWork.remove(first);
    first.getOutputStream().close();
    first.onExit().join();
  }

  void fillUp() throws IOException {
    startSpares();
    while (atWork.size() < AT_WORK && !spares.isEmpty()) {
      putToWork(spares.remove(0));
    }
  }

  private void startSpares() throws IOException {
    for (; toStart > 0 && atWork.size() + spares.size() < AT_WORK + SPARES; toStart--) {
      spares.add(start(image.command()));
    }
  }

  private Process start(List<String> java) throws IOException {
    List<String> command = new ArrayList<>(java);
    // Most of a start goes into loading the SDK.
    command.addAll(1, List.of("-XX:+UnlockDiagnosticVMOptions", "-XX:-BytecodeVerificationRemote"));
    command.add(String.join(",", stores));
    command.addAll(properties);
    return new ProcessBuilder(command)
        .redirectErrorStream(true)
        .redirectOutput(Redirect.appendTo(log))
        .start();
  }

  private void putToWork(Process spare) {
    atWork.add(spare);
    until(() -> ledger.warmApplicationsOf(spare.pid()) == stores.size());
    ledger.need(spare.pid());
  }

  /** Sends SIGKILL, and says whether that is what a worker has died of. */
  boolean kill(long pid) {
    for (Process worker : atWork) {
      if (worker.pid() == pid && killed.add(pid)) {
        worker.toHandle().destroyForcibly();
        atWork.remove(worker);
        return worker.onExit().join().exitValue() == KILLED;
      }
    }
    return false;
  }

  Set<Long> killed() {
    return Set.copyOf(killed);
  }

  /** Fails at once, with the log, if a worker ends by itself. */
  void until(Callable<Boolean> condition) {
    await()
        .pollInSameThread()
        .pollDelay(Duration.ZERO)
        .pollInterval(Duration.ofMillis(50))
        .atMost(Duration.ofMinutes(2))
        .until(
            () -> {
              if (atWork.stream().anyMatch(jvm -> !jvm.isAlive() && !killed.contains(jvm.pid()))) {
                throw new IllegalStateException("A worker has ended:\n" + log());
              }
              return condition.call();
            });
  }

  String log() throws IOException {
    return Files.readString(log.toPath());
  }

  @Override
  public void close() throws IOException {
    spares.addAll(atWork);
    spares.forEach(jvm -> jvm.destroyForcibly().onExit().join());
    FileSystemUtils.deleteRecursively(directory);
  }
}
