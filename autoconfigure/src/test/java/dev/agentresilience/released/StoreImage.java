package dev.agentresilience.released;

import static java.util.stream.Collectors.joining;

import dev.agentresilience.testing.App;
import dev.agentresilience.testing.PostgresServer;
import dev.agentresilience.testing.RedisServer;
import java.nio.charset.StandardCharsets;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.TreeSet;
import java.util.UUID;
import java.util.regex.Pattern;
import javax.sql.DataSource;
import org.springframework.core.io.ClassPathResource;
import org.springframework.data.redis.connection.RedisConnectionFactory;
import org.springframework.data.redis.core.StringRedisTemplate;
import org.springframework.data.redis.core.script.RedisScript;
import org.springframework.jdbc.core.JdbcTemplate;
import org.springframework.jdbc.datasource.DriverManagerDataSource;
import tools.jackson.databind.json.JsonMapper;

/** A real store, whose whole content can be saved as text and restored from it. */
abstract class StoreImage implements AutoCloseable {
  /** Epoch milliseconds, with the zeros that pad them in Redis's index. */
  private static final Pattern EPOCH_TIME =
      Pattern.compile("(?<![\\w-])(0*)(1[7-9]\\d{11})(?![\\w-])");

  enum Kind {
    H2("h2.sql"),
    POSTGRESQL("postgresql.sql"),
    REDIS("redis.jsonl");

    final String file;

    Kind(String file) {
      this.file = file;
    }

    StoreImage start() {
      return switch (this) {
        case H2 -> new H2();
        case POSTGRESQL -> new Postgres();
        case REDIS -> new Redis();
      };
    }
  }

  /** An application on this store, not yet started. */
  abstract App connect(App app);

  abstract String content() throws Exception;

  abstract void load(String content);

  @Override
  public abstract void close();

  /** The first line is the time of saving. */
  final String save() throws Exception {
    return "-- " + Instant.now() + "\n" + content() + "\n";
  }

  /**
   * Records expire by the store's clock, which a test cannot set. So their times are moved, and
   * nothing else.
   */
  final void restore(String saved, Duration age) {
    String[] parts = saved.split("\n", 2);
    long shift =
        Duration.between(Instant.parse(parts[0].substring(3)).plus(age), Instant.now()).toMillis();
    load(
        EPOCH_TIME
            .matcher(parts[1])
            .replaceAll(time -> time.group(1) + (Long.parseLong(time.group(2)) + shift)));
  }

  private abstract static class Jdbc extends StoreImage {
    abstract DataSource dataSource();

    @Override
    App connect(App app) {
      return app.bean(DataSource.class, dataSource()).settings("store.type=jdbc");
    }

    @Override
    void load(String content) {
      new JdbcTemplate(dataSource()).execute(content);
    }
  }

  private static final class H2 extends Jdbc {
    private final DataSource database =
        new DriverManagerDataSource("jdbc:h2:mem:" + UUID.randomUUID() + ";DB_CLOSE_DELAY=-1");

    @Override
    DataSource dataSource() {
      return database;
    }

    @Override
    String content() {
      return String.join(
          "\n",
          new JdbcTemplate(database)
              .queryForList("SCRIPT SIMPLE NOPASSWORDS NOSETTINGS", String.class));
    }

    @Override
    public void close() {
      new JdbcTemplate(database).execute("DROP ALL OBJECTS");
    }
  }

  private static final class Postgres extends Jdbc {
    private final PostgresServer server = PostgresServer.start();
    private final DataSource pool = server.dataSource();

    @Override
    DataSource dataSource() {
      return pool;
    }

    @Override
    String content() throws Exception {
      return new ClassPathResource("dev/agentresilience/store/schema-postgresql.sql")
              .getContentAsString(StandardCharsets.UTF_8)
          + server.execute(
              """
              SELECT string_agg(
                format('INSERT INTO agent_resilience_record VALUES (%s);',
                  (SELECT string_agg(quote_nullable(value), ', ') FROM json_each_text(to_json(r)))),
                E'\\n' ORDER BY key_prefix, kind, id)
              FROM agent_resilience_record r
              """);
    }

    @Override
    public void close() {
      server.close();
    }
  }

  /** Saved as the commands that make its keys, one JSON array a line. */
  private static final class Redis extends StoreImage {
    private static final RedisScript<String> COMMANDS_FOR_KEY =
        RedisScript.of(
            """
            local key, kind, commands = KEYS[1], redis.call('TYPE', KEYS[1]).ok, {}
            local function add(...) commands[#commands + 1] = { ... } end
            if kind == 'string' then
              add('SET', key, redis.call('GET', key))
            elseif kind == 'hash' then
              local all = redis.call('HGETALL', key)
              for i = 1, #all, 2 do add('HSET', key, all[i], all[i + 1]) end
            elseif kind == 'zset' then
              local all = redis.call('ZRANGE', key, 0, -1, 'WITHSCORES')
              for i = 1, #all, 2 do add('ZADD', key, all[i + 1], all[i]) end
            else
              return redis.error_reply('Cannot save a ' .. kind)
            end
            local expiry = redis.call('PEXPIRETIME', key)
            if expiry > 0 then add('PEXPIREAT', key, string.format('%.0f', expiry)) end
            return cjson.encode(commands)
            """,
            String.class);

    private final RedisServer server = RedisServer.start();
    private final StringRedisTemplate redis = new StringRedisTemplate(server.connectionFactory());

    @Override
    App connect(App app) {
      return app.bean(RedisConnectionFactory.class, server.connectionFactory());
    }

    @Override
    String content() {
      return new TreeSet<>(redis.keys("*"))
          .stream()
              .map(
                  key ->
                      JsonMapper.shared().readTree(redis.execute(COMMANDS_FOR_KEY, List.of(key))))
              .flatMap(commands -> commands.valueStream().map(Object::toString))
              .collect(joining("\n"));
    }

    @Override
    void load(String content) {
      RedisScript<Void> run = RedisScript.of("redis.call(unpack(ARGV))");
      content
          .lines()
          .map(line -> JsonMapper.shared().readValue(line, Object[].class))
          .forEach(command -> redis.execute(run, List.of(), command));
    }

    @Override
    public void close() {
      server.close();
    }
  }
}
