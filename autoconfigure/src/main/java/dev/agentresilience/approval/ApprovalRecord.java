package dev.agentresilience.approval;

import com.fasterxml.jackson.annotation.JsonAutoDetect;
import com.fasterxml.jackson.annotation.JsonInclude;
import dev.agentresilience.Approval;
import dev.agentresilience.Approval.State;
import dev.agentresilience.approval.DecisionListener.Decision;
import dev.agentresilience.store.RecordKind;
import dev.agentresilience.store.Versioned;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** A request as it is stored. Times are epoch milliseconds by the store's clock. */
@JsonAutoDetect(
    fieldVisibility = JsonAutoDetect.Visibility.ANY,
    isGetterVisibility = JsonAutoDetect.Visibility.NONE)
final class ApprovalRecord implements Versioned {
  static final RecordKind<ApprovalRecord> KIND = RecordKind.of("approval", ApprovalRecord.class, 1);
  static final int MOST_WAITING = 1_000;

  int v;
  String id = "";
  State state = State.PENDING;
  String tool = "";
  Map<String, @Nullable Object> arguments = new LinkedHashMap<>();
  @Nullable String run;
  @Nullable String scope;
  long requestedAt;
  long expiresAt;
  @Nullable String decidedBy;
  @Nullable Long decidedAt;

  /** Where a denial holds its key; see {@link Denials}. */
  @JsonInclude(JsonInclude.Include.NON_NULL)
  @Nullable String denial;

  /** The token of the call that has used it, which alone may give it back. */
  @Nullable String usedBy;

  /** The runs that have asked and have not been told of the decision. */
  List<String> waiting = new ArrayList<>();

  private ApprovalRecord() {}

  static ApprovalRecord of(ApprovalRequest request, String binding, long now, Duration validFor) {
    ApprovalRecord record = new ApprovalRecord();
    record.v = 1;
    record.id = ApprovalIds.next(binding);
    record.tool = request.tool();
    record.arguments = request.arguments();
    record.denial = Denials.idOf(request.scope(), request.tool(), request.key(), request.run());
    record.run = request.run();
    record.scope = request.scope();
    record.requestedAt = now;
    record.expiresAt = now + validFor.toMillis();
    record.join(request.waiter());
    return record;
  }

  @Override
  public int v() {
    return v;
  }

  @Override
  public boolean hasRequiredFields() {
    return state != null && waiting != null;
  }

  /** Whether the run is new to it. */
  boolean join(@Nullable String asking) {
    return asking != null
        && waiting.size() < MOST_WAITING
        && !waiting.contains(asking)
        && waiting.add(asking);
  }

  boolean is(State wanted, long now) {
    return state == wanted && now < expiresAt;
  }

  /** Ends a request that nobody has decided in time, and says whether it was one. */
  boolean expire(long now) {
    boolean due = state == State.PENDING && now >= expiresAt;
    if (due) {
      state = State.EXPIRED;
    }
    return due;
  }

  /** A decision holds for as long as the request could wait. */
  void decide(State decision, String by, long now) {
    state = decision;
    decidedBy = by;
    decidedAt = now;
    expiresAt = endOfDecisionAt(now);
  }

  long endOfDecisionAt(long now) {
    return now + (expiresAt - requestedAt);
  }

  Decision decision() {
    return switch (state) {
      case APPROVED, USED -> Decision.APPROVED;
      case DENIED -> Decision.DENIED;
      case PENDING, EXPIRED -> Decision.EXPIRED;
    };
  }

  Approval shown(long listedAt, long now) {
    boolean lapsed = now >= expiresAt && (state == State.PENDING || state == State.APPROVED);
    return new StoredApproval(
        id,
        tool,
        Collections.unmodifiableMap(arguments),
        run,
        scope,
        Instant.ofEpochMilli(requestedAt),
        Instant.ofEpochMilli(state == State.PENDING ? listedAt : expiresAt),
        lapsed ? State.EXPIRED : state,
        decidedBy,
        decidedAt == null ? null : Instant.ofEpochMilli(decidedAt));
  }
}
