package dev.agentresilience.task;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;

/** The processes whose ids a test's script has written to the file {@code pids}. */
public final class NotedProcesses {
  private NotedProcesses() {}

  /** Leaves out zombies, which have no command. */
  public static List<ProcessHandle> living(Path directory) throws IOException {
    Path pids = directory.resolve("pids");
    return !Files.exists(pids)
        ? List.of()
        : Files.readAllLines(pids).stream()
            .flatMap(pid -> ProcessHandle.of(Long.parseLong(pid)).stream())
            .filter(process -> process.info().command().isPresent())
            .toList();
  }
}
