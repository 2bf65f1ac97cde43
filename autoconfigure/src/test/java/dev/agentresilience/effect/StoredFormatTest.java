package dev.agentresilience.effect;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.agentresilience.OutcomeUnknownException;
import dev.agentresilience.Reconciliation;
import dev.agentresilience.ToolCall;
import dev.agentresilience.UnknownOutcome;
import dev.agentresilience.call.effect.UndoNote;
import dev.agentresilience.store.RecordStore;
import dev.agentresilience.store.RecordStore.Listing;
import dev.agentresilience.store.RecordStore.RecordKey;
import dev.agentresilience.store.RecordStore.Write;
import dev.agentresilience.store.setup.Stores;
import dev.agentresilience.testing.App;
import dev.agentresilience.testing.Apps;
import dev.agentresilience.testing.Payments;
import dev.agentresilience.testing.Script;
import dev.agentresilience.testing.SkippingTime;
import java.io.IOException;
import java.math.BigDecimal;
import java.nio.charset.StandardCharsets;
import java.time.Duration;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.constraints.Chars;
import net.jqwik.api.constraints.Size;
import net.jqwik.api.constraints.StringLength;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.core.io.ClassPathResource;
import tools.jackson.databind.json.JsonMapper;

/** What a release has stored must open in every later one. The fixtures never change. */
class StoredFormatTest {
  private static final RecordKey ORDER =
      new RecordKey("effect", new EffectKey(null, "once", null, "o-1").id());

  @RegisterExtension final Apps apps = new Apps();
  private final SkippingTime time = new SkippingTime();
  private App app;
  private Payments payments;
  private Script body;

  private RecordStore storing(String json) {
    app = apps.of(Payments.class).time(time).domain("payments").start();
    payments = app.get(Payments.class);
    body = payments.body(Script.of(new Payments.Receipt("ran", BigDecimal.ONE)));
    RecordStore store = app.get(Stores.class).records();
    store
        .putIfAbsent(
            ORDER, new Write("r1", json, new Listing("unsettled", null, Duration.ZERO), null))
        .join();
    return store;
  }

  private static String fixture(String state) throws IOException {
    return file("effect-v1-" + state);
  }

  private static String file(String name) throws IOException {
    return new ClassPathResource("formats/" + name + ".json")
        .getContentAsString(StandardCharsets.UTF_8);
  }

  /** Version 2 is what keeps a 0.1.0 process from replaying it, or from sending its old key. */
  @Test
  void anUndoneRecordRunsWithANewKeyAndStaysAtVersion2() throws Exception {
    RecordStore store = storing(file("effect-v2-undone"));
    payments.body(() -> new Payments.Receipt(ToolCall.current().idempotencyKey(), BigDecimal.ONE));

    assertThat(payments.once("o-1", 1).id()).isEqualTo("d04eba76-6cdf-8e32-91fb-29ec74034508");
    assertThat(store.get(ORDER).join().current().json()).contains("\"v\":2", "\"generation\":1");
  }

  @Test
  void aRecordWhoseUndoHasBegunStandsUntilThatIsApplied() throws Exception {
    RecordStore store = storing(file("effect-v2-undoing"));
    assertThat(payments.once("o-1", 1)).isEqualTo(Payments.RECEIPT);

    store
        .putIfAbsent(
            new RecordKey("effect", "undo-1"), new Write("r1", fixture("applied"), null, null))
        .join();

    assertThat(payments.once("o-1", 1).id()).isEqualTo("ran");
  }

  @Test
  void aRecordOfVersion1LeavesThatVersionBeforeItsUndoRuns() throws Exception {
    RecordStore store = storing(fixture("applied"));

    app.get(Effects.class).undoOf("once", ORDER.id()).begin(0, "undo-1").join();

    assertThat(store.get(ORDER).join().current().json()).contains("\"v\":2", "\"undo\":\"undo-1\"");
  }

  @Test
  void whatARunKeepsForAnUndoIsReadWhole() throws Exception {
    String json = file("undo-note-v1");

    assertThat(JsonMapper.shared().readTree(UndoNote.read(json).json()))
        .isEqualTo(JsonMapper.shared().readTree(json));
  }

  @ParameterizedTest
  @ValueSource(strings = {"applied", "held"})
  void anAppliedRecordIsReplayed(String state) throws Exception {
    storing(fixture(state));
    assertThat(payments.once("o-1", 1)).isEqualTo(Payments.RECEIPT);
  }

  @ParameterizedTest
  @ValueSource(strings = {"running", "unknown"})
  void anUnsettledRecordIsListedAndNotRunAgain(String state) throws Exception {
    storing(fixture(state));
    assertThatThrownBy(() -> payments.once("o-1", 1)).isInstanceOf(OutcomeUnknownException.class);
    assertThat(app.outcomes().unknown()).extracting(UnknownOutcome::key).containsExactly("o-1");
    assertThat(body.runs()).isZero();
  }

  @Test
  void aDeadOwnersEffectRunsOnlyAfterItsStoredDeadlineAndSettle() throws Exception {
    storing(fixture("running").replace("31001", "45000"));
    payments.lookUp(Reconciliation::notApplied);
    assertThat(payments.once("o-1", 1).id()).isEqualTo("ran");
    assertThat(Duration.ofNanos(time.nanos()))
        .isBetween(Duration.ofSeconds(75), Duration.ofSeconds(76));
  }

  @Test
  void aRecordThatAnOperatorFreedRuns() throws Exception {
    storing(fixture("not-applied"));
    assertThat(payments.once("o-1", 1).id()).isEqualTo("ran");
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "{\"v\":3,\"state\":\"NOT_APPLIED\"}",
        "{}",
        "null",
        "[",
        "{\"v\":1,\"state\":\"LATER\"}",
        "{\"v\":1,\"state\":null}",
        "{\"v\":1,\"senders\":null}"
      })
  void aNewerOrDamagedRecordIsLeftUntouched(String json) {
    RecordStore store = storing(json);
    assertThatThrownBy(() -> payments.once("o-1", 1)).isInstanceOf(OutcomeUnknownException.class);
    assertThatThrownBy(() -> app.outcomes().markNotApplied(ORDER.id(), "ops"))
        .isInstanceOf(IllegalStateException.class);
    assertThat(store.get(ORDER).join().current().revision()).isEqualTo("r1");
    assertThat(app.outcomes().unknown()).hasSize(1);
  }

  @Test
  void idsAndKeysForTheOtherSideNeverChange() {
    EffectKey key = new EffectKey("acme", "charge", null, "o-1");
    assertThat(key.id()).isEqualTo("Yd5P3nS0b3mPFlMYoDvjOJNu0fphTTVf2g6J3oAdLGQ");
    assertThat(key.idempotencyKey("shop"))
        .isEqualTo("0ff0bc70-8159-89b8-97fc-8408fbc053e5")
        .isNotEqualTo(key.idempotencyKey("other"));
  }

  @Property(tries = 20, seed = "1")
  void differentPartsNeverShareAnId(
      @ForAll @Size(400)
          List<@Chars({'a', ':', '\0', '\uD800', '\uD801'}) @StringLength(max = 2) String> texts) {
    Set<EffectKey> keys = new HashSet<>();
    for (int at = 0; at + 3 < texts.size(); at++) {
      keys.add(
          new EffectKey(
              at % 3 == 0 ? null : texts.get(at),
              texts.get(at + 1),
              at % 2 == 0 ? null : texts.get(at + 2),
              texts.get(at + 3)));
    }
    assertThat(keys.stream().map(EffectKey::id)).doesNotHaveDuplicates();
  }
}
