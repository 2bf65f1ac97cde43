package dev.agentresilience.actuate;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.catchThrowable;
import static org.assertj.core.api.Assertions.tuple;

import dev.agentresilience.actuate.ActionHistory.Action;
import dev.agentresilience.store.Content;
import dev.agentresilience.store.Digests;
import dev.agentresilience.store.RecordKind;
import dev.agentresilience.store.RecordStore.Listing;
import dev.agentresilience.store.RecordStore.RecordKey;
import dev.agentresilience.store.RecordStore.Write;
import dev.agentresilience.store.Records;
import dev.agentresilience.store.StoreFailures;
import dev.agentresilience.store.StoreUnavailableException;
import dev.agentresilience.store.backend.MemoryRecordStore;
import dev.agentresilience.testing.ManualTime;
import dev.agentresilience.testing.SwitchedStore;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.function.IntSupplier;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import org.springframework.boot.test.system.CapturedOutput;
import org.springframework.boot.test.system.OutputCaptureExtension;
import org.springframework.core.io.ClassPathResource;
import org.springframework.test.util.ReflectionTestUtils;

class ActionHistoryTest {
  private static final Operator ADA = new Operator("ada", true);

  private final ManualTime time = new ManualTime();
  private final SwitchedStore store = new SwitchedStore(new MemoryRecordStore(time));
  private final ActionHistory history = new ActionHistory(store);

  @Test
  void actionsArePagedOldestFirstAndKeptForNinetyDays() {
    for (String run : List.of("a", "b", "c")) {
      history.carryOut(ADA, "dead-letters/discard", Subject.named(run), () -> 1);
      time.advance(Duration.ofDays(1));
    }
    Action first = history.page(null, new Paging(null, null, null, null, 1)).actions().get(0);
    assertThat(history.page(null, new Paging(null, first.id(), null, first.since(), 5)).actions())
        .extracting(Action::on)
        .containsExactly("b", "c");
    assertThat(history.page("a", Paging.FIRST).actions()).containsExactly(first);
    Action last = history.newestFirst(new Paging(null, null, null, null, 1)).actions().get(0);
    assertThat(history.newestFirst(new Paging(null, last.id(), null, last.since(), 5)).actions())
        .extracting(Action::on)
        .containsExactly("b", "a");

    time.advance(Duration.ofDays(88));
    assertThat(history.page(null, Paging.FIRST).actions())
        .extracting(Action::on)
        .containsExactly("c");
  }

  @Test
  void eachFormatOpensAndANewerOneIsListedWithoutItsContent() throws IOException {
    String first =
        new ClassPathResource("formats/action-v1.json").getContentAsString(StandardCharsets.UTF_8);
    Listing listing = new Listing("done", Digests.id("n-1"), Duration.ZERO);
    store.putIfAbsent(new RecordKey("action", "1"), new Write("r", first, listing, null));
    String second =
        new ClassPathResource("formats/action-v2.json").getContentAsString(StandardCharsets.UTF_8);
    store.putIfAbsent(new RecordKey("action", "2"), new Write("r", second, listing, null));
    store.putIfAbsent(
        new RecordKey("action", "3"),
        new Write("r", first.replace("\"v\":1", "\"v\":3"), listing, null));

    assertThat(history.page("n-1", Paging.FIRST).actions())
        .extracting(
            Action::action,
            Action::on,
            Action::by,
            Action::authenticated,
            Action::runId,
            Action::confirmed)
        .containsExactly(
            tuple("dead-letters/discard", "n-1", "ada", true, null, true),
            tuple("approvals/deny", "n-1", "bob", false, "order-17", false),
            tuple(null, null, null, false, null, false));
  }

  @Test
  void noActionLacksItsRecordWhereverTheProcessIsCutOff() {
    Records<RecordKind.Marker> world = new Records<>(store, RecordKind.ofMarkers("decision"));
    List<String> endings = new ArrayList<>();
    for (int answered = 0; answered <= 4; answered++) {
      String id = "request-" + answered;
      store.downAfter(answered);
      Throwable outage =
          catchThrowable(
              () ->
                  history.carryOut(
                      ADA,
                      "approvals/approve",
                      new Subject(id, "acme", "refund", id),
                      () -> {
                        StoreFailures.await(
                            world.putIfAbsent(id, Content.of(RecordKind.Marker.V1)));
                        return 1;
                      }));
      store.down(false);
      assertThat(outage == null).isEqualTo(world.get(id).join().exists());

      List<Action> recorded = new ActionHistory(store).aboutRun("acme", id, 10);
      assertThat(history.page(id, Paging.FIRST).actions()).isEqualTo(recorded);
      assertThat(history.aboutRun("globex", id, 10)).isEmpty();
      endings.add(
          (world.get(id).join().exists() ? "done " : "not done ")
              + recorded.stream().map(each -> each.confirmed() ? "confirmed" : "begun").toList());
    }
    assertThat(endings)
        .containsExactly(
            "not done []", "not done []", "not done [begun]", "done [begun]", "done [confirmed]");
  }

  @Test
  void theActionsOfOtherTenantsOnTheSameIdHideNoneOfARun() {
    for (String scope : List.of("acme", "globex", "initech")) {
      history.carryOut(ADA, "runs/cancel", new Subject("daily", scope, null, null), () -> 1);
      time.advance(Duration.ofSeconds(1));
    }

    assertThat(history.aboutRun("acme", "daily", 2))
        .extracting(Action::scope)
        .containsExactly("acme");
  }

  @Test
  void aRefusedActionLeavesNoRecord() {
    assertThatThrownBy(
            () ->
                history.carryOut(
                    ADA,
                    "runs/cancel",
                    Subject.named("n-1"),
                    () -> {
                      throw new IllegalStateException("The run is DONE");
                    }))
        .hasMessage("The run is DONE");
    assertThat(history.page(null, Paging.FIRST).actions()).isEmpty();
    assertThatThrownBy(() -> Subject.named("x".repeat(1_025))).hasMessageContaining("1,024");
  }

  @Test
  @ExtendWith(OutputCaptureExtension.class)
  void aFullStoreTakesOnlyTheDiscardThatMakesRoom(CapturedOutput output) {
    MemoryRecordStore small = new MemoryRecordStore(time);
    ReflectionTestUtils.setField(small, "maxRecords", 1);
    RecordKey dead = new RecordKey("task", "n-1");
    small.putIfAbsent(dead, new Write("r", "{}", null, null));
    ActionHistory full = new ActionHistory(small);
    Operator who = new Operator("a\nb", false);
    IntSupplier remove =
        () -> {
          assertThat(output)
              .contains("begins: by=\"a\\nb\" action=dead-letters/discard on=\"n-1\"");
          return small.compareAndDelete(dead, "r").join().written() ? 1 : 0;
        };

    assertThatThrownBy(() -> full.carryOut(who, "runs/cancel", Subject.named("n-1"), remove))
        .isInstanceOf(StoreUnavailableException.class);
    assertThat(full.carryOut(who, "dead-letters/discard", Subject.named("n-1"), remove)).isOne();
    assertThat(full.page(null, Paging.FIRST).actions())
        .extracting(Action::action, Action::confirmed)
        .containsExactly(tuple("dead-letters/discard", true));
  }
}
