package dev.agentresilience.journal;

import static java.util.Objects.requireNonNull;
import static java.util.concurrent.CompletableFuture.completedFuture;
import static java.util.concurrent.CompletableFuture.failedFuture;

import dev.agentresilience.RunStep.Kind;
import dev.agentresilience.RunStep.Outcome;
import dev.agentresilience.journal.key.Ids;
import dev.agentresilience.journal.key.Link;
import dev.agentresilience.journal.key.Occurrences.Occurrence;
import dev.agentresilience.value.UnfitValueException;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.springframework.core.ResolvableType;

/**
 * A guarded call that has an effect or may need approval. It becomes a step before either can
 * happen, so that after a crash at any point it is known what rests on its conversation.
 */
public final class RecordedCall extends Place {

  /** A result from the journal, which may be null. */
  public record Result(@Nullable Object value) {}

  private static final int MOST_REQUESTS = 10;

  private final Place around;
  private final String tool;
  private final Stopwatch watch;
  private final long thread = journal.currentThread();

  /** Null for an effect, which is known by its id. */
  private final @Nullable Occurrence occurrence;

  /** Null until it is a step. */
  private volatile @Nullable String key;

  private volatile boolean isAsked;
  private volatile @Nullable String request;
  private volatile @Nullable String cause;
  private volatile Runnable whenReplayable = () -> {};

  private RecordedCall(Place around, String tool, @Nullable Occurrence occurrence) {
    super(around.journal, around.path, around.occurrences);
    this.around = around;
    this.tool = tool;
    this.occurrence = occurrence;
    watch = Stopwatch.start(journal.journals.time);
  }

  public static RecordedCall ofEffect(Place around, String tool) {
    return new RecordedCall(around, tool, null);
  }

  /** For a tool with no effect that may need approval. */
  public static RecordedCall ofRead(
      Place around, @Nullable String tenant, String tool, String argumentHash) {
    return new RecordedCall(around, tool, around.occurrenceOf("call", tenant, tool, argumentHash));
  }

  @Override
  public void noteAttempts(int made) {
    around.noteAttempts(made);
  }

  /** The result of an approved call in an earlier attempt; empty if the call must be made. */
  public CompletableFuture<Optional<Result>> recorded(ResolvableType type) {
    return journal.with(
        open -> {
          StepRecord step = open.steps().get(open.idOf(requireNonNull(occurrence).key()));
          if (step == null || step.content == null) {
            return completedFuture(Optional.empty());
          }
          try {
            return completedFuture(Optional.of(resultOf(step, type)));
          } catch (UnfitValueException otherType) {
            return open.steps().discard(List.of(step)).thenApply(discarded -> Optional.empty());
          }
        });
  }

  private Result resultOf(StepRecord step, ResolvableType type) {
    return new Result(
        StepValues.read(journal.journals, requireNonNull(StepContents.unpack(step)), type));
  }

  /**
   * Empty unless this effect is new to the run, and a changed question must keep it from happening.
   */
  public CompletableFuture<Optional<LeftBehind>> leftBehindBy(String effectId) {
    return journal.with(
        open -> {
          StepRecord step = open.steps().get(open.idOf(keyOf(effectId)));
          return completedFuture(
              (step != null && step.isBinding()) || undoing() != null
                  ? Optional.empty()
                  : Optional.ofNullable(journal.visits.leftBehind(open.earlier())));
        });
  }

  /**
   * Empty unless a model has made this call with no effect after a changed question, in which case
   * each attempt would ask a person anew.
   */
  public CompletableFuture<Optional<LeftBehind>> leftBehindByRequest() {
    if (occurrence == null || around.path.stream().allMatch(link -> link.conversation() == null)) {
      return completedFuture(Optional.empty());
    }
    return journal.with(
        open ->
            completedFuture(
                Optional.ofNullable(journal.visits.leftBehind(open.earlier()))
                    .filter(left -> !left.mayBeLate())));
  }

  /**
   * Records that the effect may happen from now on.
   *
   * @param content what an undo needs of it, if it has one
   */
  public CompletableFuture<?> beforeEffect(String effectId, @Nullable String content) {
    StepRecord step = StepRecord.of(isUndo() ? Kind.UNDO : Kind.EFFECT, tool, Outcome.STARTED);
    step.effect = effectId;
    StepContents.pack(step, content);
    return begin(keyOf(effectId), step);
  }

  static String keyOf(String effectId) {
    return Ids.of("effect", effectId);
  }

