package dev.agentresilience.benchmark.quota;

import io.github.bucket4j.BucketConfiguration;
import io.github.bucket4j.distributed.BucketProxy;
import io.github.bucket4j.distributed.ExpirationAfterWriteStrategy;
import io.github.bucket4j.distributed.proxy.ProxyManager;
import io.github.bucket4j.distributed.proxy.optimization.Optimizations;
import io.github.bucket4j.redis.lettuce.Bucket4jLettuce;
import io.lettuce.core.RedisClient;
import java.nio.charset.StandardCharsets;
import java.time.Duration;
import java.util.HashMap;
import java.util.Map;
import org.springframework.web.client.HttpClientErrorException;

/** A shared Bucket4j bucket with greedy refill and batching, inside the same backoff. */
public final class Bucket4jClient implements Client {

  private final RedisClient redis;
  private final Map<Cell, BucketProxy> buckets = new HashMap<>();

  Bucket4jClient(int redisPort, String keyPrefix) {
    redis = RedisClient.create("redis://127.0.0.1:" + redisPort);
    ProxyManager<byte[]> manager = manager(redis);
    for (Cell cell : Cell.ALL) {
      buckets.put(
          cell, bucket(manager, keyPrefix + ":" + cell.name(), cell.situation().configured));
    }
  }

  public static ProxyManager<byte[]> manager(RedisClient redis) {
    return Bucket4jLettuce.casBasedBuilder(redis)
        .expirationAfterWrite(
            ExpirationAfterWriteStrategy.basedOnTimeForRefillingBucketUpToMax(
                Duration.ofSeconds(10)))
        .build();
  }

  public static BucketProxy bucket(ProxyManager<byte[]> manager, String key, long perSecond) {
    BucketConfiguration configuration =
        BucketConfiguration.builder()
            .addLimit(
                limit -> limit.capacity(perSecond).refillGreedy(perSecond, Duration.ofSeconds(1)))
            .build();
    return manager
        .builder()
        .withOptimization(Optimizations.batching())
        .build(key.getBytes(StandardCharsets.UTF_8), () -> configuration);
  }

  @Override
  public void call(Cell cell, Request request) throws Exception {
    BucketProxy bucket = buckets.get(cell);
    BackoffClient.RETRY.executeCallable(
        () -> {
          bucket.asBlocking().consume(request.estimate());
          try {
            settle(bucket, request.send() - request.estimate());
          } catch (HttpClientErrorException throttled) {
            settle(bucket, cell.situation() == Situation.TOKENS ? -request.estimate() : 0);
            throw throttled;
          }
          return null;
        });
  }

  private static void settle(BucketProxy bucket, long overrun) {
    if (overrun > 0) {
      bucket.consumeIgnoringRateLimits(overrun);
    } else if (overrun < 0) {
      bucket.addTokens(-overrun);
    }
  }

  @Override
  public void close() {
    redis.shutdown();
  }
}
