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
    assertThat(mail.wants(AlertCause.SPEND_HIGH, 1)).isTrue();
    assertThat(mail.wants(AlertCause.TASK_FAILING, 1)).isFalse();
  }
}
