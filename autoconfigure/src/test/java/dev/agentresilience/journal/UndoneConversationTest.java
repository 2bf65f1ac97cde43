package dev.agentresilience.journal;

import static org.assertj.core.api.Assertions.assertThat;

import dev.agentresilience.AgentRun;
import java.util.List;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class UndoneConversationTest {

  private static Desk desk;

  @BeforeAll
  static void start() {
    desk = new Desk(app -> app);
  }

  @AfterAll
  static void stop() {
    desk.close();
  }

  /** The tool "book" has an undo, and "refund" has none. */
  @ParameterizedTest
  @CsvSource({
    "lookup book, 3, 0",
    "lookup ask:book, 5, 0",
    "refund lookup book, 3, 1",
    "refund+book, 1, 1"
  })
  void isAskedAfreshFromItsLastEffectThatStands(String question, int requests, int refunds)
      throws Exception {
    desk.nextCase();
    List<String> first = desk.attempt(() -> desk.chat.ask(question));
    try (AgentRun run = desk.app.resilience().openDurableRun(desk.id)) {
      run.undo();
    }
    desk.chat.requests.clear();

    List<String> second = desk.attempt(() -> desk.chat.ask(question));

    assertThat(second).isNotEqualTo(first);
    assertThat(desk.chat.requests).hasSize(requests);
    assertThat(desk.shop.count("book")).isEqualTo(2);
    assertThat(desk.shop.count("unbook")).isOne();
    assertThat(desk.shop.count("refund")).isEqualTo(refunds);
    assertThat(desk.attempt(() -> desk.chat.ask(question))).isEqualTo(second);
  }
}
