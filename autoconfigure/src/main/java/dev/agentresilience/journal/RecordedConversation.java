package dev.agentresilience.journal;

import static java.util.Objects.requireNonNull;
import static java.util.concurrent.CompletableFuture.completedFuture;

import dev.agentresilience.RunStep.Kind;
import dev.agentresilience.RunStep.Outcome;
import dev.agentresilience.journal.Journal.Opened;
import dev.agentresilience.journal.key.Ids;
import dev.agentresilience.journal.key.Occurrences.Occurrence;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * One conversation in a journal. Each answer's key is made of the very write that stored the answer
 * before it, so no answer can follow another history than the one that it was given for.
 */
public final class RecordedConversation {

  private static final long POLL_NANOS = TimeUnit.MILLISECONDS.toNanos(20);

  final Place place;
  final Journal journal;
  final long thread;
  final boolean parallel;
  final String setting;

  /** What it shares with other occurrences of its question. */
  private final String question;

  private volatile @Nullable Occurrence occurrence;
  private volatile @Nullable RecordedRound last;

  RecordedConversation(Place place, String question, String setting) {
    this.place = place;
    this.question = question;
    this.setting = Ids.of(question, setting);
    journal = place.journal;
    thread = journal.currentThread();
    parallel = thread != 0;
  }

  Occurrence occurrence() {
    return requireNonNull(occurrence);
  }

  String key() {
    return occurrence().key();
  }

  /**
   * Finds out which occurrence of its question it is. One with the same setting goes first, since
   * threads that ask one question under several system prompts come in any order.
   */
  private CompletableFuture<Opened> place(Opened open) {
    return occurrence != null || tryToTakeOccurrence(open)
        ? completedFuture(open)
        : journal.journals.time.sleep(POLL_NANOS).thenCompose(woken -> place(open));
  }

  private synchronized boolean tryToTakeOccurrence(Opened open) {
    if (occurrence != null) {
      return true;
    }
    Occurrence taken = place.occurrences.take(question, open.steps().occurrencesWith(setting));
    if (parallel && hasOtherSetting(open.firstAnswerOf(taken.key())) && journal.awaitsThreads()) {
      taken.hold(false);
      return false;
    }
    occurrence = taken;
    journal.visits.begin(taken.key(), parallel);
    return true;
  }

  private boolean hasOtherSetting(@Nullable StepRecord first) {
    return first != null && first.content != null && !setting.equals(first.setting);
  }

  private <T extends @Nullable Object> CompletableFuture<T> with(
      Function<Opened, CompletableFuture<T>> work) {
    return journal.with(open -> place(open).thenCompose(work));
  }

  /** The round that follows the last answer. */
  public CompletableFuture<RecordedRound> nextRound() {
    RecordedRound before = last;
    return with(
        open -> {
          occurrence().hold(true);
          if (before != null) {
            String id = open.idOf(Ids.of(key(), before.revision()));
            return completedFuture(new RecordedRound(this, open.steps(), id, before.number + 1));
          }
          StepRecord first = open.firstAnswerOf(key());
          boolean isStale = hasOtherSetting(first) && !open.steps().isBound(key());
          return open.steps()
              .discard(isStale ? List.of(requireNonNull(first)) : List.of())
              .thenApply(discarded -> new RecordedRound(this, open.steps(), open.idOf(key()), 0));
        });
  }

  void answered(RecordedRound round) {
    last = round;
  }

  /** A call of the last answer; null before the first. */
  public @Nullable RecordedTool tool(String name, String argumentHash) {
    RecordedRound round = last;
    return round == null ? null : round.tool(name, argumentHash);
  }

  /** Lets the same question, if this attempt asks it again, go on from here. */
  public void interrupt() {
    Occurrence held = occurrence;
    if (held != null) {
      held.hold(false);
    }
  }

  /** Has the next attempt ask afresh, since its model went round in circles until a limit. */
  public void discardLoop() {
    Occurrence held = occurrence;
    if (held != null) {
      journal.discardLoop(held.key());
    }
  }

  /** What {@link #note} has stored under this name, in any attempt. */
  public CompletableFuture<@Nullable String> noted(String name) {
    return with(
        open -> {
          StepRecord note = open.steps().get(noteId(open, name));
          return completedFuture(note == null ? null : StepContents.unpack(note));
        });
  }

  /** Stores a value unless there is one, and gives the first. Asking afresh leaves it. */
  public CompletableFuture<String> note(String name, String value) {
    StepRecord note = StepRecord.of(Kind.STEP, name, Outcome.SUCCEEDED);
    note.note = true;
    StepContents.pack(note, value);
    return with(open -> open.steps().putFirst(noteId(open, name), note))
        .thenApply(first -> requireNonNull(StepContents.unpack(first)));
  }

  private String noteId(Opened open, String name) {
    return open.idOf(Ids.of(key(), "note", name));
  }
}
