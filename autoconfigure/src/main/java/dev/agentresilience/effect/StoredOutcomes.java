package dev.agentresilience.effect;

import static dev.agentresilience.store.StoreFailures.await;

import dev.agentresilience.Outcomes;
import dev.agentresilience.UnknownOutcome;
import dev.agentresilience.effect.EffectRecord.State;
import dev.agentresilience.store.OperatorNames;
import dev.agentresilience.store.Pages;
import dev.agentresilience.store.RecordStore.Cursor;
import dev.agentresilience.store.Stored;
import dev.agentresilience.store.Visibility;
import dev.agentresilience.time.Timekeeper;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.function.Function;
import java.util.regex.Pattern;
import org.apache.commons.logging.Log;
import org.apache.commons.logging.LogFactory;
import org.jspecify.annotations.Nullable;

/**
 * Lists unknown outcomes and stores an operator's decisions about them.
 *
 * @param tools gives null for a tool that this process lacks
 */
record StoredOutcomes(
    EffectRecords records,
    Timekeeper time,
    ResultCodec codec,
    Function<String, @Nullable EffectSpec> tools,
    UnknownOutcomeCount count,
    Duration defaultRetention,
    Visibility visibility)
    implements Outcomes {

  private static final Log log = LogFactory.getLog(StoredOutcomes.class);
  private static final Pattern ID = Pattern.compile("[A-Za-z0-9_-]{1,128}");

  @Override
  public List<UnknownOutcome> unknown() {
    return unknown(null, null, Pages.MOST);
  }

  @Override
  public List<UnknownOutcome> unknown(
      @Nullable String scope, @Nullable UnknownOutcome after, int limit) {
    Pages.checkLimit(limit);
    return visibility.list(scope, visible -> page(visible, after, limit));
  }

  private List<UnknownOutcome> page(
      @Nullable String scope, @Nullable UnknownOutcome after, int limit) {
    Cursor cursor =
        after == null ? null : new Cursor(after.since().toEpochMilli(), checked(after.id()));
    return await(records.unknown().inGroup(Pages.groupOf(scope)).after(cursor).page(limit)).stream()
        .map(StoredOutcomes::entry)
        .toList();
  }

  /** A record that cannot be read is listed all the same, so that it is not overlooked. */
  static UnknownOutcome entry(Stored<EffectRecord> stored) {
    EffectRecord record = stored.value();
    Instant since = Instant.ofEpochMilli(stored.dueAt());
    return record == null
        ? new StoredOutcome(stored.id(), "", "", null, since)
        : new StoredOutcome(stored.id(), record.tool, record.key, record.scope, since);
  }

  @Override
  public void markApplied(String id, @Nullable Object result, String by) {
    EffectSpec tool = toolOf(id);
    if (tool == null && result != null) {
      throw new IllegalArgumentException(
          "This process has no tool of that name, so it cannot check a result. Give none.");
    }
    try {
      String json =
          tool == null
              ? null
              : codec.writeFromOperator(
                  result, tool.resultType(), tool.settings().maxResultSize().toBytes());
      resolve(id, tool, State.APPLIED, json, by);
    } catch (UnfitResultException unfit) {
      throw new IllegalArgumentException(unfit.getMessage(), unfit);
    }
  }

  @Override
  public void markNotApplied(String id, String by) {
    resolve(id, toolOf(id), State.NOT_APPLIED, null, by);
  }

  private @Nullable EffectSpec toolOf(String id) {
    Stored<EffectRecord> stored = await(records.get(checked(id)));
    if (!stored.exists()) {
      throw noSuchOutcome();
    }
    EffectRecord record = stored.requireValue();
    if (!visibility.includes(record.scope)) {
      throw noSuchOutcome();
    }
    return tools.apply(record.tool);
  }

  private void resolve(
      String id, @Nullable EffectSpec tool, State outcome, @Nullable String result, String by) {
    OperatorNames.checkName(by);
    EffectRecordUpdater cell =
        new EffectRecordUpdater(
            records, time, id, tool == null ? defaultRetention : tool.settings().retention());
    EffectRecordUpdater.View after =
        await(
            cell.update(
                (record, now) -> {
                  if (record == null) {
                    throw noSuchOutcome();
                  }
                  if (outcome != State.APPLIED || !hasLostItsResult(record, tool)) {
                    requireUnknown(record, now);
                  }
                  record.resolve(outcome, result, by);
                  return record;
                },
                true));
    if (after.record() == null) {
      throw new IllegalStateException("A newer version has taken over the record");
    }
    log.info("An operator marked outcome " + id + " as " + outcome);
    count.outdate();
    count.recount().handle((counted, unreachable) -> true).join();
  }

  /** A result that can be read is never replaced, since a caller may have acted on it. */
  private boolean hasLostItsResult(EffectRecord record, @Nullable EffectSpec tool) {
    return record.state == State.APPLIED
        && tool != null
        && !codec.canRead(record.result, tool.resultType());
  }

  private static void requireUnknown(EffectRecord record, StoreTimeBounds now) {
    if (record.isResolved()) {
      throw new IllegalStateException("The outcome is already " + record.state);
    }
    if (record.hasLiveOwner(now.earliest())) {
      throw new IllegalStateException(
          "A call is working on this effect. Try again when it has ended.");
    }
  }

  static boolean isId(String id) {
    return ID.matcher(id).matches();
  }

  private static String checked(String id) {
    if (!isId(id)) {
      throw noSuchOutcome();
    }
    return id;
  }

  private static IllegalArgumentException noSuchOutcome() {
    return new IllegalArgumentException("There is no outcome with that id");
  }
}
