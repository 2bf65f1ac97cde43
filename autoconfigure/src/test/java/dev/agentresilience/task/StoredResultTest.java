package dev.agentresilience.task;

import static dev.agentresilience.TaskState.DEAD;
import static dev.agentresilience.TaskState.DONE;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;
import static org.assertj.core.api.Assertions.assertThatIllegalStateException;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.anthropic.models.messages.Message;
import com.sun.management.ThreadMXBean;
import dev.agentresilience.AgentTasks;
import dev.agentresilience.AgentTool;
import dev.agentresilience.Effect;
import dev.agentresilience.ResultUnavailableException;
import dev.agentresilience.testing.App;
import dev.agentresilience.value.Ordinary;
import dev.agentresilience.value.Ordinary.Parcel;
import dev.agentresilience.value.Ordinary.Payment;
import dev.agentresilience.value.Ordinary.Refund;
import java.lang.management.ManagementFactory;
import java.math.BigDecimal;
import java.util.AbstractList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.BiFunction;
import java.util.function.Supplier;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.junit.jupiter.api.Named;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;
import org.springframework.data.domain.Page;
import org.springframework.data.domain.PageImpl;
import org.springframework.data.domain.PageRequest;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.JsonNodeFactory;

class StoredResultTest {
  @RegisterExtension final Site site = new Site();

  static class Shop {
    private final AtomicInteger runs = new AtomicInteger();
    private volatile Object next;

    void answer(Object result) {
      next = result;
    }

    int runs() {
      return runs.get();
    }

    @SuppressWarnings({"unchecked", "TypeParameterUnusedInFormals"})
    private <T> T run() {
      runs.incrementAndGet();
      return (T) next;
    }

    @AgentTool(effect = Effect.ONCE, key = "#p0")
    Map<String, Object> map(String id) {
      return run();
    }

    @AgentTool(effect = Effect.ONCE, key = "#p0")
    JsonNode node(String id) {
      return run();
    }

    @AgentTool(effect = Effect.ONCE, key = "#p0")
    Payment payment(String id) {
      return run();
    }

    @AgentTool(effect = Effect.ONCE, key = "#p0")
    Parcel<String> parcel(String id) {
      return run();
    }

    @AgentTool(effect = Effect.ONCE, key = "#p0")
    Page<Payment> page(String id) {
      return run();
    }

    @AgentTool(effect = Effect.ONCE, key = "#p0")
    Message message(String id) {
      return run();
    }

    @AgentTool(effect = Effect.ONCE, key = "#p0")
    List<String> lines(String id) {
      return run();
    }
  }

  record Case(BiFunction<Shop, String, Object> tool, Supplier<Object> result) {}

  static Stream<Named<Case>> ordinary() {
    Refund refund = new Refund(new BigDecimal("1.10"));
    return Stream.of(
        Named.of("map", new Case(Shop::map, () -> Map.of("id", 42L))),
        Named.of(
            "node",
            new Case(Shop::node, () -> JsonNodeFactory.instance.objectNode().put("id", 42L))),
        Named.of("sealed", new Case(Shop::payment, () -> refund)),
        Named.of("builder", new Case(Shop::parcel, () -> Ordinary.parcel("p-1", "socks"))),
        Named.of(
            "page",
            new Case(Shop::page, () -> new PageImpl<>(List.of(refund), PageRequest.of(1, 1), 9))),
        Named.of("message", new Case(Shop::message, () -> Ordinary.message(12))));
  }

  @ParameterizedTest
  @MethodSource("ordinary")
  void anOrdinaryResultIsReplayed(Case each) {
    Shop shop = site.app(Shop.class).start().get(Shop.class);
    shop.answer(each.result().get());
    assertThat(each.tool().apply(shop, "o-1")).isEqualTo(each.result().get());

    assertThat(each.tool().apply(shop, "o-1")).isEqualTo(each.result().get());
    assertThat(shop.runs()).isEqualTo(1);
  }

  static class Before {
    record Receipt(String id, long cents, String clerk) {}

    @AgentTool(effect = Effect.ONCE, key = "#p0")
    Before.Receipt charge(String id) {
      return new Before.Receipt(id, 5, "ada");
    }
  }

  static class After {
    record Receipt(String id, long cents, String note, boolean disputed) {}

