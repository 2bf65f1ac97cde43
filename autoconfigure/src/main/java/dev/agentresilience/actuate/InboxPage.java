package dev.agentresilience.actuate;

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
   */
  record Card(
      String id,
      String name,
      @Nullable String runId,
      @Nullable String scope,
      @Nullable Instant time,
      @Nullable String text) {}

  /** The arguments go as text, since a browser would round their numbers. */
  static InboxPage of(InboxRoutes.Requests page) {
    return new InboxPage(
        page.approvals().stream()
            .map(
                each ->
                    new Card(
                        each.id(),
                        each.tool(),
                        each.runId(),
                        each.scope(),
                        each.expiresAt(),
                        JsonMapper.shared().writeValueAsString(each.arguments())))
            .toList());
  }

  static InboxPage of(InboxRoutes.Unknown page) {
    return new InboxPage(
        page.unknownOutcomes().stream()
            .map(
                each ->
                    new Card(
                        each.id(),
                        each.tool(),
                        null,
                        each.scope(),
                        each.since(),
                        "key " + each.key()))
            .toList());
  }

  static InboxPage of(InboxRoutes.Runs page) {
    return new InboxPage(
        page.runs().stream()
            .map(
                each ->
                    new Card(
                        each.id(),
                        each.task(),
                        each.id(),
                        each.scope(),
                        each.since(),
                        each.lastError()))
            .toList());
  }
}
