package dev.agentresilience.call;

import static dev.agentresilience.testing.CallStyle.outcomeOf;
import static dev.agentresilience.testing.Rejected.assertRejected;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.agentresilience.AgentScope;
import dev.agentresilience.RejectionReason;
import dev.agentresilience.call.spec.Domain;
import dev.agentresilience.testing.App;
import dev.agentresilience.testing.Apps;
import dev.agentresilience.testing.ManualTime;
import dev.agentresilience.testing.Tools;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

class FairTurnsTest {
  @RegisterExtension final Apps apps = new Apps();
  private final ManualTime time = new ManualTime();
  private final ThreadLocal<String> tenant = new ThreadLocal<>();
  private final List<String> order = new CopyOnWriteArrayList<>();
  private Tools tools;
  private Domain domain;

  private void start(String... keys) {
    App app =
        apps.of(Tools.class)
            .time(time)
            .bean(AgentScope.class, tenant::get)
            .domain("service", keys)
            .start();
    tools = app.get(Tools.class);
    domain = app.domainNamed("service");
  }

  private List<CompletableFuture<Object>> call(String scope, int calls) {
    tenant.set(scope);
    return IntStream.rangeClosed(1, calls)
        .mapToObj(number -> tools.future(() -> order.add(scope + number)))
        .toList();
  }

  @Test
  void aFullQueueRefusesTheTenantThatHasFilledIt() throws Exception {
    start("bulkhead.max-concurrent=1", "bulkhead.max-queued=5");
    CompletableFuture<Object> running = new CompletableFuture<>();
    tools.stageFrom(() -> running);
    List<CompletableFuture<Object>> busy = call("busy", 5);
    call("quiet", 2);

    assertRejected(RejectionReason.BULKHEAD_FULL, () -> outcomeOf(busy.get(4)));
    assertRejected(RejectionReason.BULKHEAD_FULL, () -> outcomeOf(busy.get(3)));
    running.complete("done");

    outcomeOf(busy.get(2));
    assertThat(order).containsExactly("busy1", "quiet1", "busy2", "quiet2", "busy3");
  }

  @Test
  void permitsOfThoseWhoWaitForTheQuotaKeepNoOtherTenantOut() throws Exception {
    start("bulkhead.max-concurrent=3", "rate-limit.requests=1/s", "timeout.total=1m");
    outcomeOf(call("first", 1).get(0));
    await().until(() -> domain.permits().available() == 3);
    call("busy", 5);
    call("quiet", 1);

    for (int served = 1; served <= 6; served++) {
      int waiting = 7 - served;
      await()
          .pollInterval(Duration.ofMillis(2))
          .until(
              () ->
                  order.size() == 7 - waiting
                      && domain.quota().status().queued() == Math.min(3, waiting)
                      && domain.permits().queued() == Math.max(0, waiting - 3));
      time.advance(Duration.ofMillis(served == 1 ? 1_130 : 1_030));
    }

    await().until(() -> domain.permits().available() == 3);
    assertThat(order)
        .containsExactly("first1", "busy1", "quiet1", "busy2", "busy3", "busy4", "busy5");
  }
}
