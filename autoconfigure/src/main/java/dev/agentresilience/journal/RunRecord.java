package dev.agentresilience.journal;

import com.fasterxml.jackson.annotation.JsonInclude;
import dev.agentresilience.journal.key.Ids;
import dev.agentresilience.journal.key.TaskRef;
import dev.agentresilience.store.Content;
import dev.agentresilience.store.Digests;
import dev.agentresilience.store.RecordKind;
import dev.agentresilience.store.Versioned;
import java.time.Duration;
import java.util.Objects;
import java.util.UUID;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * A durable run as it is stored. It falls due when its retention ends, or when its task is to be
 * looked up again.
 *
 * @param group lists its steps. It is random, so that a later run of the same id shares none.
 * @param tokensBefore those that were spent before its last replay as a dead letter
 * @param costGrants how often a person has granted it run.max-cost again; null for never
 */
@JsonInclude(JsonInclude.Include.NON_NULL)
record RunRecord(
    int v,
    String id,
    @Nullable String scope,
    String group,
    State state,
    @Nullable TaskRef task,
    long tokensBefore,
    @Nullable Integer costGrants)
    implements Versioned {

  static final RecordKind<RunRecord> KIND = RecordKind.of("run", RunRecord.class, 1);
  static final String LIST = "runs";

  enum State {
    OPEN,
    /** Its content has been deleted. */
    FINISHED,
    /** Some of its steps may be gone, so none may be replayed. */
    REMOVING
  }

  static RunRecord begin(@Nullable String tenant, String id, @Nullable TaskRef task) {
    return new RunRecord(
        1, id, tenant, Ids.of(UUID.randomUUID().toString()), State.OPEN, task, 0, null);
  }

  static String keyOf(@Nullable String tenant, String id) {
    return Digests.id(tenant, id);
  }

  RunRecord in(State next) {
    return new RunRecord(v, id, scope, group, next, task, tokensBefore, costGrants);
  }

  int grants() {
    return costGrants == null ? 0 : costGrants;
  }

  RunRecord withGrants(int grants) {
    return new RunRecord(v, id, scope, group, state, task, tokensBefore, grants);
  }

  /** The id of the total that holds its cost. It is stored. */
  String totalId() {
    return "run-" + group;
  }

  RunRecord of(@Nullable TaskRef owner, long tokens) {
    return new RunRecord(v, id, scope, group, state, owner, tokens, costGrants);
  }

  /** Grouped by id, for a caller with no tenant. */
  Content<RunRecord> dueIn(Duration wait) {
    return Content.of(this).listed(LIST, Digests.id(id), wait);
  }

  @Override
  public boolean hasRequiredFields() {
    return Stream.of(id, group, state).allMatch(Objects::nonNull);
  }
}
