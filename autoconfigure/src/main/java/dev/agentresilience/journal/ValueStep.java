package dev.agentresilience.journal;

import static dev.agentresilience.store.StoreFailures.await;
import static java.util.Objects.requireNonNull;
import static java.util.concurrent.CompletableFuture.completedFuture;

import dev.agentresilience.AgentRun;
import dev.agentresilience.RunStep.Kind;
import dev.agentresilience.RunStep.Outcome;
import dev.agentresilience.journal.key.Link;
import dev.agentresilience.journal.key.Occurrences.Occurrence;
import dev.agentresilience.value.UnfitValueException;
import dev.agentresilience.value.ValueCodec;
import java.util.Objects;
import org.jspecify.annotations.Nullable;
import org.springframework.core.ResolvableType;

/** One call of {@link AgentRun#step}. */
final class ValueStep<T extends @Nullable Object> {

  private final Place place;
  private final Journal journal;
  private final Occurrence occurrence;
  private final String name;
  private final ResolvableType type;

  ValueStep(Place place, Occurrence occurrence, String name, Class<T> type) {
    this.place = place;
    this.occurrence = occurrence;
    this.name = name;
    this.type = ResolvableType.forClass(type);
    journal = place.journal;
  }

  T get(Place.Work<T> work) throws Exception {
    boolean isRecorded = false;
    try {
      T value = replayOrRecord(work);
      isRecorded = true;
      return value;
    } finally {
      occurrence.hold(isRecorded);
    }
  }

  private T replayOrRecord(Place.Work<T> work) throws Exception {
    StepRecord recorded =
        await(journal.with(open -> completedFuture(open.steps().get(open.idOf(occurrence.key())))));
    if (recorded != null && recorded.content != null) {
      return valueOf(recorded);
    }
    checkType();
    Stopwatch watch = Stopwatch.start(journal.journals.time);
    journal.visits.enter(occurrence.key());
    Place inside =
        new Place(journal, place.pathInside(Link.to(occurrence.key())), place.occurrences);
    T value = work.call(inside);
    StepRecord step = watch.stamp(StepRecord.of(Kind.STEP, name, Outcome.SUCCEEDED));
    step.attempts = inside.takeAttempts();
    StepContents.pack(step, contentOf(value));
    StepRecord first =
        await(journal.with(open -> open.steps().putFirst(open.idOf(occurrence.key()), step)));
    return Objects.equals(first.content, step.content) ? value : valueOf(first);
  }

  private void checkType() {
    try {
      journal.journals.values.check(type);
    } catch (UnfitValueException unfit) {
      throw unfit(unfit);
    }
  }

  private String contentOf(T value) {
    try {
      return StepValues.write(journal.journals, value, type);
    } catch (UnfitValueException.TooLarge tooLarge) {
      throw journal.journals.limits.stepTooLarge(name);
    } catch (UnfitValueException unfit) {
      throw unfit(unfit);
    }
  }

  private IllegalArgumentException unfit(UnfitValueException why) {
    return new IllegalArgumentException(
        "Step %s cannot be recorded as %s: it %s. Use %s"
            .formatted(name, type, why.getMessage(), ValueCodec.STORABLE_TYPES));
  }

  @SuppressWarnings({
    "unchecked",
    "NullAway"
  }) // It was read as that type, and null as it was written.
  private T valueOf(StepRecord step) {
    try {
      return (T) StepValues.read(journal.journals, requireNonNull(StepContents.unpack(step)), type);
    } catch (UnfitValueException unfit) {
      throw new IllegalStateException(
          "The recorded value of step %s cannot be read as %s: it %s. Give the step a new name to do it again."
              .formatted(name, type, unfit.getMessage()));
    }
  }
}
