package dev.agentresilience.actuate;

import static java.util.Objects.requireNonNullElse;

import dev.agentresilience.Approval;
import dev.agentresilience.UnknownOutcome;
import dev.agentresilience.engine.Engine;
import dev.agentresilience.envelope.DomainEnvelope;
import dev.agentresilience.envelope.Envelope;
import dev.agentresilience.store.StoreUnavailableException;
import dev.agentresilience.store.setup.Stores;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import org.springframework.boot.actuate.endpoint.Access;
import org.springframework.boot.actuate.endpoint.OperationResponseBody;
import org.springframework.boot.actuate.endpoint.SecurityContext;
import org.springframework.boot.actuate.endpoint.annotation.ReadOperation;
import org.springframework.boot.actuate.endpoint.annotation.Selector;
import org.springframework.boot.actuate.endpoint.annotation.WriteOperation;
import org.springframework.boot.actuate.endpoint.web.WebEndpointResponse;
import org.springframework.boot.actuate.endpoint.web.annotation.WebEndpoint;

/** Shows domains, the envelope and what waits for a person, and takes that person's decision. */
@WebEndpoint(id = ResilienceEndpoint.ID, defaultAccess = Access.READ_ONLY)
public final class ResilienceEndpoint {
  public static final String ID = "agentresilience";

  private final Engine engine;
  private final Supplier<Envelope> envelope;
  private final Stores stores;
  private final InboxRoutes inbox;
  private final ConsoleRoutes console;
  private final RunRoutes runs;
  private final SpendingRoutes spending;
  private final ActionHistory actions;

  public ResilienceEndpoint(
      Engine engine,
      Supplier<Envelope> envelope,
      Stores stores,
      InboxRoutes inbox,
      ConsoleRoutes console,
      RunRoutes runs,
      SpendingRoutes spending) {
    this.runs = runs;
    this.spending = spending;
    this.engine = engine;
    this.envelope = envelope;
    this.stores = stores;
    this.inbox = inbox;
    this.console = console;
    actions = new ActionHistory(stores.records());
  }

  /**
   * The whole state. The last three hold the oldest 100, and are null while the store is
   * unreachable.
   */
  public record Overview(
      Map<String, DomainSnapshot> domains,
      List<DomainEnvelope> envelope,
      String store,
      ConsoleRoutes.Paused paused,
      @Nullable List<InboxRoutes.DeadLetter> deadLetters,
      @Nullable List<Approval> pendingApprovals,
      @Nullable List<UnknownOutcome> unknownOutcomes)
      implements OperationResponseBody {}

  /** How many things an action was carried out on. */
  record Changed(int changed) implements OperationResponseBody {}

  /** Why a request was refused. */
  record Refusal(String message) implements OperationResponseBody {}

