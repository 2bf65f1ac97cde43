package dev.agentresilience.actuate;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.tuple;

import dev.agentresilience.actuate.ActionHistory.Action;
import dev.agentresilience.store.Digests;
import dev.agentresilience.store.RecordStore.Listing;
import dev.agentresilience.store.RecordStore.RecordKey;
import dev.agentresilience.store.RecordStore.Write;
import dev.agentresilience.store.StoreUnavailableException;
import dev.agentresilience.store.backend.MemoryRecordStore;
import dev.agentresilience.testing.ManualTime;
import dev.agentresilience.testing.SwitchedStore;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.time.Duration;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import org.springframework.boot.test.system.CapturedOutput;
import org.springframework.boot.test.system.OutputCaptureExtension;
import org.springframework.core.io.ClassPathResource;

class ActionHistoryTest {
  private static final Operator ADA = new Operator("ada", true);

  private final ManualTime time = new ManualTime();
  private final SwitchedStore store = new SwitchedStore(new MemoryRecordStore(time));
  private final ActionHistory history = new ActionHistory(store);

  @Test
  void actionsArePagedOldestFirstAndKeptForNinetyDays() {
    for (String run : List.of("a", "b", "c")) {
      history.carryOut(ADA, "dead-letters/discard", run, null, () -> 1);
      time.advance(Duration.ofDays(1));
    }
    Action first = history.page(null, new Paging(null, null, null, null, 1)).actions().get(0);
    assertThat(history.page(null, new Paging(null, first.id(), null, first.since(), 5)).actions())
        .extracting(Action::on)
        .containsExactly("b", "c");
    assertThat(history.page("a", Paging.FIRST).actions()).containsExactly(first);

    time.advance(Duration.ofDays(88));
    assertThat(history.page(null, Paging.FIRST).actions())
        .extracting(Action::on)
        .containsExactly("c");
  }

  @Test
  void theFirstFormatOpensAndANewerOneIsListedWithoutItsContent() throws IOException {
    String first =
        new ClassPathResource("formats/action-v1.json").getContentAsString(StandardCharsets.UTF_8);
    Listing listing = new Listing("done", Digests.id("n-1"), Duration.ZERO);
    store.putIfAbsent(new RecordKey("action", "1"), new Write("r", first, listing, null));
    store.putIfAbsent(
        new RecordKey("action", "2"),
        new Write("r", first.replace("\"v\":1", "\"v\":2"), listing, null));

    assertThat(history.page("n-1", Paging.FIRST).actions())
        .extracting(Action::action, Action::on, Action::by, Action::authenticated)
        .containsExactly(
            tuple("dead-letters/discard", "n-1", "ada", true), tuple(null, null, null, false));
  }

  @Test
  @ExtendWith(OutputCaptureExtension.class)
  void whatTheStoreCannotRecordIsLoggedOnOneLine(CapturedOutput output) {
    store.down(true);
    assertThat(
            history.carryOut(
                new Operator("a\nb", false), "dead-letters/discard", "n-1", null, () -> 1))
        .isOne();
    assertThat(output)
        .contains("may not have its record: by=\"a\\nb\" action=dead-letters/discard on=\"n-1\"");

    RuntimeException lost = new StoreUnavailableException("no answer", null, true);
    assertThatThrownBy(
            () ->
                history.carryOut(
                    ADA,
                    "tasks/resume",
                    "nightly",
                    null,
                    () -> {
                      throw lost;
                    }))
        .isSameAs(lost);
    assertThat(output).contains("may have taken effect: by=\"ada\" action=tasks/resume");
  }
}
