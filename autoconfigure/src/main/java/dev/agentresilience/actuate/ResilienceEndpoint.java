package dev.agentresilience.actuate;

import dev.agentresilience.Approval;
import dev.agentresilience.Outcomes;
import dev.agentresilience.UnknownOutcome;
import dev.agentresilience.call.Domain;
import dev.agentresilience.call.Engine;
import dev.agentresilience.domain.Policies;
import dev.agentresilience.effect.StoredOutcome;
import dev.agentresilience.envelope.DomainEnvelope;
import dev.agentresilience.envelope.Envelope;
import dev.agentresilience.quota.QuotaStatus;
import dev.agentresilience.store.StoreUnavailableException;
import dev.agentresilience.store.Stores;
import java.security.Principal;
import java.time.Instant;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import org.springframework.boot.actuate.endpoint.Access;
import org.springframework.boot.actuate.endpoint.InvalidEndpointRequestException;
import org.springframework.boot.actuate.endpoint.OperationResponseBody;
import org.springframework.boot.actuate.endpoint.SecurityContext;
import org.springframework.boot.actuate.endpoint.annotation.ReadOperation;
import org.springframework.boot.actuate.endpoint.annotation.Selector;
import org.springframework.boot.actuate.endpoint.annotation.WriteOperation;
import org.springframework.boot.actuate.endpoint.web.WebEndpointResponse;
import org.springframework.boot.actuate.endpoint.web.annotation.WebEndpoint;
import tools.jackson.core.JacksonException;
import tools.jackson.databind.DeserializationFeature;
import tools.jackson.databind.json.JsonMapper;

/** Shows domains, the envelope and what waits for a person, and takes that person's decision. */
@WebEndpoint(id = "agentresilience", defaultAccess = Access.READ_ONLY)
public final class ResilienceEndpoint {
  private static final String OUTCOMES = "outcomes";
  private static final int PAGE = 100;
  private static final JsonMapper JSON =
      JsonMapper.builder().enable(DeserializationFeature.USE_BIG_DECIMAL_FOR_FLOATS).build();

  private final Engine engine;
  private final Supplier<Envelope> envelope;
  private final Stores stores;
  private final Outcomes outcomes;
  private final TaskRoutes tasks;
  private final ApprovalRoutes approvals;

  public ResilienceEndpoint(
      Engine engine,
      Supplier<Envelope> envelope,
      Stores stores,
      Outcomes outcomes,
      TaskRoutes tasks,
      ApprovalRoutes approvals) {
    this.engine = engine;
    this.envelope = envelope;
    this.stores = stores;
    this.outcomes = outcomes;
    this.tasks = tasks;
    this.approvals = approvals;
  }

  /**
   * The whole state.
   *
   * @param deadLetters the oldest 100; null while the store cannot be reached
   * @param pendingApprovals the oldest 100; null while the store cannot be reached
   * @param unknownOutcomes the oldest 100; null while the store cannot be reached
   */
  public record Overview(
      Map<String, DomainState> domains,
      List<DomainEnvelope> envelope,
      String store,
      @Nullable List<TaskRoutes.DeadLetter> deadLetters,
      @Nullable List<Approval> pendingApprovals,
      @Nullable List<UnknownOutcome> unknownOutcomes)
      implements OperationResponseBody {}

  /** One domain in this process. */
  public record DomainState(
      String breaker,
      int permitsAvailable,
      int queued,
      double retryBudget,
      QuotaStatus quota,
      List<String> undeclaredCalls) {}

  /** One page of unknown outcomes. */
  public record Page(List<UnknownOutcome> unknownOutcomes) implements OperationResponseBody {}

  @ReadOperation
  public Overview overview() {
    Map<String, DomainState> domains = new LinkedHashMap<>();
    for (Domain domain : engine.domains()) {
      Policies policies = domain.policies();
      domains.put(
          domain.name(),
          new DomainState(
              policies.breaker().state(),
              policies.permits().available(),
              policies.permits().queued(),
              policies.budget().balance(),
              domain.quota().status(),
              domain.undeclaredCalls()));
    }
    return new Overview(
        domains,
        envelope.get().domains(),
        stores.type().name().toLowerCase(Locale.ROOT),
        tasks.oldestDeadLetters(),
        approvals.oldestPending(),
        oldestUnknown());
  }

