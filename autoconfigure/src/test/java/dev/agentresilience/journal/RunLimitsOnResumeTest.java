package dev.agentresilience.journal;

import static org.assertj.core.api.Assertions.assertThat;

import dev.agentresilience.TaskRun;
import dev.agentresilience.TaskState;
import dev.agentresilience.TransientToolException;
import org.junit.jupiter.api.Test;

/** The limits of a run count what is done, and never what is replayed. */
class RunLimitsOnResumeTest {

  @Test
  void replaysAreFreeAndTokensCountOnceUntilADeadLetterIsReplayed() throws Exception {
    try (Desk desk = new Desk(app -> app.settings("run.max-calls=2", "run.max-tokens=600"))) {
      desk.task(() -> desk.chat.ask("lookup lookup stock stock"), TaskState.DONE);
      assertThat(desk.shop.ran()).hasSize(4);
      assertThat(desk.chat.requests).hasSize(5);

      desk.nextCase();
      TaskRun dead =
          desk.task(
              () -> {
                for (int question = 0; question < 6; question++) {
                  desk.chat.ask("#q");
                }
                desk.shop.failOnce("stock", new TransientToolException("down"));
                desk.shop.stock("own");
              },
              TaskState.DEAD);
      assertThat(dead.lastError()).contains("run.max-tokens");
      assertThat(desk.history().inputTokens()).isEqualTo(600);

      Desk.Tickets.BODIES.put(desk.id, () -> desk.chat.ask("lookup"));
      desk.tasks.replay(desk.id);
      assertThat(desk.until(TaskState.DONE).attempts()).isOne();
    }
  }
}
