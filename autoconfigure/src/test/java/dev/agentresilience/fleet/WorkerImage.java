package dev.agentresilience.fleet;

import java.io.File;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.regex.Pattern;
import java.util.spi.ToolProvider;
import java.util.stream.Stream;

/** The command line of a worker, made for a quick start: few jars, and their classes archived. */
public final class WorkerImage {
  private static final Pattern NEEDED =
      Pattern.compile(
          "(spring-(boot|boot-(autoconfigure|data-redis|sql)|aop|beans|context|core|expression|tx"
              + "|jdbc|data-[a-z]+)|commons-logging|slf4j-api|jspecify|context-propagation"
              + "|resilience4j-(core|retry|circuitbreaker|bulkhead|micrometer)"
              + "|micrometer-(core|commons|observation)|jackson-(core|databind|annotations)"
              + "|lettuce-core|redis-authx-core|netty-[a-z-]+|reactor-core|reactive-streams"
              + "|HikariCP|postgresql|mariadb-java-client)-\\d.*\\.jar");

  private final Path archive;
  private final String classPath;
  private final Class<?> main;

  /** Beside the usual jars it has those whose names begin with one of these. */
  public WorkerImage(Path directory, Class<?> main, String... moreJars) {
    this.main = main;
    archive = directory.resolve("classes.jsa");
    List<String> jars = new ArrayList<>();
    for (String entry : System.getProperty("java.class.path").split(File.pathSeparator, -1)) {
      Path path = Path.of(entry);
      String name = path.getFileName().toString();
      if (!entry.isEmpty() && Files.isDirectory(path)) {
        jars.add(pack(path, directory.resolve(jars.size() + ".jar")));
      } else if (NEEDED.matcher(name).matches() || Stream.of(moreJars).anyMatch(name::startsWith)) {
        jars.add(entry);
      }
    }
    classPath = String.join(File.pathSeparator, jars);
  }

  /** The JVM archives classes only from jars. */
  private static String pack(Path classes, Path jar) {
    ToolProvider tool = ToolProvider.findFirst("jar").orElseThrow();
    if (tool.run(System.out, System.err, "c0f", jar.toString(), "-C", classes.toString(), ".")
        != 0) {
      throw new IllegalStateException("Could not pack " + classes);
    }
    return jar.toString();
  }

  /** For the first worker, which writes the archive as it ends. */
  public List<String> archivingCommand() {
    return command("-XX:ArchiveClassesAtExit=" + archive);
  }

  public List<String> command() {
    return command("-XX:SharedArchiveFile=" + archive);
  }

  private List<String> command(String archiveOption) {
    return List.of(
        Path.of(System.getProperty("java.home"), "bin", "java").toString(),
        archiveOption,
        // The JVM's own warnings would go to standard output, among the answers.
        "-Xlog:disable",
        "-XX:TieredStopAtLevel=1",
        "-XX:+UseSerialGC",
        "-XX:-UsePerfData",
        "-Xms128m",
        "-Xmx256m",
        "-cp",
        classPath,
        main.getName());
  }
}