  private @Nullable List<UnknownOutcome> oldestUnknown() {
    try {
      return outcomes.unknown(null, null, PAGE);
    } catch (StoreUnavailableException unreachable) {
      return null;
    }
  }

  /** A page goes on after the {@code id} and {@code since} of the last entry of the page before. */
  @ReadOperation
  public WebEndpointResponse<?> list(
      @Selector String section,
      @Nullable String id,
      @Nullable String scope,
      @Nullable String afterId,
      @Nullable Instant afterSince,
      @Nullable Integer limit) {
    if (TaskRoutes.SECTIONS.contains(section)) {
      return tasks.list(section, id, scope, afterId, afterSince, limit);
    }
    if (!section.equals(OUTCOMES) && !section.equals(ApprovalRoutes.SECTION)) {
      return new WebEndpointResponse<>(WebEndpointResponse.STATUS_NOT_FOUND);
    }
    if ((afterId == null) != (afterSince == null)) {
      throw invalid("Give both afterId and afterSince, or neither");
    }
    UnknownOutcome after =
        afterId == null || afterSince == null
            ? null
            : new StoredOutcome(afterId, "", "", null, afterSince);
    try {
      if (section.equals(ApprovalRoutes.SECTION)) {
        return new WebEndpointResponse<>(approvals.list(id, scope, afterId, afterSince, limit));
      }
      return new WebEndpointResponse<>(
          new Page(outcomes.unknown(scope, after, limit == null ? PAGE : limit)));
    } catch (StoreUnavailableException unreachable) {
      return new WebEndpointResponse<>(WebEndpointResponse.STATUS_SERVICE_UNAVAILABLE);
    } catch (IllegalArgumentException refused) {
      throw invalid(String.valueOf(refused.getMessage()));
    }
  }

  /**
   * Settles an unknown outcome, or decides on an approval.
   *
   * @param result JSON text, because the actuator takes only flat values
   * @param by who decides; where a user is logged in, that user does
   */
  @WriteOperation
  public WebEndpointResponse<Void> decide(
      SecurityContext security,
      @Selector String section,
      @Selector String id,
      @Selector String decision,
      @Nullable String result,
      @Nullable String by) {
    Principal user = security.getPrincipal();
    String who = user != null ? user.getName() : Objects.requireNonNullElse(by, "");
    try {
      switch (section + "/" + decision) {
        case OUTCOMES + "/applied" ->
            outcomes.markApplied(
                id, result == null ? null : JSON.readValue(result, Object.class), who);
        case OUTCOMES + "/not-applied" -> outcomes.markNotApplied(id, who);
        case ApprovalRoutes.SECTION + "/approve" -> approvals.approve(id, who);
        case ApprovalRoutes.SECTION + "/deny" -> approvals.deny(id, who);
        default ->
            throw invalid(
                "Use outcomes/<id>/applied or /not-applied, or approvals/<id>/approve or /deny");
      }
      return new WebEndpointResponse<>(WebEndpointResponse.STATUS_NO_CONTENT);
    } catch (StoreUnavailableException unreachable) {
      return new WebEndpointResponse<>(WebEndpointResponse.STATUS_SERVICE_UNAVAILABLE);
    } catch (JacksonException malformed) {
      throw invalid("The result must be JSON text");
    } catch (IllegalArgumentException | IllegalStateException refused) {
      throw invalid(String.valueOf(refused.getMessage()));
    }
  }

  /** Replays the dead letter with an id or all those of a task, or discards one. */
  @WriteOperation
  public WebEndpointResponse<?> act(
      @Selector String section,
      @Selector String action,
      @Nullable String id,
      @Nullable String task) {
    return tasks.act(section + "/" + action, id, task);
  }

  private static InvalidEndpointRequestException invalid(String why) {
    return new InvalidEndpointRequestException(why, why);
  }
}
