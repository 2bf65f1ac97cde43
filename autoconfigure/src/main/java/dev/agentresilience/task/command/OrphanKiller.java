package dev.agentresilience.task.command;

import java.io.IOException;
import java.io.OutputStream;
import java.lang.ProcessBuilder.Redirect;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Collection;
import java.util.List;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.apache.commons.logging.Log;
import org.apache.commons.logging.LogFactory;
import org.jspecify.annotations.Nullable;

/**
 * A shell that ends a command's processes if this JVM dies first, so that they do not run beside
 * the attempt that takes over. It reads a pipe, which the system closes however the JVM ends.
 */
final class OrphanKiller {
  private static final Log log = LogFactory.getLog(OrphanKiller.class);
  private static final String SHELL = "/bin/sh";

  /** The last line that it has read names the command, whose id is its session's, and the rest. */
  private static final String SCRIPT =
      """
      known=
      while read -r line; do known=$line; done
      [ -n "$known" ] || exit 0
      session=${known%% *}
      send() {
        for file in /proc/[0-9]*/stat; do
          read -r stat < "$file" || continue
          set -- "$1" ${stat##*) }
          if [ "$5" = "$session" ]; then kill -s "$1" "${stat%% *}"; fi
        done
        kill -s "$1" $known
      }
      send TERM
      sleep 2
      send KILL
      """;

  private final @Nullable Process shell;

  private OrphanKiller(@Nullable Process shell) {
    this.shell = shell;
  }

  /**
   * Starts one, which does nothing on a system that has no shell.
   *
   * @param inOwnSession what to start it with, so that a signal to the JVM's group spares it
   */
  static OrphanKiller start(Stream<String> inOwnSession) throws IOException {
    if (!Files.isExecutable(Path.of(SHELL))) {
      return new OrphanKiller(null);
    }
    List<String> command = Stream.concat(inOwnSession, Stream.of(SHELL, "-c", SCRIPT)).toList();
    return new OrphanKiller(
        new ProcessBuilder(command)
            .redirectOutput(Redirect.DISCARD)
            .redirectError(Redirect.DISCARD)
            .start());
  }

  void watch(ProcessHandle root, Collection<ProcessHandle> members) {
    if (shell == null) {
      return;
    }
    String line =
        Stream.concat(Stream.of(root), members.stream())
            .distinct()
            .map(process -> Long.toString(process.pid()))
            .collect(Collectors.joining(" ", "", "\n"));
    try {
      OutputStream pipe = shell.getOutputStream();
      pipe.write(line.getBytes(StandardCharsets.US_ASCII));
      pipe.flush();
    } catch (IOException ended) {
      log.debug("The shell that watches a command has ended", ended);
    }
  }

  /** The signal goes out before the pipe is closed, so the shell never acts on that. */
  void stop() {
    if (shell != null) {
      shell.destroyForcibly();
    }
  }
}
