package dev.agentresilience.call;

import static dev.agentresilience.testing.CallStyle.inBackground;
import static dev.agentresilience.testing.CallStyle.outcomeOf;
import static dev.agentresilience.testing.Payments.RECEIPT;
import static dev.agentresilience.testing.Rejected.assertRejected;
import static java.util.concurrent.CompletableFuture.completedFuture;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.catchThrowable;
import static org.assertj.core.api.Assertions.catchThrowableOfType;

import dev.agentresilience.AgentTool;
import dev.agentresilience.ApprovalRequiredException;
import dev.agentresilience.Approvals;
import dev.agentresilience.CallRejectedException;
import dev.agentresilience.Effect;
import dev.agentresilience.OutcomeUnknownException;
import dev.agentresilience.Reconciliation;
import dev.agentresilience.RejectionReason;
import dev.agentresilience.store.RecordStore;
import dev.agentresilience.store.backend.MemoryRecordStore;
import dev.agentresilience.store.setup.Stores;
import dev.agentresilience.testing.App;
import dev.agentresilience.testing.Apps;
import dev.agentresilience.testing.Gate;
import dev.agentresilience.testing.ManualTime;
import dev.agentresilience.testing.Payments;
import dev.agentresilience.testing.Payments.Receipt;
import dev.agentresilience.testing.Script;
import dev.agentresilience.testing.SwitchedStore;
import dev.agentresilience.testing.Tools;
import java.io.IOException;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.Queue;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Future;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicReference;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.beans.factory.config.BeanPostProcessor;
import org.springframework.test.util.ReflectionTestUtils;

/** A call that loses its record, or the store, between two of its steps. */
class DisplacedCallTest {
  @RegisterExtension final Apps apps = new Apps();

  /** What happens during each of the next sleeps. */
  private final Queue<Callable<?>> duringSleeps = new ArrayDeque<>();

  private final ManualTime time =
      new ManualTime() {
        @Override
        public CompletableFuture<Boolean> sleep(long nanos) {
          advance(Duration.ofNanos(nanos));
          Callable<?> event = duringSleeps.poll();
          try {
            if (event != null) {
              event.call();
            }
          } catch (Exception failure) {
            throw new AssertionError(failure);
          }
          return completedFuture(true);
        }
      };
  private SwitchedStore store;
  private App app;
  private App other;
  private Payments payments;
  private Payments twins;

  static class Refunds {
    private final AtomicInteger paid = new AtomicInteger();

    @AgentTool(
        domain = "service",
        effect = Effect.ONCE,
        key = "#order",
        approveWhen = "true",
        reconcile = "find")
    public CompletableFuture<Integer> refund(String order) {
      return completedFuture(paid.incrementAndGet());
    }

    CompletableFuture<Reconciliation<Integer>> find(String order) {
      return completedFuture(Reconciliation.notApplied());
    }
  }

  @BeforeEach
  void startTwoProcesses() {
    RecordStore shared = new MemoryRecordStore(time);
    store = new SwitchedStore(shared);
    app = start(store);
    other = start(shared);
    payments = app.get(Payments.class);
    twins = other.get(Payments.class);
    payments.lookUp(Reconciliation::notApplied);
    twins.lookUp(Reconciliation::notApplied);
  }

  private App start(RecordStore records) {
    BeanPostProcessor sharing =
        new BeanPostProcessor() {
          @Override
          public Object postProcessAfterInitialization(Object bean, String name) {
            if (bean instanceof Stores) {
              ReflectionTestUtils.setField(bean, "records", records);
            }
            return bean;
          }
        };
    return apps.of(Payments.class, Refunds.class, Tools.class)
        .time(time)
        .bean(BeanPostProcessor.class, sharing)
        .settings("scheduler.enabled=false")
        .settings("defaults.idempotency.settle=500ms", "defaults.idempotency.lease=3s")
        .domain("payments")
        .domain("service", "bulkhead.max-concurrent=1", "bulkhead.max-wait=2m")
        .start();
  }

