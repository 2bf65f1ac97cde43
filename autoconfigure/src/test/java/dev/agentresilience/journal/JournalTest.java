package dev.agentresilience.journal;

import static dev.agentresilience.store.StoreFailures.await;
import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.concurrent.CompletableFuture.completedFuture;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.agentresilience.CallRejectedException;
import dev.agentresilience.RejectionReason;
import dev.agentresilience.RunStep;
import dev.agentresilience.Runs;
import dev.agentresilience.journal.key.TaskRef;
import dev.agentresilience.store.RecordStore.Listing;
import dev.agentresilience.store.RecordStore.RecordKey;
import dev.agentresilience.store.RecordStore.Write;
import dev.agentresilience.store.StoreUnavailableException;
import dev.agentresilience.store.Stored;
import dev.agentresilience.store.Visibility;
import dev.agentresilience.store.backend.MemoryRecordStore;
import dev.agentresilience.testing.ManualTime;
import dev.agentresilience.testing.SwitchedStore;
import dev.agentresilience.value.ValueCodec;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.atomic.AtomicReference;
import org.assertj.core.api.ThrowableAssert.ThrowingCallable;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.core.ResolvableType;
import org.springframework.core.io.ClassPathResource;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.json.JsonMapper;

/** What a journal stores, for how long and at what cost, with no application around it. */
class JournalTest {

  private static final Duration RETENTION = Duration.ofHours(1);
  private static final TaskRef TASK = new TaskRef("t-1", 5, 0);

  private final ManualTime time = new ManualTime();
  private final SwitchedStore store = new SwitchedStore(new MemoryRecordStore(time));
  private final Journals journals =
      journalsWith(new JournalLimits(RETENTION, 1 << 20, 100_000, 1 << 28));
  private final Runs runs = journals.runs(Visibility.ALL);

  private Journals journalsWith(JournalLimits limits) {
    return new Journals(store, limits, new ValueCodec(List.of()), time);
  }

  private static String step(Journal journal, String name, String value) throws Exception {
    return journal.root().step(null, name, String.class, inside -> value);
  }

  /** Returns how many answers were not replayed. */
  private static int converse(Journal journal, int turns, String text) {
    RecordedConversation conversation =
        journal.root().conversation(null, null, "question", "setting");
    int asked = 0;
    for (int turn = 0; turn < turns; turn++) {
      RecordedRound round = await(conversation.nextRound());
      if (round.recorded() == null) {
        await(round.record(new RecordedAnswer("sa1", text, "claude-haiku-4-5", 12_345, 678)));
        await(conversation.tool("lookupOrder", "hash").record(new RecordedTool.Reply(text, false)));
        asked++;
      } else {
        assertThat(conversation.tool("lookupOrder", "hash").recorded().text()).isEqualTo(text);
      }
    }
    return asked;
  }

  private List<Stored<StepRecord>> storedSteps() {
    return journals.steps.list("steps").scan(1_000).toList();
  }

  @ParameterizedTest
  @ValueSource(strings = {"ok", "{\"a\":\"b\"}", "Заказ уже в пути. ", "订单已发货"})
  void aStepCostsOneWriteAndLittleMoreThanItsContent(String words) {
    String text = words.repeat(40);

    converse(journals.open(null, "r"), 500, text);

    assertThat(store.roundTrips()).isEqualTo(1 + 1_000);
    long group = 22;
    assertThat(storedSteps())
        .hasSize(1_000)
        .allMatch(
            step ->
                StepRecords.sizeOf(step) + step.id().length() + step.revision().length() + group
                    <= text.getBytes(UTF_8).length * 3L / 2 + 300);
  }

  @Test
  void tenThousandStepsAreResumedWithAFewReads() {
    converse(journals.open(null, "r"), 5_000, "text");
    int before = store.roundTrips();

    assertThat(converse(journals.open(null, "r"), 5_000, "text")).isZero();

    assertThat(store.roundTrips() - before).isLessThan(30);
  }

  @Test
  void anAnswerThatCannotBeRecordedTakesAllAfterItAlong() {
    RecordedConversation first =
        journals.open(null, "r").root().conversation(null, null, "question", "setting");
    await(await(first.nextRound()).record(new RecordedAnswer("sa1", null, "m", 7, 0)));
    await(await(first.nextRound()).record(new RecordedAnswer("sa1", "old", "m", 7, 0)));

    assertThat(converse(journals.open(null, "r"), 2, "new")).isEqualTo(2);
    assertThat(runs.find("r").orElseThrow().inputTokens()).isEqualTo(2 * 7 + 2 * 12_345);
  }

