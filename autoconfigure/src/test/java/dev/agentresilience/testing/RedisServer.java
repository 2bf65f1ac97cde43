package dev.agentresilience.testing;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStreamReader;
import java.io.UncheckedIOException;
import java.net.InetAddress;
import java.net.Socket;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.UUID;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.function.Supplier;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.springframework.data.redis.connection.RedisStandaloneConfiguration;
import org.springframework.data.redis.connection.jedis.JedisClientConfiguration;
import org.springframework.data.redis.connection.jedis.JedisConnectionFactory;
import org.springframework.data.redis.connection.lettuce.LettuceConnectionFactory;
import redis.clients.jedis.Jedis;
import redis.clients.jedis.params.SetParams;

/** A real {@code redis-server} on a free loopback port, with nothing kept on disk. */
public final class RedisServer implements AutoCloseable {

  public static final String HOST = "127.0.0.1";

  private final Path program = Programs.require("redis-server", "redis-server", List.of());
  private final Path directory = Programs.temporaryDirectory("redis");
  private final Thread killAtExit = new Thread(this::stop);
  private final List<Runnable> factoryClosers = new CopyOnWriteArrayList<>();
  private List<String> options;
  private int port;
  private volatile Process process;

  private RedisServer(Supplier<List<String>> options) {
    Programs.launchOnFreePort(
        directory,
        free -> {
          port = free;
          this.options = options.get();
          return launch();
        });

    Runtime.getRuntime().addShutdownHook(killAtExit);
  }

  /** Starts a server, with options as on its command line: {@code "--maxmemory", "10mb"}. */
  public static RedisServer start(String... options) {
    return new RedisServer(() -> List.of(options));
  }

  static RedisServer start(Supplier<List<String>> options) {
    return new RedisServer(options);
  }

  private boolean launch() {
    boolean sentinel = options.contains("--sentinel");
    Path configuration = directory.resolve("redis.conf");
    try {
      Files.writeString(
          configuration, "port " + port + "\nbind " + HOST + (sentinel ? "\n" : "\nsave \"\"\n"));
    } catch (IOException failure) {
      throw new UncheckedIOException(failure);
    }
    List<String> command = new ArrayList<>(List.of(program.toString(), configuration.toString()));
    command.addAll(options);
    process = Programs.start(command, directory);
    return Programs.awaitOutput(
        process, directory, sentinel ? "Sentinel ID is" : "Ready to accept connections");
  }

  public int port() {
    return port;
  }

  /** The properties that point a Spring Boot application at this server. */
  public String[] properties() {
    return new String[] {"spring.data.redis.host=" + HOST, "spring.data.redis.port=" + port};
  }

  /** A new, started Lettuce factory with the default settings. It is closed with the server. */
  public LettuceConnectionFactory connectionFactory() {
    return manage(new LettuceConnectionFactory(new RedisStandaloneConfiguration(HOST, port)));
  }

  /**
   * A new, started Jedis factory that waits longer than its default of 2 s for a reply. It is
   * closed with the server.
   */
  public JedisConnectionFactory jedisConnectionFactory() {
    return manage(
        new JedisConnectionFactory(
            new RedisStandaloneConfiguration(HOST, port),
            JedisClientConfiguration.builder()
                .readTimeout(Duration.ofSeconds(20))
                .usePooling()
                .build()));
  }

  /** Starts a factory, and closes it with the server. */
  public LettuceConnectionFactory manage(LettuceConnectionFactory factory) {
    factory.afterPropertiesSet();
    factoryClosers.add(factory::destroy);
    return factory;
  }

  /** Starts a factory, and closes it with the server. */
  public JedisConnectionFactory manage(JedisConnectionFactory factory) {
    factory.afterPropertiesSet();
    factoryClosers.add(factory::destroy);
    return factory;
  }

  /** Runs one command with {@code redis-cli}, and returns what that printed. */
  public String command(String... words) {
    List<String> command = new ArrayList<>();
    command.add(Programs.require("redis-cli", "redis-server", List.of()).toString());
    command.addAll(List.of("-h", HOST, "-p", Integer.toString(port)));
    command.addAll(List.of(words));
    return Programs.run(command);
  }

  /** Writes 20 MB as a cache does, a little at a time and with an expiry. */
  public void fillAsACache() {
    byte[] value = new byte[20_000];
    try (Jedis cache = new Jedis(HOST, port, 30_000)) {
      for (int n = 0; n < 1_000; n++) {
        cache.set(
            ("cache:" + n).getBytes(StandardCharsets.UTF_8),
            value,
            SetParams.setParams().ex(3_600));
      }
      assertThat(cache.info("stats")).doesNotContain("evicted_keys:0");
    }
  }

  /** How often the server has run a command, such as {@code evalsha}, which no probe uses. */
  public long calls(String command) {
    Matcher calls =
        Pattern.compile("cmdstat_" + command + ":calls=(\\d+)")
            .matcher(command("INFO", "commandstats"));
    return calls.find() ? Long.parseLong(calls.group(1)) : 0;
  }

  /**
   * The names, in upper case, of the commands that clients sent during the work. The store's
   * probes, its removal of expired records and the commands that scripts ran are left out.
   */
  public List<String> commandsDuring(Runnable work) {
    return linesDuring(work).stream()
        .map(line -> line.split("\"", 3)[1].toUpperCase(Locale.ROOT))
        .toList();
  }

  /** The same commands with their arguments, as {@code MONITOR} shows them. */
  public List<String> linesDuring(Runnable work) {
    String end = UUID.randomUUID().toString();
    try (Socket socket = new Socket(InetAddress.getLoopbackAddress(), port)) {
      socket.setSoTimeout(30_000);
      socket.getOutputStream().write("MONITOR\r\n".getBytes(StandardCharsets.UTF_8));
      BufferedReader lines =
          new BufferedReader(
              new InputStreamReader(socket.getInputStream(), StandardCharsets.UTF_8));
      assertThat(lines.readLine()).isEqualTo("+OK");
      work.run();
      command("ECHO", end);
      return lines
          .lines()
          .takeWhile(line -> !line.contains(end))
          .filter(
              line ->
                  !line.substring(0, line.indexOf('"')).contains("lua]")
                      && !line.matches("[^\"]*\"EVAL\" .*:(probe|retention)\".*"))
          .filter(line -> !line.split("\"", 3)[1].equalsIgnoreCase("PING"))
          .toList();
    } catch (IOException failure) {
      throw new UncheckedIOException(failure);
    }
  }

  /** Stops the process without closing its sockets, so that it accepts and never answers. */
  public void freeze() {
    Programs.signal("STOP", process.toHandle());
  }

  public void thaw() {
    Programs.signal("CONT", process.toHandle());
  }

  /** Kills the server, so that connections are refused until {@link #restart}. */
  public void stop() {
    process.destroyForcibly().onExit().join();
  }

  /** Kills the server if it runs, and starts an empty one on the same port. */
  public void restart() {
    stop();
    if (!launch()) {
      throw new IllegalStateException(
          "redis-server did not restart: " + Programs.output(directory));
    }
  }

  @Override
  public void close() {
    factoryClosers.forEach(Runnable::run);
    stop();
    Runtime.getRuntime().removeShutdownHook(killAtExit);
    Programs.delete(directory);
  }
}
