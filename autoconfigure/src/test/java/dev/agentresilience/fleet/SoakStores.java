package dev.agentresilience.fleet;

import dev.agentresilience.testing.DatabaseServer;
import dev.agentresilience.testing.MySqlServer;
import dev.agentresilience.testing.PostgresServer;
import dev.agentresilience.testing.RedisServer;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;

/** The stores that a soak runs on: Redis, one database, or both. */
public record SoakStores(List<String> names) {

  public static final SoakStores USUAL = new SoakStores(List.of("redis", "postgres"));

  public SoakStores {
    if (!String.join(",", names).matches("redis|(redis,)?(postgres|mariadb)")) {
      throw new IllegalArgumentException(
          "The stores are redis, postgres, mariadb, redis,postgres or redis,mariadb, not " + names);
    }
  }

  /** Those that this argument of a program names, or the usual ones if it is left out. */
  public static SoakStores of(String[] arguments, int index) {
    return arguments.length > index
        ? new SoakStores(List.of(arguments[index].split(",", -1)))
        : USUAL;
  }

  /** Their values of {@code store.type}. */
  public List<String> types() {
    return names.stream().map(name -> name.equals("redis") ? name : "jdbc").toList();
  }

  /** Starts the server behind the type {@code jdbc}. */
  public DatabaseServer startDatabase(String... postgresSettings) {
    return names.contains("mariadb") ? MySqlServer.start() : PostgresServer.start(postgresSettings);
  }

  /** What reaches both servers, and then these keys under {@code agent.resilience}. */
  public static List<String> properties(
      RedisServer redis, DatabaseServer database, List<String> usual, String... more) {
    List<String> properties = new ArrayList<>(List.of(redis.properties()));
    List<String> jdbc =
        List.of("store.jdbc.url=" + database.url(), "store.jdbc.initialize-schema=always");
    Stream.of(jdbc, usual, List.of(more))
        .flatMap(List::stream)
        .forEach(setting -> properties.add("agent.resilience." + setting));
    return properties;
  }

  @Override
  public String toString() {
    return String.join(" and ", names);
  }
}