  @Test
  void eachLimitIsNamed() throws Exception {
    Journals small = journalsWith(new JournalLimits(RETENTION, 2_000, 3, 3_000));
    Journal journal = small.open(null, "r");

    assertTooLarge(() -> step(journal, "big", "x".repeat(2_001)), "run.max-step-size");
    assertTooLarge(() -> converse(journal, 1, "x".repeat(2_001)), "run.max-step-size");
    step(journal, "a", "x".repeat(1_500));
    assertTooLarge(() -> step(journal, "b", "x".repeat(1_500)), "run.max-size");
    step(journal, "b", "x");
    step(journal, "c", "x");
    assertTooLarge(() -> step(small.open(null, "r"), "d", "x"), "run.max-steps");
  }

  private static void assertTooLarge(ThrowingCallable work, String key) {
    assertThatThrownBy(work)
        .isInstanceOfSatisfying(
            CallRejectedException.class,
            refusal -> assertThat(refusal.reason()).isEqualTo(RejectionReason.TOO_LARGE))
        .hasMessageContaining(key);
  }

  @Test
  void anOutageIsARejectionAndTheJournalWorksAfterIt() throws Exception {
    Journal journal = journals.open(null, "r");
    store.down(true);
    assertThatThrownBy(() -> step(journal, "s", "lost"))
        .isInstanceOf(CallRejectedException.class)
        .hasCauseInstanceOf(StoreUnavailableException.class);

    store.down(false);
    step(journal, "s", "kept");

    assertThat(step(journals.open(null, "r"), "s", "again")).isEqualTo("kept");
  }

  @Test
  void theRetentionCountsFromTheLastUse() throws Exception {
    Journal longLived = journals.open(null, "r");
    for (int use = 0; use < 4; use++) {
      step(longLived, "s", "value " + use);
      time.advance(Duration.ofMinutes(40));
    }
    assertThat(step(journals.open(null, "r"), "s", "new")).isEqualTo("value 0");

    journals.close();
    time.advance(RETENTION);

    assertThat(runs.find("r")).isEmpty();
    assertThat(step(journals.open(null, "r"), "s", "new")).isEqualTo("new");
    assertThat(storedSteps()).hasSize(1);
  }

  @Test
  void aTasksJournalFollowsItsTaskWithoutItsWorker() {
    AtomicReference<TaskLookup.Status> status = new AtomicReference<>(TaskLookup.Status.OPEN);
    journals.watchTasks(task -> completedFuture(status.get()));
    converse(journals.ofTask(null, "r", TASK, true), 2, "private");

    time.advance(Duration.ofDays(10));
    assertThat(converse(journals.ofTask(null, "r", TASK, true), 2, "private")).isZero();

    status.set(TaskLookup.Status.FINISHED);
    time.advance(Duration.ofHours(25));
    assertThat(storedSteps()).hasSize(4).allMatch(step -> step.value().content == null);
    assertThat(runs.find("r").orElseThrow().steps()).hasSize(4);

    status.set(TaskLookup.Status.GONE);
    assertThat(runs.find("r")).isEmpty();
    time.advance(Duration.ofHours(25));
    assertThat(storedSteps()).isEmpty();
  }

  @Test
  void aLaterTaskRunOfTheSameIdStartsEmpty() throws Exception {
    step(journals.ofTask(null, "r", TASK, true), "s", "earlier");

    assertThat(step(journals.ofTask(null, "r", new TaskRef("t-1", 6, 0), true), "s", "later"))
        .isEqualTo("later");
  }

  @Test
  void aReplayedEffectKeepsWhatAnotherProcessHasRecordedOfItsEnd() {
    RecordedCall first = RecordedCall.ofEffect(journals.open(null, "r").root(), "refund");
    await(first.beforeEffect("effect-1", null));
    Journal other = journals.open(null, "r");
    await(other.steps());
    await(first.end(RunStep.Outcome.SUCCEEDED, 3));

    await(RecordedCall.ofEffect(other.root(), "refund").replayed("effect-1"));

    assertThat(runs.find("r").orElseThrow().steps())
        .extracting(RunStep::attempts)
        .containsExactly(3);
  }

