package dev.agentresilience.testing;

import static org.awaitility.Awaitility.await;

import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.atomic.AtomicInteger;
import org.springframework.data.redis.connection.RedisClusterConfiguration;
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
      AtomicInteger busPort = new AtomicInteger();
      RedisServer node =
          RedisServer.start(
              () -> {
                busPort.set(Programs.freePort());
                return List.of("--cluster-enabled", "yes", "--cluster-port", busPort.toString());
              });
      node.command(
          "CLUSTER",
          "ADDSLOTSRANGE",
          "" + SLOTS * index / size,
          "" + (SLOTS * (index + 1) / size - 1));
      cluster.nodes.forEach(
          earlier ->
              earlier.command(
                  "CLUSTER", "MEET", RedisServer.HOST, "" + node.port(), busPort.toString()));
      cluster.nodes.add(node);
    }
    await()
        .atMost(Duration.ofSeconds(60))
        .until(
            () ->
                cluster.nodes.stream()
                    .allMatch(
                        node -> node.command("CLUSTER", "INFO").contains("cluster_state:ok")));
    return cluster;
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

  private RedisClusterConfiguration configuration() {
    return new RedisClusterConfiguration(
        nodes.stream().map(node -> RedisServer.HOST + ":" + node.port()).toList());
  }

  @Override
  public void close() {
    nodes.forEach(RedisServer::close);
  }
}
