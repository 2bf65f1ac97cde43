package dev.agentresilience.testing;

import static org.awaitility.Awaitility.await;

import java.time.Duration;
import java.util.Set;
import java.util.UUID;
import org.springframework.data.redis.connection.RedisSentinelConfiguration;
import org.springframework.data.redis.connection.lettuce.LettuceConnectionFactory;

/** A real primary, its replica, and one Sentinel that watches them. */
public final class RedisSentinel implements AutoCloseable {

  private static final String NAME = "main";

  private final RedisServer primary = RedisServer.start("--repl-diskless-sync-delay", "0");
  private final RedisServer replica =
      RedisServer.start("--replicaof", RedisServer.HOST, "" + primary.port());
  private final RedisServer sentinel = RedisServer.start("--sentinel");

  private RedisSentinel() {
    // A Sentinel that misses the replica at first looks again only after ten seconds.
    awaitReplication();
    sentinel.command("SENTINEL", "MONITOR", NAME, RedisServer.HOST, "" + primary.port(), "1");
  }

  public static RedisSentinel start() {
    return new RedisSentinel();
  }

  /** A new, started Lettuce factory. It is closed with the servers. */
  public LettuceConnectionFactory connectionFactory() {
    return sentinel.manage(
        new LettuceConnectionFactory(
            new RedisSentinelConfiguration(
                NAME, Set.of(RedisServer.HOST + ":" + sentinel.port()))));
  }

  /** Lets the replica catch up, has it promoted, and kills the primary. Works once. */
  public void failOver() {
    awaitReplication();
    await()
        .atMost(Duration.ofSeconds(60))
        .until(() -> sentinel.command("SENTINEL", "FAILOVER", NAME).equals("OK"));
    await()
        .atMost(Duration.ofSeconds(60))
        .until(
            () ->
                sentinel
                    .command("SENTINEL", "GET-MASTER-ADDR-BY-NAME", NAME)
                    .endsWith("\n" + replica.port()));
    primary.stop();
  }

  private void awaitReplication() {
    String marker = UUID.randomUUID().toString();
    primary.command("SET", "replicated", marker);
    await()
        .atMost(Duration.ofSeconds(60))
        .until(() -> replica.command("GET", "replicated").equals(marker));
  }

  @Override
  public void close() {
    sentinel.close();
    replica.close();
    primary.close();
  }
}
