package dev.agentresilience.manual;

import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.ByteArrayOutputStream;
import java.io.File;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.regex.MatchResult;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import javax.tools.ToolProvider;

/** The files that the tutorial has its reader create, compiled in a folder. */
final class TutorialProject implements AutoCloseable {
  private static final Pattern FILE =
      Pattern.compile("(?s)Create\\s`([^`]+)`:\\R\\R```\\w+\\R(.*?)```");

  /** What this module has for other pages and the tutorial's POM lacks. */
  private static final Pattern FOR_OTHER_PAGES =
      Pattern.compile("test-classes$|-tests\\.jar$|netty");

  private static final String TEST_RUNNER =
      """
      import org.junit.platform.engine.discovery.DiscoverySelectors;
      import org.junit.platform.launcher.core.*;
      import org.junit.platform.launcher.listeners.SummaryGeneratingListener;

      class TestRunner {
        public static void main(String[] args) {
          var tests = LauncherDiscoveryRequestBuilder.request()
              .selectors(DiscoverySelectors.selectPackage("example")).build();
          var listener = new SummaryGeneratingListener();
          LauncherFactory.create().execute(tests, listener);
          listener.getSummary().printFailuresTo(new java.io.PrintWriter(System.out));
          System.exit(listener.getSummary().getTotalFailureCount() == 0 ? 0 : 1);
        }
      }
      """;

  private final Path folder;
  private final List<Process> processes = new ArrayList<>();

  TutorialProject(Page tutorial, Path folder) throws IOException {
    this.folder = folder;
    for (MatchResult block : FILE.matcher(tutorial.text()).results().toList()) {
      Path file = folder.resolve(block.group(1));
      Files.createDirectories(file.getParent());
      Files.writeString(file, block.group(2));
    }
    Files.writeString(folder.resolve("src/test/java/TestRunner.java"), TEST_RUNNER);
    compile("src/main/java", "main");
    compile("src/test/java", "test");
  }

  /** Runs a main class in a JVM of its own, whose output goes to the log. */
  Process start(Path log, String mainClass, String... arguments) throws IOException {
    List<String> command = new ArrayList<>();
    command.add(Path.of(System.getProperty("java.home"), "bin", "java").toString());
    command.addAll(List.of("-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC", mainClass));
    command.addAll(List.of(arguments));
    ProcessBuilder builder = new ProcessBuilder(command).directory(folder.toFile());
    builder.environment().put("CLASSPATH", classPath());
    Process process = builder.redirectErrorStream(true).redirectOutput(log.toFile()).start();
    processes.add(process);
    return process;
  }

  /** Runs the project's tests in a JVM of their own, which exits with 0 if none fails. */
  Process startTests(Path log) throws IOException {
    return start(log, "TestRunner");
  }

  private void compile(String sources, String output) throws IOException {
    List<String> arguments = new ArrayList<>(List.of("-parameters", "-proc:none", "-cp"));
    arguments.addAll(List.of(classPath(), "-d", folder.resolve(output).toString()));
    try (Stream<Path> files = Files.walk(folder.resolve(sources))) {
      files.filter(Files::isRegularFile).map(Path::toString).forEach(arguments::add);
    }
    ByteArrayOutputStream errors = new ByteArrayOutputStream();
    int status =
        ToolProvider.getSystemJavaCompiler()
            .run(null, null, errors, arguments.toArray(String[]::new));
    assertThat(status).as("javac: %s", errors).isZero();
  }

  private String classPath() {
    return Stream.concat(
            Stream.of("main", "test", "src/main/resources").map(d -> folder.resolve(d).toString()),
            Stream.of(System.getProperty("java.class.path").split(File.pathSeparator, -1))
                .filter(entry -> !FOR_OTHER_PAGES.matcher(new File(entry).getName()).find()))
        .collect(joining(File.pathSeparator));
  }

  @Override
  public void close() {
    processes.forEach(process -> process.destroyForcibly().onExit().join());
  }
}