  /** The process hears nothing of the store until its lease is over and the twin has acted. */
  private <T> T frozenUntil(Callable<T> twin) throws Exception {
    store.down(true);
    time.advance(Duration.ofSeconds(45));
    T result = twin.call();
    store.down(false);
    return result;
  }

  private Gate displaceInTheNextSleep(AtomicReference<Future<Receipt>> twin) {
    Gate body = twins.body(Gate.deaf());
    duringSleeps.add(
        () ->
            frozenUntil(
                () -> {
                  twin.set(inBackground(() -> twins.once("o-1", 1)));
                  body.awaitArrival();
                  return null;
                }));
    return body;
  }

  private void leaveUnknown() {
    payments.lookUp(Script.of(Reconciliation.unknown(), Reconciliation.notApplied()));
    assertThatThrownBy(() -> payments.once("o-1", 1)).isInstanceOf(OutcomeUnknownException.class);
  }

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void itWaitsForTheTwinsResult(boolean sentItself) throws Exception {
    Script own = payments.body(Script.outage());
    if (!sentItself) {
      leaveUnknown();
    }
    AtomicReference<Future<Receipt>> twin = new AtomicReference<>();
    Gate body = displaceInTheNextSleep(twin);
    duringSleeps.add(
        () -> {
          body.open(RECEIPT);
          return outcomeOf(twin.get());
        });

    assertThat(payments.once("o-1", 1)).isEqualTo(RECEIPT);
    assertThat(own.runs()).isEqualTo(1);
    assertThat(body.entered()).isEqualTo(1);
  }

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void itWaitsUntilItsOwnDeadline(boolean sentItself) {
    payments.body(Script.outage());
    if (!sentItself) {
      leaveUnknown();
    }
    Gate body = displaceInTheNextSleep(new AtomicReference<>());

    if (sentItself) {
      assertThatThrownBy(() -> payments.once("o-1", 1)).isInstanceOf(OutcomeUnknownException.class);
    } else {
      assertRejected(RejectionReason.IN_PROGRESS, () -> payments.once("o-1", 1));
    }
    assertThat(Duration.ofNanos(time.nanos())).isEqualTo(Duration.ofMinutes(2));
    body.open(RECEIPT);
  }

  private static String askedBy(Refunds refunds) {
    return catchThrowableOfType(
            ApprovalRequiredException.class, () -> outcomeOf(refunds.refund("o-1")))
        .approvalId();
  }

  @Test
  void itRunsWithTheApprovalThatItHasTakenIfTheTwinDidNothing() throws Exception {
    Refunds refunds = app.get(Refunds.class);
    app.get(Approvals.class).approve(askedBy(refunds), "ops");
    Gate ahead = Gate.deaf();
    inBackground(() -> app.get(Tools.class).blocking(ahead));
    ahead.awaitArrival();
    CompletableFuture<Integer> queued = refunds.refund("o-1");

    frozenUntil(() -> askedBy(other.get(Refunds.class)));
    ahead.open("done");

    assertThat(outcomeOf(queued)).isEqualTo(1);
  }

  @Test
  void aRetryThatIsRejectedAfterReconcilingLeavesTheFailureAndAFreeKey() throws Exception {
    IOException dropped = new IOException("dropped");
    Script body = payments.body(Script.of(dropped, RECEIPT));
    Script lookUp = payments.lookUp(Script.of(Reconciliation.notApplied()));
    duringSleeps.add(
        new Callable<>() {
          @Override
          public Object call() {
            boolean isBackoff = lookUp.runs() == 2;
            store.down(isBackoff);
            return isBackoff || duringSleeps.add(this);
          }
        });

    assertThat(catchThrowable(() -> payments.once("o-1", 1))).isSameAs(dropped);
    assertThat(dropped.getSuppressed())
        .extracting(rejection -> ((CallRejectedException) rejection).reason())
        .containsExactly(RejectionReason.STORE_UNAVAILABLE);
    assertThat(body.runs()).isEqualTo(1);

    store.down(false);
    assertThat(payments.once("o-1", 1)).isEqualTo(RECEIPT);
    assertThat(body.runs()).isEqualTo(2);
    assertThat(app.outcomes().unknown()).isEmpty();
  }
}