  /** Records that a person is asked, or that a decision is used. An effect is a step by now. */
  public CompletableFuture<?> beforeApproval() {
    isAsked = true;
    if (occurrence == null) {
      return completedFuture(true);
    }
    StepRecord step = StepRecord.of(Kind.APPROVED_CALL, tool, Outcome.STARTED);
    step.approval = true;
    return begin(occurrence.key(), step);
  }

  /**
   * The action is taken if the next attempt will replay this call, and so need no approval for it.
   */
  public void whenReplayable(Runnable action) {
    whenReplayable = action;
  }

  /** The step will name this request, so that its history shows who has decided. */
  public void noteRequest(String id) {
    request = id;
  }

  /** The step will say why it has not succeeded. */
  public void noteCause(String words) {
    cause = words;
  }

  private List<String> withRequest(List<String> earlier) {
    String id = request;
    return id == null || earlier.contains(id)
        ? earlier
        : Stream.concat(earlier.stream(), Stream.of(id))
            .skip(Math.max(0, earlier.size() + 1 - MOST_REQUESTS))
            .toList();
  }

  private CompletableFuture<?> begin(String stepKey, StepRecord step) {
    watch.stamp(step);
    step.attempts = 0;
    step.thread = thread;
    step.path = around.path;
    path = around.pathInside(Link.to(stepKey));
    journal.visits.enter(stepKey);
    return journal.with(
        open ->
            open.steps()
                .update(
                    open.idOf(stepKey),
                    before -> {
                      key = stepKey;
                      return isResult(before) ? null : open.steps().succeeding(before, step);
                    }));
  }

  private static boolean isResult(@Nullable StepRecord step) {
    return step != null && step.kind == Kind.APPROVED_CALL && step.content != null;
  }

  /** The effect whose undo it is a part of, or null. */
  public UndoJournal.@Nullable Target undoing() {
    return UndoJournal.Target.in(around.path);
  }

  /** Whether it is that undo's own call, and none inside it. */
  public boolean isUndo() {
    return around.path.size() == 1 && undoing() != null;
  }

  /** Whether it has become a step, which {@link #end} must then complete. */
  public boolean hasBegun() {
    return key != null;
  }

  /** For a call that has needed no approval after all, or has failed before it did. */
  public void leaveOut() {
    if (occurrence != null) {
      occurrence.hold(false);
    }
  }

  /** Records how it has ended, for an effect or a call that has no result to replay. */
  public CompletableFuture<?> end(Outcome outcome, int attempts) {
    if (outcome != Outcome.SUCCEEDED) {
      leaveOut();
    }
    return end(outcome, attempts, null);
  }

  /**
   * Records the result of an approved call, and gives the one to go on with. A result that cannot
   * be stored is not replayed, and its call needs a new approval.
   */
  public CompletableFuture<Result> end(@Nullable Object value, ResolvableType type, int attempts) {
    String content;
    try {
      content = StepValues.write(journal.journals, value, type);
    } catch (UnfitValueException.TooLarge tooLarge) {
      return failedFuture(journal.journals.limits.stepTooLarge(tool));
    } catch (UnfitValueException unfit) {
      return end(Outcome.SUCCEEDED, attempts).thenApply(ended -> new Result(value));
    }
    return end(Outcome.SUCCEEDED, attempts, content)
        .thenApply(
            first -> {
              whenReplayable.run();
              return content.equals(StepContents.unpack(first))
                  ? new Result(value)
                  : resultOf(first, type);
            });
  }

  private CompletableFuture<StepRecord> end(
      Outcome outcome, int attempts, @Nullable String content) {
    return journal.with(
        open ->
            open.steps()
                .update(
                    open.idOf(requireNonNull(key)),
                    begun -> {
                      if (begun == null || isResult(begun)) {
                        return null;
                      }
                      StepRecord step = watch.stamp(begun.with(outcome));
                      step.attempts += attempts;
                      step.approval |= isAsked;
                      step.requests = withRequest(step.requests);
                      step.cause = cause;
                      if (content != null) {
                        StepContents.pack(step, content);
                      }
                      return step;
                    }));
  }

  /** Completes the step of an effect that a crash has cut short, now that it proves applied. */
  public CompletableFuture<?> replayed(String effectId) {
    return journal.with(
        open -> {
          StepRecord step = open.steps().get(open.idOf(keyOf(effectId)));
          return isCutShort(step)
              ? open.steps()
                  .update(
                      requireNonNull(step).id,
                      now -> isCutShort(now) ? requireNonNull(now).with(Outcome.SUCCEEDED) : null)
              : completedFuture(step);
        });
  }

  private static boolean isCutShort(@Nullable StepRecord step) {
    return step != null && (step.outcome == Outcome.STARTED || step.outcome == Outcome.UNKNOWN);
  }
}
