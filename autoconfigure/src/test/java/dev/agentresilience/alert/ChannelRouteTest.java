package dev.agentresilience.alert;

import static org.assertj.core.api.Assertions.assertThat;

import dev.agentresilience.AlertCause;
import java.util.EnumSet;
import org.junit.jupiter.api.Test;

class ChannelRouteTest {
  private final ChannelRoute mail =
      new ChannelRoute("mail", alert -> {}, 3, EnumSet.allOf(AlertCause.class));

  @Test
  void aChannelThatWaitsForThreeFailuresHearsOfSpentMoneyAtOnce() {
    assertThat(mail.wants(new AlertSubject(AlertCause.SPEND_HIGH, "500/day"), 1)).isTrue();
    assertThat(mail.wants(new AlertSubject(AlertCause.TASK_FAILING, "ticket"), 1)).isFalse();
  }
}
