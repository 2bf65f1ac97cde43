package dev.agentresilience.fleet.ticket;

import static org.assertj.core.api.Assertions.assertThat;

import dev.agentresilience.fleet.SoakStores;
import java.io.IOException;
import java.util.List;
import java.util.Set;
import org.junit.jupiter.api.Test;

class TicketSoakTest {

  @Test
  void conversationsGoOnAfterAKillWithNothingRepeated() throws IOException {
    List<TicketSoak.Result> results;
    try (TicketSoak soak = new TicketSoak(SoakStores.USUAL, 2, 1)) {
      results = soak.run(12, 1);
    }
    assertThat(results)
        .hasSize(2)
        .allSatisfy(
            result -> {
              assertThat(result.breaches()).isEmpty();
              assertThat(result.done()).isEqualTo(12);
            });
    assertThat(results.stream().mapToInt(TicketSoak.Result::takenOver).sum()).isPositive();
  }

  @Test
  void theFarSideSeesAConversationThatStartsAgain() {
    Ticket ticket = new Ticket("t");
    ticket.answer(1, List.of(), List.of());
    ticket.apply("reserve", "wording-0");
    ticket.answer(2, List.of(), List.of());
    ticket.apply("reserve", "wording-1");

    assertThat(ticket.breaches(Set.of()))
        .containsExactly(
            "t: the recorded answer of turn 0 was requested again",
            "t: two answers of turn 0 were acted on",
            "t: reserve was applied 2 times",
            "t: refund was applied 0 times",
            "t: 0 approvals were asked for",
            "t: a request was repeated whose process was not killed",
            "t: its last answer never came back");
  }
}
