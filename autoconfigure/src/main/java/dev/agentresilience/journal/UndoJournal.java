package dev.agentresilience.journal;

import static java.util.concurrent.CompletableFuture.completedFuture;

import dev.agentresilience.RunStep.Kind;
import dev.agentresilience.RunStep.Outcome;
import dev.agentresilience.journal.key.Link;
import dev.agentresilience.journal.key.Occurrences;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import java.util.function.UnaryOperator;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** An undo's changes to a journal. */
public final class UndoJournal {

  /**
   * The effect that an undo is for.
   *
   * @param generation how often it had been undone before
   */
  public record Target(String tool, String effectId, int generation) {
    private static final String PREFIX = "undo/";

    /** Null unless the path is that of something inside an undo. */
    public static @Nullable Target in(List<Link> path) {
      if (path.isEmpty() || !path.get(0).step().startsWith(PREFIX)) {
        return null;
      }
      String[] parts = path.get(0).step().split("/", 4);
      return new Target(parts[3], parts[2], Integer.parseInt(parts[1]));
    }

    private Link asLink() {
      return Link.to(PREFIX + generation + "/" + effectId + "/" + tool);
    }
  }

  private final Journal journal;

  public UndoJournal(Journal journal) {
    this.journal = journal;
  }

  /** The place of an undo's call. */
  public Place placeOf(Target target) {
    return new Place(journal, List.of(target.asLink()), new Occurrences());
  }

  /** Whether the step has been made inside that effect's call. */
  public static boolean isInside(StepRecord step, String effectId) {
    String key = RecordedCall.keyOf(effectId);
    return step.path.stream().anyMatch(link -> link.step().equals(key));
  }

  /** Changes what the step of an effect holds for its undo, if the run has such a step. */
  public CompletableFuture<?> amend(String effectId, UnaryOperator<String> change) {
    return journal.with(
        open -> {
          String id = open.idOf(RecordedCall.keyOf(effectId));
          return open.steps().get(id) == null
              ? completedFuture(null)
              : open.steps().update(id, step -> step == null ? null : amended(step, change));
        });
  }

  private static @Nullable StepRecord amended(StepRecord step, UnaryOperator<String> change) {
    String before = StepContents.unpack(step);
    String after = before == null ? null : change.apply(before);
    if (Objects.equals(before, after)) {
      return null;
    }
    StepRecord next = step.with(step.outcome);
    StepContents.pack(next, after);
    return next;
  }

  /**
   * Discards the results that hold an effect's, so that from now on only the effect's own record
   * says whether it stands.
   */
  public CompletableFuture<?> discardResultsAround(StepRecord effect) {
    return journal.with(
        open ->
            open.steps()
                .discard(
                    effect.path.stream()
                        .flatMap(link -> Stream.of(link.step(), open.idOf(link.step())))
                        .map(open.steps()::get)
                        .filter(Objects::nonNull)
                        .filter(step -> step.kind != Kind.EFFECT && step.content != null)
                        .toList()));
  }

  /**
   * Has each conversation that led to an effect go on from the last other effect that came no
   * later.
   */
  public CompletableFuture<?> askAfresh(StepRecord effect) {
    return StepRecords.inTurn(
        effect.path.stream().filter(link -> link.conversation() != null).toList(),
        link -> journal.steps().thenCompose(all -> cut(all, effect, link)));
  }

  private CompletableFuture<?> cut(List<StepRecord> all, StepRecord effect, Link undone) {
    int lastKept =
        all.stream()
            .filter(step -> step.isBinding() && !step.id.equals(effect.id))
            .flatMap(step -> step.path.stream())
            .filter(link -> Objects.equals(link.conversation(), undone.conversation()))
            .mapToInt(Link::round)
            .filter(round -> round <= undone.round())
            .max()
            .orElse(-1);
    return journal.discard(
        step ->
            Objects.equals(step.conversation, undone.conversation())
                && step.round > lastKept
                && step.content != null);
  }

  /** Sets an effect's outcome and deletes its content, unless it has been called anew meanwhile. */
  public CompletableFuture<?> close(StepRecord effect, Outcome outcome) {
    return journal.with(
        open ->
            open.steps()
                .update(
                    effect.id,
                    now ->
                        now != null && now.order != effect.order
                            ? null
                            : Objects.requireNonNullElse(now, effect).withoutContent(outcome)));
  }
}
