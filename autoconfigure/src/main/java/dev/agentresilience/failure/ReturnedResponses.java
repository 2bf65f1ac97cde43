package dev.agentresilience.failure;

import static dev.agentresilience.failure.ClientRow.Part.BODY;
import static dev.agentresilience.failure.ClientRow.Part.CODE;
import static dev.agentresilience.failure.ClientRow.Part.HEADERS;
import static dev.agentresilience.failure.ClientRow.Part.RESULT;
import static dev.agentresilience.failure.ClientRow.Part.STATUS;

import dev.agentresilience.Failure.Kind;
import dev.agentresilience.failure.ClientRow.Match;
import dev.agentresilience.time.HeaderTimes;
import java.util.List;
import java.util.Set;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.springframework.util.ClassUtils;

/** Reads one type of response that a client returns where others throw. It is known by name. */
record ReturnedResponses(ClientRow row, Class<?> type) implements ResponseReader {

  /**
   * Slack's client sends a request again after a dropped connection, and leaves no trace. These
   * errors are about the message, its channel or the token, so an earlier try has met them too.
   */
  private static final Set<String> SLACK_REFUSALS =
      Set.of(
          "channel_is_archived",
          "channel_not_found",
          "invalid_arguments",
          "invalid_auth",
          "invalid_blocks",
          "invalid_payload",
          "invalid_token",
          "is_archived",
          "missing_scope",
          "msg_too_long",
          "no_service",
          "no_text",
          "not_authed",
          "not_in_channel");

  /** A body that is still on the wire is the caller's, and is left unread. */
  static final List<ClientRow> ROWS =
      List.of(
          ClientRow.okHttp("okhttp3.Response", "").with(STATUS, "code"),
          ClientRow.okHttp("retrofit2.Response", "raw.")
              .with(STATUS, "code")
              .with(BODY, "errorBody.source.peek.inputStream")
              .with(RESULT, "body"),
          new ClientRow("feign.Response").with(STATUS, "status").with(HEADERS, "headers"),
          new ClientRow("com.slack.api.webhook.WebhookResponse")
              .with(STATUS, "getCode")
              .with(HEADERS, "getHeaders")
              .with(BODY, "getBody")
              .oneTryIf(response -> SLACK_REFUSALS.contains(String.valueOf(response.get(BODY)))),
          new ClientRow("com.slack.api.methods.SlackApiTextResponse")
              .with(RESULT, "isOk")
              .with(CODE, "getError")
              .with(HEADERS, "getHttpResponseHeaders"));

  /** One reader for each of the clients that are present. */
  static Stream<ResponseReader> readers() {
    return ROWS.stream()
        .filter(row -> ClassUtils.isPresent(row.type(), null))
        .map(row -> new ReturnedResponses(row, ClassUtils.resolveClassName(row.type(), null)));
  }

  @Override
  public @Nullable ErrorResponse errorIn(Object value) {
    Match response = new Match(row, type, value);
    return ErrorResponse.isError(response.status()) ? response.response() : null;
  }

  @Override
  public boolean isOfOneTry(Object value, boolean sendsOnce) {
    return new Match(row, type, value).isOfOneTry(sendsOnce);
  }

  /** Only Slack's Web API has a code, which it gives with {@code ok: false} under a 200. */
  @Override
  public @Nullable Verdict verdictOn(Object value) {
    Match response = new Match(row, type, value);
    String error = response.get(CODE) instanceof String code ? code : "";
    if (error.isEmpty() || response.has(RESULT, true)) {
      return null;
    }
    Kind kind =
        switch (error) {
          case "ratelimited", "rate_limited" -> Kind.THROTTLED;
          case "fatal_error", "internal_error", "request_timeout", "service_unavailable" ->
              Kind.TRANSIENT;
          default -> Kind.PERMANENT;
        };
    boolean retryable = Verdicts.isRetried(kind);
    String wait = new ErrorHeaders(response.response().headers()).first("retry-after");
    return new Verdict(
        kind,
        retryable ? HeaderTimes.seconds(wait) : null,
        retryable,
        SLACK_REFUSALS.contains(error),
        error.matches("\\w{1,64}") ? "Slack's " + error : "an error of Slack");
  }

  @Override
  public void discard(Object value) throws Exception {
    Object open = value instanceof AutoCloseable ? value : new Match(row, type, value).get(RESULT);
    if (open instanceof AutoCloseable body) {
      body.close();
    }
  }
}
