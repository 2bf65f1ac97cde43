package dev.agentresilience.testing;

import com.zaxxer.hikari.HikariDataSource;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.regex.Pattern;

/** A real MariaDB, or the MySQL whose program {@code -Dmysqld=/path/to/mysqld} names. */
public final class MySqlServer extends DatabaseServer {

  private static final String MYSQLD = System.getProperty("mysqld");
  private static final Pattern LOGGED_STATEMENT = Pattern.compile("\\d+ Query\t(.*)");

  private final Path program =
      MYSQLD != null
          ? Path.of(MYSQLD)
          : Programs.require("mariadbd", "mariadb-server", List.of(Path.of("/usr/sbin")));
  private final Path directory = Programs.temporaryDirectory("mysql");
  private final Thread stopAtExit = new Thread(this::stop);
  private int port;
  private volatile Process process;

  private MySqlServer(List<String> settings) {
    Programs.run(
        MYSQLD != null
            ? command(program, "--initialize-insecure")
            : command(
                Programs.require("mariadb-install-db", "mariadb-server", List.of()),
                "--auth-root-authentication-method=normal"));
    Programs.launchOnFreePort(
        directory,
        free -> {
          port = free;
          return launch(settings);
        });
    Runtime.getRuntime().addShutdownHook(stopAtExit);
  }

  /** Starts a server that does not sync its commits, with settings such as {@code "sql-mode="}. */
  public static MySqlServer start(String... settings) {
    return new MySqlServer(List.of(settings));
  }

  private List<String> command(Path executable, String... arguments) {
    List<String> command =
        new ArrayList<>(
            List.of(
                executable.toString(),
                "--no-defaults",
                "--user=" + System.getProperty("user.name"),
                "--datadir=" + directory.resolve("data"),
                "--innodb-flush-log-at-trx-commit=2"));
    command.addAll(List.of(arguments));
    return command;
  }

  private boolean launch(List<String> settings) {
    List<String> command =
        command(
            program,
            "--bind-address=127.0.0.1",
            "--port=" + port,
            "--socket=" + directory.resolve("socket"),
            "--general-log-file=" + directory.resolve("statements.log"),
            "--sync-binlog=0",
            // With it, a transaction cannot see past its snapshot by locking a row.
            "--loose-innodb-snapshot-isolation=OFF",
            "--loose-mysqlx=OFF");
    settings.forEach(setting -> command.add("--" + setting));
    process = Programs.start(command, directory);
    return Programs.awaitOutput(process, directory, "ready for connections");
  }

  /** For MariaDB's driver. */
  @Override
  public String url() {
    return url("mariadb", "agent");
  }

  /** For the driver {@code mariadb} or {@code mysql}. The database is created if need be. */
  public String url(String driver, String database) {
    return "jdbc:%s://127.0.0.1:%d/%s?user=root&createDatabaseIfNotExist=true"
        .formatted(driver, port, database);
  }

  @Override
  public List<String> statementsDuring(Runnable work) {
    execute("SET GLOBAL general_log = ON");
    int start = statementLog().length();
    work.run();
    return LOGGED_STATEMENT
        .matcher(statementLog().substring(start))
        .results()
        .map(logged -> logged.group(1))
        .filter(sql -> !sql.startsWith("/* probe */"))
        .toList();
  }

  private String statementLog() {
    return Programs.read(directory.resolve("statements.log"));
  }

  @Override
  public void freeze() {
    Programs.signal("STOP", process.toHandle());
  }

  @Override
  public void thaw() {
    Programs.signal("CONT", process.toHandle());
  }

  private void stop() {
    process.destroyForcibly().onExit().join();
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
