package dev.agentresilience.journal;

import static java.util.concurrent.CompletableFuture.failedFuture;
import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;
import static org.springframework.util.StringUtils.countOccurrencesOf;

import dev.agentresilience.AgentRun;
import dev.agentresilience.ApprovalRequiredException;
import dev.agentresilience.CallRejectedException;
import dev.agentresilience.RejectionReason;
import dev.agentresilience.store.RecordStore;
import dev.agentresilience.store.RecordStore.Query;
import dev.agentresilience.store.RecordStore.RecordKey;
import dev.agentresilience.store.StoreUnavailableException;
import dev.agentresilience.store.setup.Stores;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.UUID;
import java.util.concurrent.Callable;
import java.util.concurrent.atomic.AtomicInteger;
import org.aopalliance.intercept.MethodInterceptor;
import org.junit.jupiter.api.Test;
import org.springframework.aop.framework.ProxyFactory;
import org.springframework.beans.factory.config.BeanPostProcessor;
import org.springframework.test.util.ReflectionTestUtils;

/** Random programs, whose journal is cut off at random writes, end as if nothing had happened. */
class CrashPropertyTest {

  private static final List<String> CALLS =
      List.of(
          "lookup", "stock", "refund", "ship", "reveal", "lookup+refund", "ask:refund", "ask:ship");

  /** Negative once the process is gone. */
  private final AtomicInteger operationsLeft = new AtomicInteger(Integer.MAX_VALUE);

  private volatile boolean lastArrives;

  private RecordStore crashing(RecordStore store) {
    ProxyFactory proxy = new ProxyFactory(store);
    proxy.setInterfaces(RecordStore.class);
    proxy.addAdvice(
        (MethodInterceptor)
            call -> {
              Object first = call.getArguments().length == 0 ? null : call.getArguments()[0];
              String kind =
                  first instanceof RecordKey key
                      ? key.kind()
                      : first instanceof Query query ? query.kind() : "";
              int left =
                  kind.equals("step") || kind.equals("run") ? operationsLeft.getAndDecrement() : 1;
              Object reply = left > 0 || (left == 0 && lastArrives) ? call.proceed() : null;
              return left > 0
                  ? reply
                  : failedFuture(new StoreUnavailableException("gone", null, true));
            });
    return (RecordStore) proxy.getProxy();
  }

  @Test
  void noEffectHappensTwiceAndACrashCostsAtMostOneRequest() throws Exception {
    BeanPostProcessor wrapping =
        new BeanPostProcessor() {
          @Override
          public Object postProcessAfterInitialization(Object bean, String name) {
            if (bean instanceof Stores stores) {
              ReflectionTestUtils.setField(bean, "records", crashing(stores.records()));
            }
            return bean;
          }
        };
    int crashes = 0;
    try (Desk desk = new Desk(app -> app.bean(BeanPostProcessor.class, wrapping))) {
      for (int seed = 0; seed < Integer.getInteger("seeds", 100); seed++) {
        desk.nextCase();
        crashes += check(desk, seed);
      }
    }
    assertThat(crashes).isGreaterThan(200);
  }

  private int check(Desk desk, int seed) throws Exception {
    Random random = new Random(seed);
    List<String> questions = new ArrayList<>();
    for (int count = 1 + random.nextInt(3); count > 0; count--) {
      questions.add(
          random
              .ints(1 + random.nextInt(3), 0, CALLS.size())
              .mapToObj(CALLS::get)
              .collect(joining(" ")));
    }
    Callable<List<Object>> program =
        () -> {
          List<Object> results = new ArrayList<>();
          for (String question : questions) {
            UUID id = AgentRun.current().step("id", UUID.class, UUID::randomUUID);
            results.add(desk.chat.ask(question + " #" + id));
          }
          return results;
        };
    String all = String.join(" ", questions);
    String label = "seed " + seed + ": " + questions;

    int crashes = 0;
    desk.decisions = 0;
    List<Object> result = null;
    while (result == null) {
      boolean mayCrash = crashes < 6;
      operationsLeft.set(mayCrash ? random.nextInt(12) : Integer.MAX_VALUE);
      lastArrives = random.nextBoolean();
      try {
        result = desk.attempt(program);
      } catch (ApprovalRequiredException asked) {
        desk.approveAll();
      } catch (CallRejectedException stopped) {
        assertThat(stopped.reason()).as(label).isEqualTo(RejectionReason.STORE_UNAVAILABLE);
        crashes++;
      }
    }

    int turns = all.split(" ", -1).length + questions.size() + 2 * countOccurrencesOf(all, "ask:");
    assertThat(desk.chat.requests.size()).as(label).isBetween(turns, turns + crashes);
    assertThat(desk.shop.count("refund")).as(label).isEqualTo(countOccurrencesOf(all, "refund"));
    assertThat(desk.shop.count("ship")).as(label).isEqualTo(countOccurrencesOf(all, "ship"));
    assertThat((long) desk.decisions)
        .as(label)
        .isEqualTo(desk.shop.count("ship") + desk.shop.count("reveal"));

    operationsLeft.set(Integer.MAX_VALUE);
    int done = desk.chat.requests.size() + desk.shop.ran().size();
    assertThat(desk.attempt(program)).as(label).isEqualTo(result);
    assertThat(desk.chat.requests.size() + desk.shop.ran().size()).as(label).isEqualTo(done);
    assertThat(desk.history().inputTokens()).as(label).isEqualTo(100L * turns);
    return crashes;
  }
}
