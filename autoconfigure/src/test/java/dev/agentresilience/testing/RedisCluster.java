package dev.agentresilience.testing;

import static org.awaitility.Awaitility.await;

import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.atomic.AtomicInteger;
import org.awaitility.core.ConditionFactory;
import org.springframework.data.redis.connection.RedisClusterConfiguration;
import org.springframework.data.redis.connection.jedis.JedisClientConfiguration;
import org.springframework.data.redis.connection.jedis.JedisConnectionFactory;
import org.springframework.data.redis.connection.lettuce.LettuceConnectionFactory;

/** A real Redis Cluster of primaries, three by default. */
public final class RedisCluster implements AutoCloseable {

  private static final int SLOTS = 16_384;

  private final List<RedisServer> nodes = new ArrayList<>();

  private RedisCluster() {}

  public static RedisCluster start() {
    return start(3);
  }

  public static RedisCluster start(int size) {
    RedisCluster cluster = new RedisCluster();
    for (int index = 0; index < size; index++) {
      RedisServer node = cluster.startNode();
      node.command(
          "CLUSTER",
          "ADDSLOTSRANGE",
          "" + SLOTS * index / size,
          "" + (SLOTS * (index + 1) / size - 1));
    }
    soon()
        .until(
            () ->
                cluster.nodes.stream()
                    .allMatch(
                        node -> node.command("CLUSTER", "INFO").contains("cluster_state:ok")));
    return cluster;
  }

  /** Each gets an epoch of its own, so that none changes later to settle a collision. */
  private RedisServer startNode() {
    AtomicInteger busPort = new AtomicInteger();
    RedisServer node =
        RedisServer.start(
            () -> {
              busPort.set(Programs.freePort());
              return List.of(
                  "--cluster-enabled",
                  "yes",
                  "--cluster-port",
                  busPort.toString(),
                  "--repl-diskless-sync-delay",
                  "0");
            });
    node.command("CLUSTER", "SET-CONFIG-EPOCH", "" + (nodes.size() + 1));
    nodes.forEach(
        earlier ->
            earlier.command(
                "CLUSTER", "MEET", RedisServer.HOST, "" + node.port(), busPort.toString()));
    nodes.add(node);
    return node;
  }

  public RedisServer addReplicaOf(RedisServer primary) {
    RedisServer replica = startNode();
    String id = primary.command("CLUSTER", "MYID");
    soon().until(() -> replica.command("CLUSTER", "REPLICATE", id).equals("OK"));
    soon().until(() -> replica.command("CLUSTER", "INFO").contains("cluster_state:ok"));
    return replica;
  }

  /** Lets the replica catch up, kills the primary, and promotes the replica with no election. */
  public void failOver(RedisServer primary, RedisServer replica) {
    soon().until(() -> replica.command("INFO", "replication").contains("master_link_status:up"));
    soon().until(() -> replica.command("DBSIZE").equals(primary.command("DBSIZE")));
    primary.stop();
    soon().until(() -> replica.command("CLUSTER", "FAILOVER", "TAKEOVER").equals("OK"));
  }

  private static ConditionFactory soon() {
    return await().pollDelay(Duration.ZERO).atMost(Duration.ofSeconds(60));
  }

  public List<RedisServer> nodes() {
    return nodes;
  }

  /** A new, started Lettuce factory. It is closed with the cluster. */
  public LettuceConnectionFactory connectionFactory() {
    return nodes.get(0).manage(new LettuceConnectionFactory(configuration()));
  }

  /** A new, started Jedis factory. It is closed with the cluster. */
  public JedisConnectionFactory jedisConnectionFactory() {
    return nodes.get(0).manage(new JedisConnectionFactory(configuration()));
  }

  /** Waits longer than 2 s for a reply, and so also longer before it gives up on a dead node. */
  public JedisConnectionFactory patientJedisConnectionFactory() {
    return nodes
        .get(0)
        .manage(
            new JedisConnectionFactory(
                configuration(),
                JedisClientConfiguration.builder().readTimeout(Duration.ofSeconds(20)).build()));
  }

  private RedisClusterConfiguration configuration() {
    return new RedisClusterConfiguration(
        nodes.stream().map(node -> RedisServer.HOST + ":" + node.port()).toList());
  }

  @Override
  public void close() {
    nodes.forEach(RedisServer::close);
  }
}
