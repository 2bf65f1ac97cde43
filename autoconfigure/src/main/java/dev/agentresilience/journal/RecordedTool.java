package dev.agentresilience.journal;

import static java.util.Objects.requireNonNull;

import dev.agentresilience.RunStep.Kind;
import dev.agentresilience.RunStep.Outcome;
import dev.agentresilience.journal.key.Link;
import dev.agentresilience.journal.key.Occurrences;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/** One tool call of a model in a journal. */
public final class RecordedTool {

  /**
   * What the model has seen of it.
   *
   * @param isFailure whether the text is the line about a failure, and no result
   */
  public record Reply(String text, boolean isFailure) {}

  private final RecordedRound round;
  private final Journal journal;
  private final StoredSteps steps;
  private final String id;
  private final String name;
  private final Stopwatch watch;
  private final Place inside;

  RecordedTool(RecordedRound round, StoredSteps steps, String id, String name) {
    RecordedConversation conversation = round.conversation;
    this.round = round;
    this.steps = steps;
    this.id = id;
    this.name = name;
    journal = conversation.journal;
    watch = Stopwatch.start(journal.journals.time);
    Link link = new Link(id, conversation.key(), round.number, conversation.parallel);
    inside = new Place(journal, conversation.place.pathInside(link), new Occurrences());
  }

  /** Null where the tool must be invoked. */
  public @Nullable Reply recorded() {
    StepRecord step = steps.get(id);
    return step == null || step.content == null ? null : replyOf(step);
  }

  /** The place of what the tool does. */
  public Place enter() {
    journal.visits.enter(id);
    return inside;
  }

  /** Gives an equal reply, or that of a process which has recorded its own first. */
  public CompletableFuture<Reply> record(Reply reply) {
    Outcome outcome = reply.isFailure ? Outcome.FAILED : Outcome.SUCCEEDED;
    StepRecord step = watch.stamp(StepRecord.of(Kind.TOOL, name, outcome));
    step.conversation = round.conversation.key();
    step.round = round.number;
    step.attempts = inside.takeAttempts();
    StepContents.pack(step, reply.text);
    return journal
        .with(open -> steps.putFirst(id, step))
        .thenApply(
            first ->
                first.outcome == outcome && Objects.equals(first.content, step.content)
                    ? reply
                    : replyOf(first));
  }

  private static Reply replyOf(StepRecord step) {
    return new Reply(requireNonNull(StepContents.unpack(step)), step.outcome == Outcome.FAILED);
  }
}
