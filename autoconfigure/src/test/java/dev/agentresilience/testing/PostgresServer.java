package dev.agentresilience.testing;

import com.zaxxer.hikari.HikariDataSource;
import java.io.File;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Comparator;
import java.util.List;
import java.util.Objects;
import java.util.regex.MatchResult;
import java.util.regex.Pattern;

/** A real PostgreSQL on a free loopback port. Under root it runs as {@code nobody}. */
public final class PostgresServer extends DatabaseServer {

  public static final String USER = "postgres";

  private static final boolean AS_ROOT = Programs.run(List.of("id", "-u")).equals("0");
  private static final Pattern LOGGED_STATEMENT =
      Pattern.compile("LOG:  (?:statement|execute [^:]*): (.*)");

  private final Path programs = findPrograms();
  private final Path directory = Programs.temporaryDirectory("postgres");
  private final Thread stopAtExit = new Thread(this::stop);
  private final List<String> settings;
  private int port;
  private volatile Process process;

  private PostgresServer(List<String> settings) {
    this.settings = settings;
    if (AS_ROOT) {
      Programs.run(List.of("chown", "nobody", directory.toString()));
    }
    Process initdb =
        Programs.start(
            command(
                "initdb",
                "-D",
                "data",
                "-U",
                USER,
                "-A",
                "trust",
                "-E",
                "UTF8",
                "--no-locale",
                "--no-sync"),
            directory);
    if (initdb.onExit().join().exitValue() != 0) {
      throw new IllegalStateException("initdb failed: " + Programs.output(directory));
    }
    Programs.launchOnFreePort(
        directory,
        free -> {
          port = free;
          return launch();
        });
    Runtime.getRuntime().addShutdownHook(stopAtExit);
  }

  /** Starts a server without fsync, unless a setting such as {@code "fsync=on"} says otherwise. */
  public static PostgresServer start(String... settings) {
    return new PostgresServer(List.of(settings));
  }

  private static Path findPrograms() {
    File[] versions =
        Objects.requireNonNullElse(new File("/usr/lib/postgresql").listFiles(), new File[0]);
    List<Path> debian =
        Arrays.stream(versions)
            .sorted(Comparator.reverseOrder())
            .map(version -> version.toPath().resolve("bin"))
            .toList();
    return Programs.require("initdb", "postgresql", debian).getParent();
  }

  private List<String> command(String program, String... arguments) {
    List<String> command = new ArrayList<>();
    if (AS_ROOT) {
      // Unlike su, setpriv becomes the program, so the process that we hold is the server.
      command.addAll(
          List.of(
              "setpriv",
              "--reuid=nobody",
              "--regid=" + Programs.run(List.of("id", "-g", "nobody")),
              "--clear-groups"));
    }
    command.add(programs.resolve(program).toString());
    command.addAll(List.of(arguments));
    return command;
  }

  private boolean launch() {
    List<String> command =
        command(
            "postgres", "-D", "data", "-p", "" + port, "-h", "127.0.0.1", "-k", "", "--fsync=off");
    settings.forEach(setting -> command.add("--" + setting));
    process = Programs.start(command, directory);
    return Programs.awaitOutput(process, directory, "ready to accept connections");
  }

  @Override
  public String url() {
    return "jdbc:postgresql://127.0.0.1:" + port + "/postgres?user=" + USER;
  }

  /** It leaves out a new connection's SET too, and needs {@code "log_statement=all"}. */
  @Override
  public List<String> statementsDuring(Runnable work) {
    int start = Programs.output(directory).length();
    work.run();
    return LOGGED_STATEMENT
        .matcher(Programs.output(directory).substring(start))
        .results()
        .map((MatchResult logged) -> logged.group(1))
        .filter(sql -> !sql.isBlank() && !sql.startsWith("/* probe */") && !sql.startsWith("SET "))
        .toList();
  }

  @Override
  public void freeze() {
    Programs.signal("STOP", process.toHandle());
    process.children().forEach(child -> Programs.signal("STOP", child));
  }

  @Override
  public void thaw() {
    process.children().forEach(child -> Programs.signal("CONT", child));
    Programs.signal("CONT", process.toHandle());
  }

  /** From now on it turns new connections down, and it stops when the open ones have ended. */
  public void beginShutdown() {
    Programs.signal("TERM", process.toHandle());
    Programs.awaitOutput(process, directory, "received smart shutdown request");
  }

  /** Stops the server as a crash would, so that connections are refused until {@link #restart}. */
  public void stop() {
    if (process.isAlive()) {
      thaw();
      Programs.signal("QUIT", process.toHandle());
      process.onExit().join();
    }
  }

  /** Stops the server if it runs, and starts it on the same port with the same data. */
  public void restart() {
    stop();
    if (!launch()) {
      throw new IllegalStateException("PostgreSQL did not restart: " + Programs.output(directory));
    }
  }

  @Override
  public void close() {
    thaw();
    pools.forEach(HikariDataSource::close);
    stop();
    Runtime.getRuntime().removeShutdownHook(stopAtExit);
    Programs.delete(directory);
  }
}
