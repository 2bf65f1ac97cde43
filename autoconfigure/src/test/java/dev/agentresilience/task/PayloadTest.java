package dev.agentresilience.task;

import static dev.agentresilience.TaskState.DONE;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.agentresilience.AgentTask;
import dev.agentresilience.AgentTasks;
import dev.agentresilience.IdempotencyConflictException;
import dev.agentresilience.testing.App;
import dev.agentresilience.value.Ordinary;
import dev.agentresilience.value.Ordinary.Card;
import dev.agentresilience.value.Ordinary.Checkout;
import dev.agentresilience.value.Ordinary.Parcel;
import dev.agentresilience.value.Ordinary.Payment;
import dev.agentresilience.value.Ordinary.Refund;
import java.io.InputStream;
import java.math.BigDecimal;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.MethodSource;

class PayloadTest {
  private static final BigDecimal AMOUNT = new BigDecimal("1234567890123456.78");

  @RegisterExtension final Site site = new Site();

  static class Desk {
    final List<Object> got = new CopyOnWriteArrayList<>();

    @AgentTask
    void map(Map<String, Object> payload) {
      got.add(payload);
    }

    @AgentTask
    void checkout(Checkout payload) {
      got.add(payload);
    }

    @AgentTask
    void pay(Payment payload) {
      got.add(payload);
    }

    @AgentTask
    void parcel(Parcel<Payment> payload) {
      got.add(payload);
    }
  }

  static Stream<Arguments> ordinary() {
    return Stream.of(
        Arguments.of("map", Map.of("id", 42L, "amount", AMOUNT)),
        Arguments.of("checkout", new Checkout("c-1", new Refund(AMOUNT))),
        Arguments.of("pay", new Refund(AMOUNT)),
        Arguments.of("parcel", Ordinary.parcel("p-1", new Card(AMOUNT))));
  }

  @ParameterizedTest(name = "{0}")
  @MethodSource("ordinary")
  void aPayloadArrivesAsItWasAlsoFromAProcessThatLacksTheTask(String task, Object payload) {
    site.tasks().submit(task, "from-afar", payload);
    App app = site.app(Desk.class).start();
    app.get(AgentTasks.class).submit(task, "from-here", payload);
    site.await("from-afar", DONE, 1);
    site.await("from-here", DONE, 1);
    app.get(AgentTasks.class).submit(task, "from-afar", payload);
    site.tasks().submit(task, "from-here", payload);

    assertThat(app.get(Desk.class).got).containsExactly(payload, payload);
  }

  @Test
  void aPayloadIsShownAsPlainJson() {
    AgentTasks tasks = idle();
    tasks.submit("map", "m-1", Map.of("id", 42L));
    tasks.submit("checkout", "c-1", new Checkout("c-1", new Refund(new BigDecimal("1.10"))));

    assertThat(site.find("m-1").payload()).isEqualTo("{\"id\":42}");
    assertThat(site.find("c-1").payload())
        .isEqualTo("{\"id\":\"c-1\",\"payment\":{\"amount\":1.10}}");
  }

  @Test
  void onlyAnEqualPayloadIsARepeat() {
    AgentTasks tasks = idle();
    tasks.submit("pay", "p-1", new Refund(AMOUNT));
    tasks.submit("map", "m-1", Map.of("amount", AMOUNT));
    tasks.submit("map", "m-2", Map.of("to", new LinkedHashSet<>(List.of("a", "b"))));

    tasks.submit("map", "m-2", Map.of("to", new LinkedHashSet<>(List.of("b", "a"))));
    for (AgentTasks submitter : List.of(tasks, site.tasks())) {
      assertThatThrownBy(() -> submitter.submit("pay", "p-1", new Card(AMOUNT)))
          .isInstanceOf(IdempotencyConflictException.class);
      assertThatThrownBy(
              () -> submitter.submit("map", "m-1", Map.of("amount", AMOUNT.add(AMOUNT.ulp()))))
          .isInstanceOf(IdempotencyConflictException.class);
    }
  }

  @Test
  void aPayloadThatWouldArriveChangedOrNotAtAllIsRefused() {
    AgentTasks tasks = idle();

    assertThatIllegalArgumentException()
        .isThrownBy(() -> tasks.submit("map", "1", Map.of("secret", new Card(AMOUNT))))
        .withMessageContaining("Card")
        .withMessageNotContaining("secret");
    assertThatIllegalArgumentException()
        .isThrownBy(() -> tasks.submit("checkout", "1", Map.of("id", List.of("secret"))))
        .withMessageContaining("at id")
        .withMessageNotContaining("secret");
    assertThatIllegalArgumentException()
        .isThrownBy(() -> tasks.submit("checkout", "1", new Card(AMOUNT)))
        .withMessageContaining("no field in common");
    assertThat(tasks.find("1")).isEmpty();
  }

  static class Uploads {
    record Upload(InputStream content) {}

    @AgentTask
    void upload(Upload upload) {}
  }

  @Test
  void aParameterThatNoPayloadCouldReachFailsStartUp() {
    assertThatThrownBy(() -> site.app(Uploads.class).start())
        .hasMessageContainingAll("Uploads.upload", "InputStream", "Upload.content");
  }

  private AgentTasks idle() {
    return site.app(Desk.class).settings("scheduler.enabled=false").start().get(AgentTasks.class);
  }
}