  @ReadOperation
  public Overview overview() {
    return new Overview(
        DomainSnapshot.ofAll(engine),
        envelope.get().domains(),
        stores.typeName(),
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

  /** The path is taken whole, because a single selector does not match {@code /console/}. */
  @ReadOperation
  public WebEndpointResponse<?> read(
      SecurityContext security,
      @Selector(match = Selector.Match.ALL_REMAINING) String[] path,
      @Nullable String task,
      @Nullable String state,
      @Nullable String from,
      @Nullable String id,
      @Nullable String scope,
      @Nullable String afterId,
      @Nullable String afterScope,
      @Nullable Instant afterSince,
      @Nullable Integer limit) {
    return answer(
        () -> {
          Paging page =
              new Paging(
                  scope,
                  afterId,
                  afterScope,
                  afterSince,
                  limit == null ? Paging.FIRST.limit() : limit);
          return switch (String.join("/", path)) {
            case "console" -> new WebEndpointResponse<>(ConsolePage.HTML, ConsolePage.TYPE);
            case "live" ->
                new WebEndpointResponse<>(
                    console.live(security.getPrincipal(), envelope.get(), stores.typeName()));
            case "live-approvals" -> new WebEndpointResponse<>(inbox.approvalCards(page));
            case "live-outcomes" -> new WebEndpointResponse<>(inbox.outcomeCards(page));
            case "live-dead-letters" -> new WebEndpointResponse<>(inbox.deadLetterCards(page));
            case "live-runs" ->
                new WebEndpointResponse<>(runs.search(new RunFilter(id, task, scope, state), from));
            case "live-run" ->
                new WebEndpointResponse<>(runs.detail(required(id), scope, from, actions));
            case "live-spending" -> new WebEndpointResponse<>(spending.read(scope));
            case "live-actions" -> new WebEndpointResponse<>(actions.newestFirst(page));
            case "actions" -> new WebEndpointResponse<>(actions.page(id, page));
            case "outcomes" -> new WebEndpointResponse<>(inbox.outcomes(page));
            case "approvals" -> new WebEndpointResponse<>(inbox.approvals(id, page));
            case "runs" -> new WebEndpointResponse<>(inbox.runs(required(id), page));
            case "dead-letters" -> new WebEndpointResponse<>(inbox.deadLetters(page));
            case "archive" -> new WebEndpointResponse<>(inbox.archive(page));
            default -> new WebEndpointResponse<>(WebEndpointResponse.STATUS_NOT_FOUND);
          };
        });
  }

  private static String required(@Nullable String id) {
    if (id == null) {
      throw new IllegalArgumentException("Give the run's id");
    }
    return id;
  }

  /**
   * Resolves an unknown outcome, or decides on an approval.
   *
   * @param result JSON text, because the actuator takes only flat values
   * @param edits of an approval, as the text of a JSON object
   * @param note of a denial
   * @param by who decides; where a user is logged in, that user does
   */
  @WriteOperation
  public WebEndpointResponse<?> decide(
      SecurityContext security,
      @Selector String section,
      @Selector String id,
      @Selector String decision,
      @Nullable String result,
      @Nullable String edits,
      @Nullable String note,
      @Nullable String by) {
    return answer(
        () -> {
          String route = section + "/" + decision;
          Operator who = Operator.of(security.getPrincipal(), by, "");
          actions.carryOut(
              who,
              route,
              inbox.subjectOf(section, id),
              () -> {
                inbox.decide(route, id, result, edits, note, who.name());
                return 1;
              });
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
      @Nullable String scope,
      @Nullable String task,
      @Nullable String name,
      @Nullable String by) {
    return answer(
        () -> {
          String route = section + "/" + action;
          Operator who = Operator.of(security.getPrincipal(), by, "anonymous");
          int changed =
              section.equals("dead-letters") || section.equals("runs")
                  ? changeRuns(who, route, id, scope, task)
                  : actions.carryOut(
                      who,
                      route,
                      Subject.named(requireNonNullElse(name, "")),
                      () -> {
                        console.setPaused(route, name, who.name());
                        return 1;
                      });
          return new WebEndpointResponse<>(new Changed(changed));
        });
  }

  private int changeRuns(
      Operator who,
      String route,
      @Nullable String id,
      @Nullable String scope,
      @Nullable String task) {
    if (route.equals("dead-letters/replay") && task != null && id == null) {
      return actions.carryOut(
          who,
          "dead-letters/replay-all",
          new Subject(task, scope, null, null),
          () -> inbox.replayAll(task, scope));
    }
    if (id == null || task != null) {
      throw new IllegalArgumentException("Give the run's id, or else a task to replay");
    }
    String owner = inbox.scopeOfRun(id, scope);
    return actions.carryOut(
        who,
        route,
        new Subject(id, owner, null, null),
        () -> {
          inbox.changeRun(route, owner, id, who.name());
          return 1;
        });
  }

  private static WebEndpointResponse<?> answer(Supplier<WebEndpointResponse<?>> work) {
    try {
      return work.get();
    } catch (StoreUnavailableException unreachable) {
      // A driver's message can name hosts and users, so only this one is passed on.
      return new WebEndpointResponse<>(
          StoreUnavailableException.troubleOf(unreachable)
                  == StoreUnavailableException.Trouble.KEY_MISSING
              ? new Refusal(String.valueOf(unreachable.getMessage()))
              : null,
          WebEndpointResponse.STATUS_SERVICE_UNAVAILABLE);
    } catch (IllegalArgumentException | IllegalStateException refused) {
      return new WebEndpointResponse<>(
          new Refusal(String.valueOf(refused.getMessage())),
          WebEndpointResponse.STATUS_BAD_REQUEST);
    }
  }
}
