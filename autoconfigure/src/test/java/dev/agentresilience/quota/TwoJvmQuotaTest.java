package dev.agentresilience.quota;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import com.sun.net.httpserver.HttpServer;
import dev.agentresilience.AgentResilience;
import dev.agentresilience.autoconfigure.AgentResilienceAutoConfiguration;
import dev.agentresilience.store.setup.Stores;
import dev.agentresilience.testing.ChildJvm;
import dev.agentresilience.testing.RedisServer;
import java.io.IOException;
import java.io.InputStream;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.URI;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.CyclicBarrier;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicLong;
import org.junit.jupiter.api.Test;
import org.springframework.boot.WebApplicationType;
import org.springframework.boot.autoconfigure.ImportAutoConfiguration;
import org.springframework.boot.builder.SpringApplicationBuilder;
import org.springframework.boot.data.redis.autoconfigure.DataRedisAutoConfiguration;
import org.springframework.context.ConfigurableApplicationContext;

/**
 * Two applications on one Redis, counted at the server. How much they use is a benchmark's matter.
 */
class TwoJvmQuotaTest {

  private static final int CALLS_EACH = 40;

  @Test
  void twentyASecondHoldsOverBoth() throws Exception {
    List<Long> arrivals = new CopyOnWriteArrayList<>();
    AtomicLong started = new AtomicLong();
    CyclicBarrier bothReady = new CyclicBarrier(2, () -> started.set(System.nanoTime()));
    ExecutorService handlers = Executors.newCachedThreadPool();
    HttpServer server =
        HttpServer.create(new InetSocketAddress(InetAddress.getLoopbackAddress(), 0), 0);
    server.setExecutor(handlers);
    server.createContext(
        "/",
        exchange -> {
          try (exchange) {
            if (exchange.getRequestURI().getPath().equals("/ready")) {
              bothReady.await();
            } else {
              arrivals.add(System.nanoTime() - started.get());
            }
            exchange.sendResponseHeaders(204, -1);
          } catch (InterruptedException | java.util.concurrent.BrokenBarrierException ended) {
            throw new IOException(ended);
          }
        });
    server.start();
    List<Process> children = new ArrayList<>();
    try (RedisServer redis = RedisServer.start()) {
      for (int i = 0; i < 2; i++) {
        children.add(startChild(server.getAddress().getPort(), redis));
      }
      for (Process child : children) {
        assertThat(child.waitFor(2, TimeUnit.MINUTES)).isTrue();
        assertThat(child.exitValue()).isZero();
      }
    } finally {
      children.forEach(Process::destroyForcibly);
      server.stop(0);
      handlers.shutdownNow();
    }

    // Transit can only make a request later, so this holds however loaded the machine is.
    List<Long> inOrder = arrivals.stream().sorted().toList();
    assertThat(inOrder).hasSize(2 * CALLS_EACH);
    for (int i = 0; i < inOrder.size(); i++) {
      assertThat(inOrder.get(i)).isGreaterThanOrEqualTo(TimeUnit.SECONDS.toNanos(i / 20));
    }
  }

  private static Process startChild(int serverPort, RedisServer redis) throws IOException {
    return ChildJvm.of(
            Child.class,
            "http://" + RedisServer.HOST + ":" + serverPort,
            Integer.toString(redis.port()))
        .redirectOutput(ProcessBuilder.Redirect.DISCARD)
        .redirectError(ProcessBuilder.Redirect.INHERIT)
        .start();
  }

  @ImportAutoConfiguration({
    DataRedisAutoConfiguration.class,
    AgentResilienceAutoConfiguration.class
  })
  static class Child {

    public static void main(String[] args) throws Exception {
      try (ConfigurableApplicationContext context =
          new SpringApplicationBuilder(Child.class)
              .web(WebApplicationType.NONE)
              .properties(
                  "spring.application.name=pair",
                  "spring.data.redis.host=" + RedisServer.HOST,
                  "spring.data.redis.port=" + args[1],
                  "agent.resilience.store.timeout=30s",
                  "agent.resilience.domains.api.rate-limit.requests=20/s")
              .run()) {
        AgentResilience resilience = context.getBean(AgentResilience.class);
        // Start-up goes on after 5 s without Redis, and each would then take the whole rate.
        await()
            .atMost(Duration.ofMinutes(1))
            .until(context.getBean(Stores.class).redis()::isReachable);
        get(args[0] + "/ready");
        for (int call = 0; call < CALLS_EACH; call++) {
          resilience.call("api", () -> get(args[0] + "/work"));
        }
      }
    }

    private static byte[] get(String address) throws IOException {
      try (InputStream body = URI.create(address).toURL().openStream()) {
        return body.readAllBytes();
      }
    }
  }
}
