package dev.agentresilience.approval;

import static java.util.Collections.singletonList;
import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import com.fasterxml.jackson.annotation.JsonAutoDetect;
import com.fasterxml.jackson.annotation.JsonInclude;
import dev.agentresilience.Approval;
import dev.agentresilience.Approval.State;
import dev.agentresilience.approval.DecisionListener.Decision;
import dev.agentresilience.store.RecordKind;
import dev.agentresilience.store.StoredJson;
import dev.agentresilience.store.Versioned;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** A request as it is stored. Times are epoch milliseconds by the store's clock. */
@JsonAutoDetect(
    fieldVisibility = JsonAutoDetect.Visibility.ANY,
    isGetterVisibility = JsonAutoDetect.Visibility.NONE)
final class ApprovalRecord implements Versioned {
  static final RecordKind<ApprovalRecord> KIND = RecordKind.of("approval", ApprovalRecord.class, 2);
  static final int MOST_WAITING = 1_000;

  /** Among the askers, for all that are no task. */
  private static final String OTHERS = "";

  /** Longer JSON holds more than can be shown, so a call with it is treated as the code's own. */
  private static final int MOST_IN_INPUT = 1024 * 1024;

  /** It is 2 with edits, since a process that knows none would run the call unedited. */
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

  /** The task runs that have asked and may still use it; null where that is not known. */
  @JsonInclude(JsonInclude.Include.NON_NULL)
  @Nullable List<String> askers;

  /** Whether a durable run has asked. */
  @JsonInclude(JsonInclude.Include.NON_DEFAULT)
  boolean durable;

  /** Such a request is stored as expired, which every release can read. */
  @JsonInclude(JsonInclude.Include.NON_DEFAULT)
  boolean withdrawn;

  /** The JSON of a model's call, with any edits applied; null for a call of the code. */
  @JsonInclude(JsonInclude.Include.NON_NULL)
  @Nullable String input;

  @JsonInclude(JsonInclude.Include.NON_NULL)
  @Nullable String schema;

  /** In the form of the arguments; null where the person changed nothing. */
  @JsonInclude(JsonInclude.Include.NON_NULL)
  @Nullable Map<String, @Nullable Object> edits;

  @JsonInclude(JsonInclude.Include.NON_NULL)
  @Nullable String note;

  private ApprovalRecord() {}

  /** Stands where no request is, and none that is on its way may be. */
  static ApprovalRecord placeholder(String binding) {
    ApprovalRecord record = new ApprovalRecord();
    record.v = 1;
    record.id = ApprovalIds.next(binding);
    record.state = State.EXPIRED;
    return record;
  }

  static ApprovalRecord of(ApprovalRequest request, String binding, long now, Duration validFor) {
    ApprovalRecord record = new ApprovalRecord();
    record.v = 1;
    record.id = ApprovalIds.next(binding);
    record.tool = request.tool();
    record.arguments = request.arguments();
    record.denial = request.denial();
    record.run = request.run();
    record.scope = request.scope();
    record.requestedAt = now;
    record.expiresAt = now + validFor.toMillis();
    record.join(request.waiter());
    record.askers = new ArrayList<>();
    record.addAsker(request);
    ModelInput model = request.model();
    if (model != null && model.json().length() + model.schema().length() <= MOST_IN_INPUT) {
      record.input = model.json();
      record.schema = model.schema();
    }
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

  /** Whether that has changed anything. */
  boolean addAsker(ApprovalRequest request) {
    boolean turnsDurable = request.isDurable() && !durable;
    durable |= request.isDurable();
    return addAsker(requireNonNullElse(request.task(), OTHERS)) || turnsDurable;
  }

  private boolean addAsker(String asker) {
    if (askers == null || askers.contains(asker)) {
      return false;
    }
    String name = askers.size() < MOST_WAITING ? asker : OTHERS;
    return !askers.contains(name) && askers.add(name);
  }

  /**
   * Takes off a task run that has ended, and withdraws the request unless another caller has asked
   * too. It says whether that has changed anything.
   */
  boolean leave(String task, long now) {
    if (!is(State.PENDING, now) && !is(State.APPROVED, now)) {
      return false;
    }
    boolean wasWaiting = waiting.remove(task);
    boolean hasAsked = askers == null || askers.remove(task);
    if (hasAsked && requireNonNullElse(askers, waiting).isEmpty()) {
      withdraw();
    }
    return wasWaiting || hasAsked;
  }

  void withdraw() {
    state = State.EXPIRED;
    withdrawn = true;
    usedBy = null;
  }

  /** Keeps the edits that change something. */
  void edit(ArgumentEditor.Edited edited) {
    Map<String, @Nullable Object> changed = new LinkedHashMap<>(edited.shown());
    changed.entrySet().removeIf(edit -> isSame(edit.getValue(), arguments.get(edit.getKey())));
    if (!changed.isEmpty()) {
      v = 2;
      edits = changed;
      input = edited.json();
    }
  }

  /** Whether the call could be made again with this request's input, and has not been yet. */
  boolean offersInputTo(ApprovalRequest request) {
    return input != null && request.model() != null && !id.equals(request.follows());
  }

  ApprovedInput approvedInput() {
    return new ApprovedInput(id, requireNonNull(input));
  }

  /** Whether the call has been made with its edited input, and has got just what was approved. */
  boolean isFollowedBy(ApprovalRequest request) {
    if (edits == null
        || !id.equals(request.follows())
        || !tool.equals(request.tool())
        || !Objects.equals(scope, request.scope())
        || !Objects.equals(denial, request.denial())) {
      return false;
    }
    Map<String, @Nullable Object> approved = new LinkedHashMap<>(arguments);
    approved.putAll(edits);
    return Stream.concat(approved.keySet().stream(), request.arguments().keySet().stream())
        .allMatch(name -> isSame(approved.get(name), request.arguments().get(name)));
  }

  /** As JSON, since a number comes back from the store in the smallest type that holds it. */
  private static boolean isSame(@Nullable Object one, @Nullable Object other) {
    return StoredJson.write(singletonList(one)).equals(StoredJson.write(singletonList(other)));
  }

  /** Whether it waits, or its decision is yet to be used or still holds. */
  boolean isOpen(long now) {
    return is(State.PENDING, now) || is(State.APPROVED, now) || is(State.DENIED, now);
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
      case PENDING, EXPIRED, WITHDRAWN -> withdrawn ? Decision.WITHDRAWN : Decision.EXPIRED;
    };
  }

  Approval shown(long listedAt, long now) {
    boolean lapsed = now >= expiresAt && (state == State.PENDING || state == State.APPROVED);
    Map<String, @Nullable Object> changed = new LinkedHashMap<>();
    if (edits != null) {
      changed.putAll(edits);
    }
    return new StoredApproval(
        id,
        tool,
        Collections.unmodifiableMap(arguments),
        run,
        scope,
        Instant.ofEpochMilli(requestedAt),
        Instant.ofEpochMilli(state == State.PENDING ? listedAt : expiresAt),
        withdrawn ? State.WITHDRAWN : lapsed ? State.EXPIRED : state,
        decidedBy,
        decidedAt == null ? null : Instant.ofEpochMilli(decidedAt),
        Collections.unmodifiableMap(changed),
        note,
        input != null && schema != null);
  }
}
