package dev.agentresilience.alert;

import static org.assertj.core.api.Assertions.assertThat;
import static org.mockito.Mockito.mock;

import dev.agentresilience.AlertCause;
import dev.agentresilience.store.RecordStore;
import dev.agentresilience.store.backend.MemoryRecordStore;
import dev.agentresilience.testing.ManualTime;
import java.time.Duration;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.mockito.invocation.InvocationOnMock;

class AlertStoreTest {
  private static final AlertSubject subject = new AlertSubject(AlertCause.TASK_FAILING, "nightly");

  private final ManualTime time = new ManualTime();
  private final ManualTime storeTime = new ManualTime();
  private Duration wayBack = Duration.ZERO;

  /** The store reads its clock at once, and its answer then takes {@link #wayBack}. */
  private final RecordStore store = mock(RecordStore.class, this::answerLate);

  private final RecordStore real = new MemoryRecordStore(storeTime);
  private final AlertStore alerts = new AlertStore(store, time);

  private Object answerLate(InvocationOnMock call) throws Throwable {
    Object reply = call.getMethod().invoke(real, call.getArguments());
    time.advance(wayBack);
    storeTime.advance(wayBack);
    return reply;
  }

  private void write() {
    assertThat(
            alerts.update(
                subject, (record, now) -> record.failed("one", 1, "boom", now, List.of())))
        .isTrue();
  }

  @Test
  void aSlowAnswerDoesNotSetTheClockBack() {
    write();
    wayBack = Duration.ofSeconds(3);
    write();

    assertThat(alerts.now()).isEqualTo(storeTime.now().toEpochMilli());
  }

  @Test
  void aQuickAnswerCorrectsASlowFirstOne() {
    wayBack = Duration.ofSeconds(3);
    write();
    wayBack = Duration.ZERO;
    write();

    assertThat(alerts.now()).isEqualTo(storeTime.now().toEpochMilli());
  }

  @Test
  void aStepOfTheStoresClockIsFollowed() {
    write();
    storeTime.advance(Duration.ofHours(1));
    write();
    assertThat(alerts.now()).isEqualTo(storeTime.now().toEpochMilli());

    time.advance(Duration.ofHours(2));
    write();
    assertThat(alerts.now()).isEqualTo(storeTime.now().toEpochMilli());
  }
}
