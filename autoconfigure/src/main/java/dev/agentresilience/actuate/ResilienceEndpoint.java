package dev.agentresilience.actuate;

import dev.agentresilience.Approval;
import dev.agentresilience.UnknownOutcome;
import dev.agentresilience.call.Engine;
import dev.agentresilience.envelope.DomainEnvelope;
import dev.agentresilience.envelope.Envelope;
import dev.agentresilience.store.Operators;
import dev.agentresilience.store.StoreUnavailableException;
import dev.agentresilience.store.Stores;
import java.security.Principal;
import java.time.Instant;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.function.Supplier;
import org.apache.commons.logging.Log;
import org.apache.commons.logging.LogFactory;
import org.jspecify.annotations.Nullable;
import org.springframework.boot.actuate.endpoint.Access;
import org.springframework.boot.actuate.endpoint.OperationResponseBody;
import org.springframework.boot.actuate.endpoint.SecurityContext;
import org.springframework.boot.actuate.endpoint.annotation.ReadOperation;
import org.springframework.boot.actuate.endpoint.annotation.Selector;
import org.springframework.boot.actuate.endpoint.annotation.WriteOperation;
import org.springframework.boot.actuate.endpoint.web.WebEndpointResponse;
import org.springframework.boot.actuate.endpoint.web.annotation.WebEndpoint;
import org.springframework.util.StringUtils;
import tools.jackson.databind.json.JsonMapper;

/** Shows domains, the envelope and what waits for a person, and takes that person's decision. */
@WebEndpoint(id = ResilienceEndpoint.ID, defaultAccess = Access.READ_ONLY)
public final class ResilienceEndpoint {
  public static final String ID = "agentresilience";

  private static final Log log = LogFactory.getLog(ResilienceEndpoint.class);

  private final Engine engine;
  private final Supplier<Envelope> envelope;
  private final Stores stores;
  private final InboxRoutes inbox;
  private final ConsoleRoutes console;

  public ResilienceEndpoint(
      Engine engine,
      Supplier<Envelope> envelope,
      Stores stores,
      InboxRoutes inbox,
      ConsoleRoutes console) {
    this.engine = engine;
    this.envelope = envelope;
    this.stores = stores;
    this.inbox = inbox;
    this.console = console;
  }

  /**
   * The whole state. The last three hold the oldest 100, and are null while the store is
   * unreachable.
   */
  public record Overview(
      Map<String, DomainState> domains,
      List<DomainEnvelope> envelope,
      String store,
      ConsoleRoutes.Paused paused,
      @Nullable List<InboxRoutes.DeadLetter> deadLetters,
      @Nullable List<Approval> pendingApprovals,
      @Nullable List<UnknownOutcome> unknownOutcomes)
      implements OperationResponseBody {}

  /** How many things an action was carried out on. */
  public record Changed(int changed) implements OperationResponseBody {}

  /** Why a request was refused. */
  public record Refusal(String message) implements OperationResponseBody {}

  @ReadOperation
  public Overview overview() {
    return new Overview(
        DomainState.ofAll(engine),
        envelope.get().domains(),
        stores.type().name().toLowerCase(Locale.ROOT),
        console.paused(),
        ifReachable(inbox::oldestDeadLetters),
        ifReachable(() -> inbox.approvals(null, Paging.FIRST).approvals()),
        ifReachable(() -> inbox.outcomes(Paging.FIRST).unknownOutcomes()));
  }

  private static <T> @Nullable T ifReachable(Supplier<T> read) {
    try {
      return read.get();
    } catch (StoreUnavailableException unreachable) {
      return null;
    }
  }

