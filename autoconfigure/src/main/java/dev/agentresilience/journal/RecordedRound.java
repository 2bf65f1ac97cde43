package dev.agentresilience.journal;

import static java.util.Objects.requireNonNullElse;

import dev.agentresilience.RunStep.Kind;
import dev.agentresilience.RunStep.Outcome;
import dev.agentresilience.journal.key.Ids;
import dev.agentresilience.journal.key.Occurrences;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/** One answer of a conversation, and the tool calls in it. */
public final class RecordedRound {

  final RecordedConversation conversation;
  final int number;

  private final StoredSteps steps;
  private final Journal journal;
  private final String id;
  private final Stopwatch watch;
  private final Occurrences calls = new Occurrences();
  private final @Nullable RecordedAnswer recorded;
  private volatile String revision = "";

  RecordedRound(RecordedConversation conversation, StoredSteps steps, String id, int number) {
    this.conversation = conversation;
    this.steps = steps;
    this.id = id;
    this.number = number;
    journal = conversation.journal;
    watch = Stopwatch.start(journal.journals.time);
    StepRecord step = steps.get(id);
    recorded = step == null || step.content == null ? null : answerOf(step);
    if (recorded != null) {
      goOnFromHere();
    }
  }

  private boolean isFirst() {
    return number == 0;
  }

  /** Null where the model must be asked. */
  public @Nullable RecordedAnswer recorded() {
    return recorded;
  }

  /** Gives the same answer, or that of a process which has recorded its own first. */
  public CompletableFuture<RecordedAnswer> record(RecordedAnswer answer) {
    StepRecord step = watch.stamp(StepRecord.of(Kind.ANSWER, answer.model(), Outcome.SUCCEEDED));
    step.conversation = conversation.key();
    step.round = number;
    step.thread = conversation.thread;
    if (isFirst()) {
      step.setting = conversation.setting;
      step.occurrence = conversation.occurrence().number();
    }
    step.format = answer.format();
    step.in = answer.inputTokens();
    step.out = answer.outputTokens();
    step.attempts = conversation.place.takeAttempts();
    StepContents.pack(step, answer.json());
    return journal
        .with(open -> steps.putFirst(id, step))
        .thenApply(
            first -> {
              RecordedAnswer won =
                  Objects.equals(first.content, step.content) ? answer : answerOf(first);
              goOnFromHere();
              return won;
            });
  }

  private static RecordedAnswer answerOf(StepRecord step) {
    return new RecordedAnswer(
        requireNonNullElse(step.format, ""),
        StepContents.unpack(step),
        step.name,
        step.in,
        step.out);
  }

  private void goOnFromHere() {
    revision = steps.revisionOf(id);
    conversation.answered(this);
  }

  String revision() {
    return revision;
  }

  RecordedTool tool(String name, String argumentHash) {
    String key = calls.take(Ids.of(id, revision, name, argumentHash)).key();
    return new RecordedTool(this, steps, key, name);
  }
}
