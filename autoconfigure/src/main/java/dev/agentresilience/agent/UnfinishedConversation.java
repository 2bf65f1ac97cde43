package dev.agentresilience.agent;

import dev.agentresilience.call.Attempt;
import dev.agentresilience.call.Call;
import dev.agentresilience.failure.Causes;
import dev.agentresilience.failure.Disposition;
import dev.agentresilience.run.Run;
import dev.agentresilience.run.UnfinishedWork;
import java.util.Comparator;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * A conversation in a task that a failure has ended, and the rules by which the task's attempt ends
 * with that failure too, whoever catches it on the way.
 *
 * @param inCall the guarded call in whose body the conversation was held
 * @param inTool the other conversation's tool call in which it was held
 */
record UnfinishedConversation(
    RuntimeException failure, int rank, @Nullable Call inCall, @Nullable ToolFailures inTool)
    implements UnfinishedWork.Part {

  static void note(Conversation conversation, RuntimeException failure) {
    UnfinishedWork work = conversation.run.unfinishedWork();
    if (work != null) {
      Attempt around = Attempt.in(conversation.context);
      work.add(
          new UnfinishedConversation(
              failure,
              rankOf(failure),
              around == null ? null : around.call(),
              conversation.enclosingTool));
    }
  }

  /**
   * A failure that comes out of a guarded call's body is left to that call. It may retry or fall
   * back, the model may do without it, and plain code may catch it.
   */
  @Override
  public boolean isLeftTo(Object call, Throwable thrown) {
    return inCall == call && Causes.contains(thrown, failure);
  }

  /** What ended a conversation inside this tool call, even if the tool then returned. */
  static @Nullable RuntimeException inside(Run run, ToolFailures tool) {
    UnfinishedWork.Part part = strictest(run, known -> tool.encloses(known.inTool));
    return part == null ? null : part.failure();
  }

  /**
   * What the attempt must end with instead of its own ending, or null.
   *
   * @param thrown null if the task's method returned
   */
  static @Nullable RuntimeException failureInsteadOf(Run run, @Nullable Throwable thrown) {
    UnfinishedWork.Part part = strictest(run, known -> true);
    if (part == null) {
      return null;
    }
    boolean stands =
        thrown != null && (Causes.contains(thrown, part.failure()) || rankOf(thrown) < part.rank());
    return stands ? null : part.failure();
  }

  private static UnfinishedWork.@Nullable Part strictest(
      Run run, Predicate<UnfinishedConversation> counts) {
    UnfinishedWork work = run.unfinishedWork();
    return work == null
        ? null
        : work.parts().stream()
            .filter(part -> counts.test((UnfinishedConversation) part))
            .min(Comparator.comparingInt(UnfinishedWork.Part::rank))
            .orElse(null);
  }

  @SuppressWarnings("EnumOrdinal") // They are declared in this order for this purpose.
  private static int rankOf(Throwable failure) {
    return Disposition.of(failure).ordinal();
  }
}