    @AgentTool(effect = Effect.ONCE, key = "#p0")
    After.Receipt charge(String id) {
      throw new AssertionError("Charged twice");
    }
  }

  @Test
  void aDeployThatAddsAndRemovesFieldsBreaksNoReplay() {
    site.app(Before.class).start().get(Before.class).charge("o-1");

    assertThat(site.app(After.class).start().get(After.class).charge("o-1"))
        .isEqualTo(new After.Receipt("o-1", 5, null, false));
  }

  @Test
  void anOperatorSuppliesALostResultAndTheRunGoesOn() {
    App app = site.app(Shop.class, Jobs.class).start();
    Shop shop = app.get(Shop.class);
    shop.answer(Map.of("payment", new Refund(BigDecimal.ONE)));
    shop.map("o-1");
    List<Object> seen = new CopyOnWriteArrayList<>();
    app.get(Jobs.class).body(() -> seen.add(shop.map("o-1")));
    app.get(AgentTasks.class).submit("nightly", "n-1", null);

    Matcher id =
        Pattern.compile("outcome ([\\w-]{43})").matcher(site.await("n-1", DEAD, 1).lastError());
    assertThat(id.find()).isTrue();
    assertThatIllegalStateException()
        .isThrownBy(() -> app.outcomes().markNotApplied(id.group(1), "ada"));
    assertThatIllegalArgumentException()
        .isThrownBy(() -> app.outcomes().markApplied(id.group(1), "no map", "ada"));
    app.outcomes().markApplied(id.group(1), Map.of("payment", 7L), "ada");
    assertThatIllegalStateException()
        .as("a result that can be read is never replaced")
        .isThrownBy(() -> app.outcomes().markApplied(id.group(1), Map.of(), "bob"));
    app.get(AgentTasks.class).replay("n-1");

    site.await("n-1", DONE, 1);
    assertThat(seen).containsExactly(Map.of("payment", 7L));
    assertThat(shop.runs()).isEqualTo(1);
  }

  /** A million lines that take no memory, and count how many of them are read. */
  static final class Lines extends AbstractList<String> {
    final AtomicInteger read = new AtomicInteger();

    @Override
    public String get(int index) {
      read.incrementAndGet();
      return "a line";
    }

    @Override
    public int size() {
      return 1_000_000;
    }
  }

  @Test
  void encodingStopsAtTheLimit() {
    App app =
        site.app(Shop.class, Jobs.class)
            .settings("defaults.idempotency.max-result-size=1KB")
            .start();
    Shop shop = app.get(Shop.class);
    Lines result = new Lines();
    shop.answer(result);
    shop.lines("o-1");
    Lines payload = new Lines();

    assertThatThrownBy(() -> shop.lines("o-1")).isInstanceOf(ResultUnavailableException.class);
    assertThat(result.read).hasValueLessThan(5_000);
    assertThatThrownBy(() -> app.get(AgentTasks.class).submit("nightly", "n-1", payload))
        .hasMessageContaining("256 KiB");
    assertThat(payload.read).hasValueLessThan(50_000);
  }

  @Test
  void aHugeTextIsNotCopied() {
    Shop shop = site.app(Shop.class).start().get(Shop.class);
    shop.answer(List.of("warm"));
    shop.lines("o-1");
    shop.answer(List.of("x".repeat(10_000_000)));
    ThreadMXBean threads = (ThreadMXBean) ManagementFactory.getThreadMXBean();
    long before = threads.getCurrentThreadAllocatedBytes();

    shop.lines("o-2");

    assertThat(threads.getCurrentThreadAllocatedBytes() - before).isLessThan(10_000_000);
  }

  interface Shape {}

  record Drawing(List<Shape> shapes) {}

  static class Unstorable {
    @AgentTool(effect = Effect.ONCE, key = "#p0")
    Drawing draw(String id) {
      return new Drawing(List.of());
    }

    @AgentTool(effect = Effect.NONE)
    Drawing read() {
      return new Drawing(List.of());
    }
  }

  @Test
  void aResultTypeThatCannotComeBackFailsStartUp() {
    assertThatThrownBy(() -> site.app(Unstorable.class).start())
        .hasMessageContainingAll("draw", "Shape", "Drawing.shapes", "sealed")
        .hasMessageNotContaining("read(");
  }
}