  @ReadOperation
  public WebEndpointResponse<?> read(
      SecurityContext security,
      @Selector String section,
      @Nullable String id,
      @Nullable String scope,
      @Nullable String afterId,
      @Nullable Instant afterSince,
      @Nullable Integer limit) {
    return answer(
        () -> {
          Paging page =
              new Paging(scope, afterId, afterSince, limit == null ? Paging.FIRST.limit() : limit);
          return switch (section) {
            case "console" -> new WebEndpointResponse<>(ConsolePage.HTML, ConsolePage.TYPE);
            case "live" -> new WebEndpointResponse<>(console.live(security.getPrincipal()));
            case "outcomes" -> new WebEndpointResponse<>(inbox.outcomes(page));
            case "approvals" -> new WebEndpointResponse<>(inbox.approvals(id, page));
            case "runs" -> new WebEndpointResponse<>(inbox.run(id));
            case "dead-letters" -> new WebEndpointResponse<>(inbox.deadLetters(page));
            case "archive" -> new WebEndpointResponse<>(inbox.archive(page));
            default -> new WebEndpointResponse<>(WebEndpointResponse.STATUS_NOT_FOUND);
          };
        });
  }

  /**
   * Settles an unknown outcome, or decides on an approval.
   *
   * @param result JSON text, because the actuator takes only flat values
   * @param by who decides; where a user is logged in, that user does
   */
  @WriteOperation
  public WebEndpointResponse<?> decide(
      SecurityContext security,
      @Selector String section,
      @Selector String id,
      @Selector String decision,
      @Nullable String result,
      @Nullable String by) {
    return answer(
        () -> {
          String route = section + "/" + decision;
          String who = operator(security, by, "");
          inbox.decide(route, id, result, who);
          logAction(who, route, id);
          return new WebEndpointResponse<>(WebEndpointResponse.STATUS_NO_CONTENT);
        });
  }

  /** Acts on what has a name or an id of any text, which is therefore never in a path. */
  @WriteOperation
  public WebEndpointResponse<?> act(
      SecurityContext security,
      @Selector String section,
      @Selector String action,
      @Nullable String id,
      @Nullable String task,
      @Nullable String name,
      @Nullable String by) {
    return answer(
        () -> {
          String route = section + "/" + action;
          String who = operator(security, by, "anonymous");
          int changed = 1;
          switch (route) {
            case "dead-letters/replay" -> changed = inbox.replay(id, task);
            case "dead-letters/discard" -> inbox.discard(id);
            case "domains/pause", "domains/resume" ->
                console.setDomainPaused(name, action.equals("pause"), who);
            case "tasks/pause", "tasks/resume" ->
                console.setTaskPaused(name, action.equals("pause"), who);
            default ->
                throw new IllegalArgumentException(
                    "Use dead-letters/replay or /discard, or domains or tasks with /pause or /resume");
          }
          logAction(who, route, section.equals("dead-letters") ? (id != null ? id : task) : name);
          return new WebEndpointResponse<>(new Changed(changed));
        });
  }

  private static String operator(SecurityContext security, @Nullable String by, String unnamed) {
    Principal user = security.getPrincipal();
    String who = user != null ? user.getName() : StringUtils.hasText(by) ? by : unnamed;
    Operators.checkName(who);
    return who;
  }

  /** As JSON strings, so that no text can pass for another line or field. */
  private static void logAction(String who, String action, @Nullable String subject) {
    JsonMapper json = JsonMapper.shared();
    log.info(
        "Operator action: by=%s action=%s on=%s"
            .formatted(json.writeValueAsString(who), action, json.writeValueAsString(subject)));
  }

  private static WebEndpointResponse<?> answer(Supplier<WebEndpointResponse<?>> work) {
    try {
      return work.get();
    } catch (StoreUnavailableException unreachable) {
      return new WebEndpointResponse<>(WebEndpointResponse.STATUS_SERVICE_UNAVAILABLE);
    } catch (IllegalArgumentException | IllegalStateException refused) {
      return new WebEndpointResponse<>(
          new Refusal(String.valueOf(refused.getMessage())),
          WebEndpointResponse.STATUS_BAD_REQUEST);
    }
  }
}
