package dev.agentresilience.testing;

import static org.awaitility.Awaitility.await;

import java.io.File;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Arrays;
import java.util.List;
import java.util.Optional;
import java.util.function.IntPredicate;
import java.util.stream.Stream;
import org.junit.jupiter.api.Assumptions;
import org.springframework.util.FileSystemUtils;

/** Finds and runs the programs behind the test servers. */
final class Programs {

  private Programs() {}

  /** Skips the test if the program is missing, or fails it where {@code CI=true}. */
  static Path require(String program, String debianPackage, List<Path> otherDirectories) {
    Stream<Path> onPath =
        Arrays.stream(System.getenv("PATH").split(File.pathSeparator, -1)).map(Path::of);
    Optional<Path> found =
        Stream.concat(otherDirectories.stream(), onPath)
            .map(directory -> directory.resolve(program))
            .filter(Files::isExecutable)
            .findFirst();
    if (found.isPresent()) {
      return found.get();
    }
    String advice = program + " was not found. Install it: apt-get install " + debianPackage;
    if (Boolean.parseBoolean(System.getenv("CI"))) {
      throw new AssertionError(advice);
    }
    System.err.println("!!!!!!!! TESTS SKIPPED: " + advice);
    return Assumptions.abort(advice);
  }

  static int freePort() {
    try (ServerSocket socket = new ServerSocket(0, 1, InetAddress.getLoopbackAddress())) {
      return socket.getLocalPort();
    } catch (IOException failure) {
      throw new UncheckedIOException(failure);
    }
  }

  /** Tries again where another process has taken the port before the server could bind it. */
  static void launchOnFreePort(Path directory, IntPredicate launch) {
    for (int attempt = 0; attempt < 3; attempt++) {
      if (launch.test(freePort())) {
        return;
      }
    }
    throw new IllegalStateException("The server did not start: " + output(directory));
  }

  static Path temporaryDirectory(String prefix) {
    try {
      return Files.createTempDirectory(prefix);
    } catch (IOException failure) {
      throw new UncheckedIOException(failure);
    }
  }

  static void delete(Path directory) {
    FileSystemUtils.deleteRecursively(directory.toFile());
  }

  /** Starts a program whose output goes to {@code output.log} in its directory. */
  static Process start(List<String> command, Path directory) {
    try {
      return new ProcessBuilder(command)
          .directory(directory.toFile())
          .redirectErrorStream(true)
          .redirectOutput(directory.resolve("output.log").toFile())
          .start();
    } catch (IOException failure) {
      throw new UncheckedIOException(failure);
    }
  }

  /** Waits until a started program has logged the text. False if it ends first. */
  static boolean awaitOutput(Process process, Path directory, String text) {
    await()
        .pollDelay(Duration.ZERO)
        .pollInterval(Duration.ofMillis(10))
        .atMost(Duration.ofSeconds(60))
        .until(() -> !process.isAlive() || output(directory).contains(text));
    return process.isAlive();
  }

  static String output(Path directory) {
    return read(directory.resolve("output.log"));
  }

  static String read(Path log) {
    try {
      return Files.readString(log, StandardCharsets.ISO_8859_1);
    } catch (IOException failure) {
      throw new UncheckedIOException(failure);
    }
  }

  /** Runs a program to its end, and returns what it printed. */
  static String run(List<String> command) {
    try {
      Process process = new ProcessBuilder(command).redirectErrorStream(true).start();
      process.getOutputStream().close();
      String output =
          new String(process.getInputStream().readAllBytes(), StandardCharsets.UTF_8).strip();
      if (process.onExit().join().exitValue() != 0) {
        throw new IllegalStateException(command + " failed: " + output);
      }
      return output;
    } catch (IOException failure) {
      throw new UncheckedIOException(failure);
    }
  }

  /** Uses the shell's {@code kill}, since slim images have no other. */
  static void signal(String signal, ProcessHandle process) {
    try {
      run(List.of("sh", "-c", "kill -" + signal + " " + process.pid()));
    } catch (IllegalStateException failure) {
      if (process.isAlive()) {
        throw failure;
      }
    }
  }
}
