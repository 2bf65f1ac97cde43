package dev.agentresilience.agent;

import static dev.agentresilience.store.StoreFailures.await;
import static java.util.concurrent.CompletableFuture.completedFuture;

import dev.agentresilience.journal.RecordedTool;
import dev.agentresilience.journal.RecordedTool.Reply;
import java.util.concurrent.CompletableFuture;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * A tool call in a recorded conversation: what the model saw of it is replayed, or else recorded.
 */
final class RecordedToolStep<R> {

  private final Conversation conversation;
  private final ModelToolCall<R> call;
  private final RecordedTool journal;

  RecordedToolStep(Conversation conversation, ModelToolCall<R> call, RecordedTool journal) {
    this.conversation = conversation;
    this.call = call;
    this.journal = journal;
  }

  CompletableFuture<ToolReply<R>> start() {
    Reply recorded = conversation.ending() == null ? journal.recorded() : null;
    if (recorded != null) {
      conversation.takeCutOff(call.name, call.input);
      return completedFuture(replay(recorded));
    }
    CompletableFuture<ToolReply<R>> made =
        new ToolStep<>(conversation, call, journal.enter()).start();
    // The AI library goes on in the thread that completes this, which must not be the store's.
    return made.isDone()
        ? completedFuture(await(made.thenCompose(this::record)))
        : made.thenCompose(this::record)
            .thenApplyAsync(Function.identity(), conversation.tools.engine().resumingExecutor());
  }

  private ToolReply<R> replay(Reply recorded) {
    return recorded.isFailure()
        ? new ToolReply<>(
            null, new ReplayedFailureException(recorded.text()), recorded.text(), null)
        : new ToolReply<>(call.fromRecorded(recorded.text()), null, null, null);
  }

  private CompletableFuture<ToolReply<R>> record(ToolReply<R> reply) {
    ToolReply<R> made = reply.ending() == null ? call.asModelSees(reply) : reply;
    Reply seen = seenByModel(made);
    if (seen == null) {
      return completedFuture(made);
    }
    return journal
        .record(seen)
        .handle(
            (first, failure) -> {
              if (failure == null) {
                return first.equals(seen) ? made : replay(first);
              }
              RuntimeException ending = conversation.endWith(failure);
              return new ToolReply<>(null, ending, ModelErrorMessage.ofLeftOut(call.name), ending);
            });
  }

  /** Null where the model sees nothing, so that the next attempt makes the call again. */
  private @Nullable Reply seenByModel(ToolReply<R> made) {
    if (made.ending() != null) {
      return null;
    }
    if (made.message() != null) {
      return new Reply(made.message(), true);
    }
    if (made.thrown() != null) {
      conversation.interrupt(made.thrown());
    }
    return made.result() == null ? null : new Reply(call.recordedFormOf(made.result()), false);
  }
}
