package dev.agentresilience.actuate;

import dev.agentresilience.Approval;
import dev.agentresilience.TaskRun;
import dev.agentresilience.UnknownOutcome;
import dev.agentresilience.approval.StoredApproval;
import java.time.Instant;
import java.util.List;
import org.jspecify.annotations.Nullable;
import org.springframework.boot.actuate.endpoint.OperationResponseBody;
import tools.jackson.databind.json.JsonMapper;

/** One page of the console's inbox. It is no API, and changes with the page. */
record InboxPage(List<Card> cards) implements OperationResponseBody {

  /**
   * Something that waits for a person.
   *
   * @param name of its tool or task
   * @param time with the id, where the next page goes on
   * @param text the arguments' JSON, since a browser would round their numbers; or else the key or
   *     the error
   * @param shape of the result that an unknown outcome takes
   */
  record Card(
      String id,
      String name,
      @Nullable String runId,
      @Nullable String scope,
      @Nullable Instant time,
      @Nullable String text,
      boolean editable,
      boolean denied,
      @Nullable String shape) {

    static Card of(Approval request) {
      return new Card(
          request.id(),
          request.tool(),
          request.runId(),
          request.scope(),
          request.expiresAt(),
          JsonMapper.shared().writeValueAsString(request.arguments()),
          request instanceof StoredApproval stored && stored.editable(),
          false,
          null);
    }

    static Card of(UnknownOutcome outcome, @Nullable String shape, @Nullable TaskRun run) {
      return new Card(
          outcome.id(),
          outcome.tool(),
          run == null ? null : run.id(),
          outcome.scope(),
          outcome.since(),
          outcome.key(),
          false,
          false,
          shape);
    }

    static Card of(TaskRun dead, boolean denied) {
      return new Card(
          dead.id(),
          dead.task(),
          dead.id(),
          dead.scope(),
          dead.since(),
          dead.lastError(),
          false,
          denied,
          null);
    }
  }
}
