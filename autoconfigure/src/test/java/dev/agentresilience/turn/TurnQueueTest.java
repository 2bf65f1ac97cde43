package dev.agentresilience.turn;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import org.junit.jupiter.api.Test;

class TurnQueueTest {
  private final TurnQueue<String> queue = new TurnQueue<>();

  private void add(String tenant, boolean inTask, int waiters) {
    for (int i = 1; i <= waiters; i++) {
      queue.add(Party.of(tenant, inTask), tenant + i);
    }
  }

  private List<String> serve(int waiters) {
    List<String> served = new ArrayList<>();
    while (served.size() < waiters) {
      served.add(queue.first());
      queue.serve(queue.first());
    }
    return served;
  }

  @Test
  void tenantsTakeTurnsAndANewcomerGoesBeforeTheOneJustServed() {
    add("a", false, 4);
    add("b", false, 2);
    assertThat(serve(3)).containsExactly("a1", "b1", "a2");
    add("c", false, 1);
    assertThat(serve(4)).containsExactly("b2", "c1", "a3", "a4");
  }

  @Test
  void tasksGetEveryTenthTurn() {
    add("task", true, 5);
    add("chat", false, 30);
    List<String> served = serve(30);
    assertThat(List.of("task1", "task2", "task3").stream().map(served::indexOf))
        .containsExactly(9, 19, 29);
  }

  @Test
  void onlyAPartyAboveItsShareYieldsAPlace() {
    add("a", false, 3);
    add("b", false, 2);
    assertThat(queue.yieldingTo(Party.of("a", false))).isNull();
    assertThat(queue.yieldingTo(Party.of("b", false))).isNull();
    assertThat(queue.yieldingTo(Party.of("c", false))).isEqualTo("a3");
    assertThat(queue.yieldingTo(Party.of("c", true))).isEqualTo("a3");
    add("task", true, 2);
    assertThat(queue.yieldingTo(Party.of("a", false))).isEqualTo("task2");
    assertThat(queue.yieldingTo(Party.of("task", true))).isNull();
  }

  @Test
  void theOrderThatItForetellsIsTheOrderOfService() {
    Random random = new Random(7);
    for (int step = 0; step < 5_000; step++) {
      queue.add(Party.of("t" + random.nextInt(6), random.nextInt(4) == 0), "w" + step);
      if (random.nextInt(5) == 0) {
        queue.remove("w" + (step - random.nextInt(20)));
      }
      if (random.nextInt(20) == 0) {
        List<String> foretold = queue.first(random.nextInt(35));
        assertThat(serve(foretold.size())).isEqualTo(foretold);
      }
    }
    serve(queue.size());
    assertThat(queue.lines()).isEmpty();
  }
}
