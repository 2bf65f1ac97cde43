package dev.agentresilience.task;

import static org.assertj.core.api.Assertions.assertThat;

import dev.agentresilience.AgentTask;
import dev.agentresilience.TaskState;
import dev.agentresilience.store.backend.MemoryRecordStore;
import java.time.Duration;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

class DuePollTest {
  @RegisterExtension final Site site = new Site();

  static class Jobs {
    @AgentTask
    public void nightly() {}
  }

  private static void commit(TaskRecords records, String id, Duration dueIn) {
    records.create(TaskRecord.of("nightly", id, null, null), dueIn).join();
  }

  @Test
  void aPollPassesOverWhatEarlierOnesHaveFoundEmptyAndMissesNoRunAfterThat() {
    TaskRecords records = new TaskRecords(new MemoryRecordStore(site.time));
    DuePoll poll = new DuePoll(records.due(), site.time);
    poll.follow(records.now().join(), List.of());
    assertThat(poll.anyIsDue().join()).isFalse();

    commit(records, "behind", DuePoll.OVERLAP.plusMillis(1).negated());
    assertThat(poll.anyIsDue().join()).isFalse();

    commit(records, "slow", DuePoll.OVERLAP.negated());
    for (int hour = 0; hour < 3; hour++) {
      site.time.advance(Duration.ofHours(1));
      assertThat(poll.anyIsDue().join()).isTrue();
    }
  }

  @Test
  void aRunThatIsCommittedBehindThePollsStartsWithinElevenOfThem() {
    site.app(Jobs.class).start();
    site.pass(7);
    commit(new TaskRecords(site.store), "late", Duration.ofMinutes(-1));

    for (int poll = 0; poll < 11; poll++) {
      site.pass(Duration.ofMillis(500));
    }
    site.await("late", TaskState.DONE, 1);
  }
}
