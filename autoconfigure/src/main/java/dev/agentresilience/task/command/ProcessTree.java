package dev.agentresilience.task.command;

import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.HashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;
import java.util.stream.Stream;
import org.apache.commons.logging.Log;
import org.apache.commons.logging.LogFactory;

/**
 * A process and all that it starts. A child whose parent has ended is no longer a descendant, so
 * descendants are remembered as they are seen, and on Linux the command gets a session of its own,
 * which its children keep. Processes live in real time, so the waits here do too.
 */
public final class ProcessTree {
  private static final Log log = LogFactory.getLog(ProcessTree.class);
  private static final Duration TIME_TO_CLEAN_UP = Duration.ofSeconds(2);
  private static final Duration TIME_TO_DIE = Duration.ofSeconds(2);
  private static final Duration BETWEEN_CHECKS = Duration.ofMillis(20);

  /** Fields of {@code /proc/<pid>/stat}, counted from the one after the name. */
  private static final int STATE = 0;

  private static final int SESSION = 3;

  private static final Optional<String> SETSID =
      Stream.of("/usr/bin/setsid", "/bin/setsid")
          .filter(program -> Files.isExecutable(Path.of(program)))
          .findFirst();

  private final Process root;
  private final OrphanKiller orphanKiller;
  private final Set<ProcessHandle> members = new HashSet<>();

  private ProcessTree(Process root, OrphanKiller orphanKiller) {
    this.root = root;
    this.orphanKiller = orphanKiller;
    members.add(root.toHandle());
    orphanKiller.watch(root.toHandle(), members);
  }

  public static ProcessTree start(ProcessBuilder process) throws IOException {
    List<String> command = Stream.concat(SETSID.stream(), process.command().stream()).toList();
    OrphanKiller orphanKiller = OrphanKiller.start(SETSID.stream());
    try {
      return new ProcessTree(process.command(command).start(), orphanKiller);
    } catch (IOException | RuntimeException notStarted) {
      orphanKiller.stop();
      throw notStarted;
    }
  }

  public Process root() {
    return root;
  }

  public int awaitExit() throws InterruptedException {
    while (!root.waitFor(1, TimeUnit.SECONDS)) {
      members.removeIf(member -> !member.isAlive());
      root.descendants().forEach(members::add);
      orphanKiller.watch(root.toHandle(), members);
    }
    return root.exitValue();
  }

  /** Asks first, as a program may have children elsewhere that only it can end. */
  public void kill() {
    kill(TIME_TO_CLEAN_UP, TIME_TO_DIE);
  }

  void kill(Duration toCleanUp, Duration toDie) {
    boolean interrupted = Thread.interrupted();
    living().forEach(ProcessHandle::destroy);
    if (!allEndWithin(toCleanUp, false) && !allEndWithin(toDie, true)) {
      log.warn("A command left processes that could not be killed: " + members);
    }
    orphanKiller.stop();
    if (interrupted) {
      Thread.currentThread().interrupt();
    }
  }

  private boolean allEndWithin(Duration patience, boolean force) {
    long end = System.nanoTime() + patience.toNanos();
    boolean inTime = true;
    while (!members.isEmpty() && inTime) {
      // The last round begins after the time is up, so a pause of this thread spares nobody.
      inTime = System.nanoTime() - end < 0;
      if (force) {
        members.forEach(ProcessHandle::destroyForcibly);
      }
      LockSupport.parkNanos(BETWEEN_CHECKS.toNanos());
      living();
    }
    return members.isEmpty();
  }

  private Set<ProcessHandle> living() {
    members.removeIf(member -> !member.isAlive());
    String session = Long.toString(root.pid());
    for (ProcessHandle process : ProcessHandle.allProcesses().toList()) {
      if (SETSID.isPresent() && statusOf(process, SESSION).equals(session)) {
        members.add(process);
      }
    }
    for (ProcessHandle member : List.copyOf(members)) {
      if (member.parent().filter(members::contains).isEmpty()) {
        member.descendants().forEach(members::add);
      }
    }
    // Where nothing reaps orphans, as in a container with no init, they stay "alive" as zombies.
    members.removeIf(member -> statusOf(member, STATE).equals("Z"));
    return members;
  }

  /** Empty where the process is gone, or the system does not tell. */
  private static String statusOf(ProcessHandle process, int field) {
    try {
      Path file = Path.of("/proc", Long.toString(process.pid()), "stat");
      String line = Files.readString(file, StandardCharsets.ISO_8859_1);
      String[] fields = line.substring(line.lastIndexOf(')') + 1).strip().split(" ", -1);
      return field < fields.length ? fields[field] : "";
    } catch (IOException gone) {
      return "";
    }
  }
}
