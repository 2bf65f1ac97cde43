package dev.agentresilience.benchmark;

import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static java.util.concurrent.TimeUnit.NANOSECONDS;
import static java.util.concurrent.TimeUnit.SECONDS;

import dev.agentresilience.Alert;
import dev.agentresilience.AlertCause;
import dev.agentresilience.AlertChannel;
import dev.agentresilience.springai.pool.PoolApps;
import dev.agentresilience.testing.App;
import dev.agentresilience.testing.ModelProvider;
import dev.agentresilience.testing.ModelReply;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.atomic.AtomicInteger;
import org.springframework.ai.chat.model.ChatModel;
import org.springframework.boot.logging.LogLevel;
import org.springframework.boot.logging.LoggingSystem;

/**
 * A pool of three keys beside one key, through OpenAI's SDK, against a server that limits each key.
 * It exits with 1 if a target is missed.
 */
public final class PoolBenchmark {
  private static final int PER_SECOND = 20;
  private static final int CALLERS = 30;
  private static final int WARM_UP_SECONDS = 2;
  private static final int SECONDS_MEASURED = 6;
  private static final List<String> THREE = List.of("a", "b", "c");

  private record Result(double perSecond, int lost, int throttled, int refused, long alerts) {}

  /** Admits so many requests of a key in any second, and tells the others how long to wait. */
  private static final class KeyLimits {
    private final Map<String, Deque<Long>> admitted = new HashMap<>();
    private final List<Long> answeredAt = new ArrayList<>();
    private String revoked = "";
    private int throttled;
    private int refused;

    synchronized ModelReply reply(ModelProvider.Request request) {
      String key = PoolApps.keyOf(request);
      if (key.equals(revoked)) {
        refused++;
        return ModelReply.error(401, "invalid_api_key", "Incorrect API key provided");
      }
      long now = System.nanoTime();
      Deque<Long> ends = admitted.computeIfAbsent(key, unused -> new ArrayDeque<>());
      ends.removeIf(end -> end <= now);
      if (ends.size() == PER_SECOND) {
        throttled++;
        long wait = NANOSECONDS.toMillis(ends.getFirst() - now) + 1;
        return ModelReply.error(429).header("retry-after-ms", Long.toString(wait));
      }
      ends.add(now + SECONDS.toNanos(1));
      answeredAt.add(now);
      return ModelReply.text("Hello");
    }

    synchronized void revoke(String key) {
      revoked = key;
    }

    synchronized Result result(long from, int lost, long alerts) {
      long to = from + SECONDS.toNanos(SECONDS_MEASURED);
      long answered = answeredAt.stream().filter(at -> at >= from && at < to).count();
      return new Result((double) answered / SECONDS_MEASURED, lost, throttled, refused, alerts);
    }
  }

  private PoolBenchmark() {}

  public static void main(String[] arguments) throws Exception {
    LoggingSystem.get(PoolBenchmark.class.getClassLoader()).setLogLevel("ROOT", LogLevel.ERROR);
    System.out.println("keys | answers a second | calls lost | 429s | 401s | alerts");
    Result one = run("1", List.of("a"), false);
    Result three = run("3", THREE, false);
    Result revoked = run("3, one revoked", THREE, true);
    double ratio = three.perSecond() / one.perSecond();
    System.out.printf("Three keys carry %.2f times what one does (target: 2.8)%n", ratio);
    boolean isMet = ratio >= 2.8 && three.lost() + revoked.lost() == 0 && revoked.alerts() == 1;
    System.exit(isMet ? 0 : 1);
  }

  private static Result run(String name, List<String> keys, boolean revokes) throws Exception {
    KeyLimits limits = new KeyLimits();
    List<Alert> alerts = new CopyOnWriteArrayList<>();
    AtomicInteger lost = new AtomicInteger();
    long from;
    try (ModelProvider provider = new ModelProvider().always(limits::reply);
        App app = PoolApps.of(provider, "openai", keys).bean(AlertChannel.class, alerts::add)) {
      keys.forEach(key -> app.domain(key, "rate-limit.requests=" + PER_SECOND + "/s"));
      ChatModel model = app.start().get(ChatModel.class);
      // The SDK's first call loads classes for seconds.
      model.call("Hi");
      from = System.nanoTime() + SECONDS.toNanos(WARM_UP_SECONDS);
      long until = from + SECONDS.toNanos(SECONDS_MEASURED);
      ExecutorService callers = Executors.newFixedThreadPool(CALLERS);
      for (int caller = 0; caller < CALLERS; caller++) {
        callers.execute(() -> callUntil(until, model, lost));
      }
      if (revokes) {
        MILLISECONDS.sleep(SECONDS.toMillis(WARM_UP_SECONDS));
        limits.revoke("b");
      }
      callers.shutdown();
      if (!callers.awaitTermination(30, SECONDS)) {
        throw new IllegalStateException("Some calls have not ended");
      }
    }
    long raised =
        alerts.stream().filter(alert -> alert.cause() == AlertCause.MODEL_UNUSABLE).count();
    Result result = limits.result(from, lost.get(), raised);
    System.out.printf(
        "%s | %.1f | %d | %d | %d | %d%n",
        name, result.perSecond(), result.lost(), result.throttled(), result.refused(), raised);
    return result;
  }

  private static void callUntil(long until, ChatModel model, AtomicInteger lost) {
    while (System.nanoTime() < until) {
      try {
        if (!"Hello".equals(model.call("Hi"))) {
          lost.incrementAndGet();
        }
      } catch (RuntimeException failure) {
        lost.incrementAndGet();
      }
    }
  }
}
