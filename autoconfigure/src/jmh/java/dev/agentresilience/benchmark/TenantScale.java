package dev.agentresilience.benchmark;

import dev.agentresilience.AgentScope;
import dev.agentresilience.scope.Callers;
import dev.agentresilience.testing.App;
import dev.agentresilience.testing.RedisServer;
import io.micrometer.core.instrument.MeterRegistry;
import java.lang.management.ManagementFactory;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicInteger;
import org.springframework.ai.chat.messages.AssistantMessage;
import org.springframework.ai.chat.metadata.ChatResponseMetadata;
import org.springframework.ai.chat.metadata.DefaultUsage;
import org.springframework.ai.chat.model.ChatModel;
import org.springframework.ai.chat.model.ChatResponse;
import org.springframework.ai.chat.model.Generation;
import org.springframework.ai.chat.prompt.Prompt;
import org.springframework.data.redis.connection.RedisConnectionFactory;

/**
 * Memory and the time of a call for 1,000 active tenants: alone, just after 99,000 others have
 * called, and once those are idle. With the argument {@code spend}, each has a limit on money too.
 */
public final class TenantScale {
  private static final int ALL = 100_000;
  private static final int ACTIVE = 1_000;
  private static final int THREADS = 48;
  private static final int TIMED_ROUNDS = 4;
  private static final long LONGEST_IDLING = TimeUnit.SECONDS.toNanos(100);

  private final Callers callers = new Callers();
  private final RedisServer redis;
  private final App app;
  private final ChatModel model;

  /** Answers at once, so that all of a call's time is the library's. */
  public static class InstantModel implements ChatModel {
    @Override
    public ChatResponse call(Prompt prompt) {
      return new ChatResponse(
          List.of(new Generation(new AssistantMessage("Hello"))),
          ChatResponseMetadata.builder().usage(new DefaultUsage(10, 5)).build());
    }
  }

  private TenantScale(RedisServer redis, boolean spend) {
    this.redis = redis;
    app =
        App.of()
            .bean("instant", ChatModel.class, new InstantModel())
            .bean(AgentScope.class, callers)
            .bean(RedisConnectionFactory.class, redis.connectionFactory())
            .settings("store.type=redis", "store.key-prefix=scale", "store.timeout=10s")
            .domain("model", "credentials=per-scope", "timeout.isolation=caller")
            .domain("model", "per-scope.rate-limit.requests=1000/s")
            .domain("model", "per-scope.bulkhead.max-concurrent=5");
    if (spend) {
      app.settings("spend.per-scope=20/month", "prices.instant.input=1", "prices.instant.output=5");
    }
    model = app.startConnected().get(ChatModel.class);
  }

  public static void main(String[] args) throws Exception {
    System.setProperty("logging.level.root", "error");
    try (RedisServer redis = RedisServer.start()) {
      TenantScale scale = new TenantScale(redis, List.of(args).contains("spend"));
      try {
        scale.run();
      } finally {
        scale.app.close();
      }
    }
  }

  private void run() throws Exception {
    System.out.printf("before any call: heap %.1f MB, Redis %.1f MB%n", heap(), redisMemory());
    System.out.println("| tenants | held | heap MB | Redis MB | keys | median µs | p99 µs |");
    callOnce(0, 20 * ACTIVE, ACTIVE);
    report("1,000, all active");
    long began = System.nanoTime();
    callOnce(ACTIVE, ALL, ALL);
    long seen = System.nanoTime();
    report("100,000, just after each has called");
    // Redis's keys outlast the last call by the period and 61 s.
    while (System.nanoTime() - seen < LONGEST_IDLING
        && (held() > ACTIVE || System.nanoTime() - seen < TimeUnit.SECONDS.toNanos(66))) {
      callOnce(0, ACTIVE, ACTIVE);
      Thread.sleep(3_000);
    }
    report("100,000, of which 1,000 active");
    System.out.printf("99,000 first calls took %.1f s%n", (seen - began) / 1e9);
  }

  /** One call for each number in the range, as the tenant of that number among so many. */
  private void callOnce(int from, int to, int tenants) throws Exception {
    AtomicInteger next = new AtomicInteger(from);
    ExecutorService threads = Executors.newFixedThreadPool(THREADS);
    try {
      List<Future<?>> work = new ArrayList<>();
      for (int i = 0; i < THREADS; i++) {
        work.add(
            threads.submit(
                () -> {
                  for (int n = next.getAndIncrement(); n < to; n = next.getAndIncrement()) {
                    call(n % tenants);
                  }
                }));
      }
      for (Future<?> each : work) {
        each.get();
      }
    } finally {
      threads.shutdown();
    }
  }

  private void call(int tenant) {
    callers.as("tenant-" + tenant, model).call("Hi");
  }

  private void report(String situation) {
    long[] nanos = new long[TIMED_ROUNDS * ACTIVE];
    for (int i = 0; i < nanos.length; i++) {
      long began = System.nanoTime();
      call(i % ACTIVE);
      nanos[i] = System.nanoTime() - began;
    }
    Arrays.sort(nanos);
    System.out.printf(
        "| %s | %,d | %.1f | %.1f | %s | %d | %d |%n",
        situation,
        held(),
        heap(),
        redisMemory(),
        redis.command("DBSIZE").strip(),
        nanos[nanos.length / 2] / 1_000,
        nanos[nanos.length * 99 / 100] / 1_000);
  }

  private int held() {
    return (int) app.get(MeterRegistry.class).get("agent.scopes.held").gauge().value();
  }

  private static double heap() {
    System.gc();
    return ManagementFactory.getMemoryMXBean().getHeapMemoryUsage().getUsed() / 1e6;
  }

  private double redisMemory() {
    String info = redis.command("INFO", "memory");
    return Long.parseLong(info.replaceFirst("(?s).*?used_memory:(\\d+).*", "$1")) / 1e6;
  }
}
