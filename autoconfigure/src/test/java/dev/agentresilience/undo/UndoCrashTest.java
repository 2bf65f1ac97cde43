package dev.agentresilience.undo;

import static dev.agentresilience.undo.Orders.eventsOf;
import static java.util.concurrent.CompletableFuture.failedFuture;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.catchThrowable;

import dev.agentresilience.AgentRun;
import dev.agentresilience.CallRejectedException;
import dev.agentresilience.OutcomeUnknownException;
import dev.agentresilience.UnknownOutcome;
import dev.agentresilience.store.RecordStore;
import dev.agentresilience.store.RecordStore.RecordKey;
import dev.agentresilience.store.StoreUnavailableException;
import dev.agentresilience.store.setup.Stores;
import dev.agentresilience.testing.App;
import dev.agentresilience.undo.Orders.Fulfilment;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.UUID;
import org.aopalliance.intercept.MethodInterceptor;
import org.aopalliance.intercept.MethodInvocation;
import org.junit.jupiter.api.Test;
import org.springframework.aop.framework.ProxyFactory;
import org.springframework.beans.factory.config.BeanPostProcessor;
import org.springframework.test.util.ReflectionTestUtils;

/** One application loses the store for good at each point of an undo, and another goes on. */
class UndoCrashTest {

  private final Set<RecordKey> touched = new HashSet<>();
  private final Set<RecordKey> lost = new HashSet<>();
  private int requestsLeft = Integer.MAX_VALUE;

  /** No later write of a process that has crashed may arrive, though it serves the next case. */
  private synchronized Object requestOfDying(MethodInvocation call) throws Throwable {
    if (call.getArguments().length == 0 || !(call.getArguments()[0] instanceof RecordKey key)) {
      return call.proceed();
    }
    if (!lost.contains(key)) {
      touched.add(key);
    }
    return lost.contains(key) || requestsLeft-- <= 0
        ? failedFuture(new StoreUnavailableException("gone", null, true))
        : call.proceed();
  }

  private synchronized void crashAfter(int requests) {
    requestsLeft = requests;
  }

  private synchronized boolean endCase() {
    boolean hasCrashed = requestsLeft < 0;
    lost.addAll(touched);
    requestsLeft = Integer.MAX_VALUE;
    return hasCrashed;
  }

  private static App application() {
    return App.of(Orders.class)
        .domain("shop", "retry.max-attempts=1", "idempotency.lease=1s")
        .settings("shutdown.grace=0");
  }

  private App dyingBeside(App survivor) {
    ProxyFactory store = new ProxyFactory(survivor.get(Stores.class).records());
    store.setInterfaces(RecordStore.class);
    store.addAdvice((MethodInterceptor) this::requestOfDying);
    BeanPostProcessor sharing =
        new BeanPostProcessor() {
          @Override
          public Object postProcessAfterInitialization(Object bean, String name) {
            if (bean instanceof Stores stores) {
              ReflectionTestUtils.setField(stores, "records", store.getProxy());
            }
            return bean;
          }
        };
    return application().bean(BeanPostProcessor.class, sharing).start();
  }

  @Test
  void eachUndoHappensOnceAndNothingUndoneIsReplayed() {
    try (App survivor = application().start();
        App dying = dyingBeside(survivor)) {
      List<String> toUndo = crashAtEachPoint(dying);
      List<String> toRedo = crashAtEachPoint(dying);
      assertThat(toUndo).hasSizeGreaterThan(20);

      int decisions = 0;
      for (String order : toUndo) {
        decisions += untilSettled(survivor, order, () -> AgentRun.current().undo());
        assertThat(eventsOf(order))
            .as(order)
            .containsExactly("reserve", "charge", "refund", "release");
      }
      assertThat(decisions).isPositive();

      toRedo.addAll(toUndo);
      for (String order : toRedo) {
        untilSettled(survivor, order, () -> Fulfilment.fulfil(survivor.get(Orders.class), order));
        assertThat(count(order, "charge") - count(order, "refund")).as(order).isOne();
        assertThat(count(order, "reserve") - count(order, "release")).as(order).isOne();
      }
    }
  }

  private List<String> crashAtEachPoint(App dying) {
    List<String> orders = new ArrayList<>();
    do {
      String order = orders.size() + "-" + UUID.randomUUID();
      try (AgentRun run = dying.resilience().openDurableRun(order)) {
        dying.get(Orders.class).reserve(order);
        dying.get(Orders.class).charge(order, 900);
        crashAfter(orders.size());
        assertThat(catchThrowable(run::undo))
            .satisfiesAnyOf(
                thrown -> assertThat(thrown).isNull(),
                thrown -> assertThat(thrown).isInstanceOf(CallRejectedException.class));
      }
      orders.add(order);
    } while (endCase());
    return orders;
  }

  /** Plays the operator, who looks at what has really happened. Gives the number of decisions. */
  private static int untilSettled(App app, String order, Runnable work) {
    for (int decisions = 0; ; decisions++) {
      try (AgentRun ignored = app.resilience().openDurableRun(order)) {
        work.run();
        return decisions;
      } catch (OutcomeUnknownException stopped) {
        UnknownOutcome unknown =
            app.outcomes().unknown().stream()
                .filter(each -> each.id().equals(stopped.outcomeId()))
                .findFirst()
                .orElseThrow();
        if (eventsOf(order).contains(unknown.tool().equals("release") ? "release" : "refund")) {
          app.outcomes().markApplied(unknown.id(), null, "ada");
        } else {
          app.outcomes().markNotApplied(unknown.id(), "ada");
        }
      }
    }
  }

  private static long count(String order, String event) {
    return eventsOf(order).stream().filter(event::equals).count();
  }
}