  @Test
  void anUndoneEffectKeepsWhatAnotherProcessHasRecordedOfItsEnd() {
    RecordedCall first = RecordedCall.ofEffect(journals.open(null, "r").root(), "refund");
    await(first.beforeEffect("effect-1", null));
    Journal other = journals.open(null, "r");
    StepRecord begun = await(other.steps()).get(0);
    await(first.end(RunStep.Outcome.SUCCEEDED, 3));

    await(new UndoJournal(other).close(begun, RunStep.Outcome.UNDONE));

    assertThat(runs.find("r").orElseThrow().steps())
        .extracting(step -> step.outcome() + " " + step.attempts())
        .containsExactly("UNDONE 3");
  }

  @Test
  void aTenantSeesAndReplaysOnlyItsOwn() throws Exception {
    step(journals.open("acme", "r"), "s", "of acme");
    Runs ofOther = journals.runs(new Visibility(() -> "other"));
    assertThat(ofOther.find("r")).isEmpty();
    assertThat(runs.find("r").orElseThrow().scope()).isEqualTo("acme");

    assertThat(step(journals.open("other", "r"), "s", "of other")).isEqualTo("of other");

    assertThat(ofOther.find("r").orElseThrow().scope()).isEqualTo("other");
    assertThatThrownBy(() -> runs.find("r")).hasMessageContaining("Several tenants");
  }

  @Test
  void aStepOfANewerVersionStopsTheRunAndIsLeftAlone() throws Exception {
    step(journals.open(null, "r"), "s", "value");
    String group = await(journals.runs.get(RunRecord.keyOf(null, "r"))).requireValue().group();
    put("step", "newer", "{\"v\":2}", "steps", group);

    assertThatThrownBy(() -> step(journals.open(null, "r"), "s", "value"))
        .hasMessageContaining("newer version");
    time.advance(RETENTION.multipliedBy(2));
    assertThat(storedSteps()).extracting(Stored::id).containsExactly("newer");
  }

  private void put(String kind, String id, String json, String list, String group) {
    Listing listing = new Listing(list, group, RETENTION);
    await(store.putIfAbsent(new RecordKey(kind, id), new Write("r1", json, listing, null)));
  }

  /** One step of each kind, with the keys that find them. It returns what it saw. */
  private static List<Object> useEachKind(Journal journal, String words) throws Exception {
    Object value =
        journal.root().step(null, "count", Object.class, inside -> (long) words.length());
    RecordedConversation conversation =
        journal.root().conversation(null, null, "question", "setting");
    String note = await(conversation.note("memory", words));
    RecordedAnswer answer =
        new RecordedAnswer("sa1", "{\"text\":\"" + words + "\"}", "model", 9, 2);
    RecordedAnswer first = await(await(conversation.nextRound()).record(answer));
    RecordedTool tool = conversation.tool("refund", "hash");
    RecordedCall effect = RecordedCall.ofEffect(tool.enter(), "refund");
    await(effect.beforeEffect("effect-1", null));
    await(effect.end(RunStep.Outcome.SUCCEEDED, 1));
    RecordedTool.Reply reply =
        await(tool.record(new RecordedTool.Reply("已退款" + words.length(), false)));
    RecordedAnswer second = await(await(conversation.nextRound()).record(answer));
    RecordedCall read = RecordedCall.ofRead(journal.root(), null, "reveal", "hash");
    await(read.beforeApproval());
    Object revealed = await(read.end(words, ResolvableType.forClass(String.class), 1)).value();
    return List.of(value, note, first.json(), reply.text(), second.json(), revealed);
  }

  /** What a release has stored must open in every later one. The fixture never changes. */
  @Test
  void aJournalOfVersion1IsReplayed() throws Exception {
    for (JsonNode stored :
        JsonMapper.shared()
            .readTree(new ClassPathResource("formats/journal-v1.json").getInputStream())) {
      Listing listing =
          new Listing(stored.get("list").asString(), stored.get("group").asString(), RETENTION);
      await(
          store.putIfAbsent(
              new RecordKey(stored.get("kind").asString(), stored.get("id").asString()),
              new Write(
                  stored.get("revision").asString(),
                  stored.get("json").toString(),
                  listing,
                  null)));
    }

    assertThat(useEachKind(journals.ofTask("acme", "r", TASK, true), "other words"))
        .containsExactly(
            5L, "first", "{\"text\":\"first\"}", "已退款5", "{\"text\":\"first\"}", "first");
    assertThat(storedSteps()).hasSize(7);
  }
}
