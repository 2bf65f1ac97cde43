package dev.agentresilience.effect;

import com.fasterxml.jackson.annotation.JsonAutoDetect;
import com.fasterxml.jackson.annotation.JsonInclude;
import dev.agentresilience.effect.arguments.Fingerprint;
import dev.agentresilience.store.RecordKind;
import dev.agentresilience.store.Versioned;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.TreeMap;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.springframework.util.ReflectionUtils;

/**
 * An effect as it is stored. Times are milliseconds since the store created the record, so that the
 * first write needs no reading of the store's clock.
 */
@JsonAutoDetect(
    fieldVisibility = JsonAutoDetect.Visibility.ANY,
    isGetterVisibility = JsonAutoDetect.Visibility.NONE)
@JsonInclude(JsonInclude.Include.NON_NULL)
final class EffectRecord implements Versioned {
  /** From the start of an undo on. A process that knows no undo must leave such a record alone. */
  private static final int UNDO_VERSION = 2;

  static final RecordKind<EffectRecord> KIND =
      RecordKind.of("effect", EffectRecord.class, UNDO_VERSION);

  /** The list of running and unknown records. A running one falls due when its lease runs out. */
  static final String UNRESOLVED = "unsettled";

  /** The list of applied records that tasks hold. One falls due when its retention is over. */
  static final String HELD = "held";

  /** Bounds a record that every task run replays. Each further one has an {@link EffectUse}. */
  private static final int MAX_HOLDERS = 32;

  enum State {
    RUNNING,
    UNKNOWN,
    APPLIED,
    NOT_APPLIED
  }

  int v;
  State state = State.UNKNOWN;
  String tool = "";
  String key = "";
  @Nullable String scope;
  String arguments = "";

  /** Of the arguments of an effect that has a key. A process that knows none drops it. */
  @Nullable Fingerprint fingerprint;

  /** A digest of all that a model wrote, where its tool ignores some of that. */
  @Nullable String wording;

  @Nullable String owner;
  long leaseUntil;

  /** For each call whose body may be running, the later of its lease and its attempt's deadline. */
  Map<String, Long> senders = new TreeMap<>();

  /** When the last of the bodies that are no longer in {@link #senders} had ended. */
  long quietAt;

  /**
   * When the first ambiguous attempt was noticed; null while there has been none. The name is
   * stored.
   */
  @Nullable Long doubtSince;

  long firstSentAt;

  /** Whether all that was sent went to a service that de-duplicates. */
  boolean repeatable;

  /** The result's JSON; null where it could not be stored. */
  @Nullable String result;

  /** The operator who resolved it. */
  @Nullable String by;

  /** The task runs that may replay this effect; null where there are none. */
  @Nullable List<String> holders;

  /** When the retention of an applied record is over. */
  @Nullable Long keptUntil;

  /**
   * For a tool with an undo, see {@link EffectClaim#madeIn}. A process that knows none drops it.
   */
  @Nullable String origin;

  /** The id of the record of an undo that has begun. */
  @Nullable String undo;

  /** How often it has been undone; null for never. */
  private @Nullable Integer generation;

  private EffectRecord() {}

  static EffectRecord of(EffectKey key, ArgumentMatch arguments) {
    EffectRecord record = new EffectRecord();
    record.v = 1;
    record.tool = key.tool();
    record.key = key.shown();
    record.scope = key.scope();
    record.arguments = arguments.hash;
    record.fingerprint = arguments.fingerprint;
    record.wording = arguments.wording;
    return record;
  }

  EffectRecord copy() {
    EffectRecord copy = new EffectRecord();
    ReflectionUtils.shallowCopyFieldState(this, copy);
    copy.senders = new TreeMap<>(senders);
    return copy;
  }

  @Override
  public int v() {
    return v;
  }

  @Override
  public boolean hasRequiredFields() {
    return state != null && senders != null;
  }

  boolean isResolved() {
    return state == State.APPLIED || state == State.NOT_APPLIED;
  }

  void addHolder(String holder) {
    List<String> known = Objects.requireNonNullElse(holders, List.of());
    if (!known.contains(holder) && known.size() < MAX_HOLDERS) {
      holders = Stream.concat(known.stream(), Stream.of(holder)).toList();
    }
  }

  boolean isHeldBy(String holder) {
    return holders != null && holders.contains(holder);
  }

  boolean mayHaveMoreHolders() {
    return holders != null && holders.size() >= MAX_HOLDERS;
  }

  boolean hasLiveOwner(long now) {
    return state == State.RUNNING && now < leaseUntil;
  }

  /** The time after which nothing that is known of can still be sent. */
  long lastSendEndsAt() {
    return senders.values().stream().reduce(quietAt, Math::max);
  }

  /** Removes an owner whose lease has run out, and leaves the outcome unknown. */
  void displaceOwner(long now) {
    if (owner != null) {
      doubtSince = Objects.requireNonNullElse(doubtSince, leaseUntil);
      quietAt = Math.max(quietAt, leaseUntil);
      owner = null;
      state = State.UNKNOWN;
    }
    // Each dead process would otherwise leave an entry for ever.
    senders.values().stream()
        .filter(until -> until < now)
        .forEach(until -> quietAt = Math.max(quietAt, until));
    senders.values().removeIf(until -> until < now);
  }

  void resolve(State outcome, @Nullable String resultJson, @Nullable String operator) {
    state = outcome;
    result = resultJson;
    by = operator;
    owner = null;
    doubtSince = null;
    senders.clear();
  }

  int generation() {
    return generation == null ? 0 : generation;
  }

  void setGeneration(int undone) {
    if (undone > 0) {
      generation = undone;
      v = UNDO_VERSION;
    }
  }

  boolean isAppliedIn(int wanted) {
    return state == State.APPLIED && generation() == wanted;
  }

  void beginUndo(String undoId) {
    undo = undoId;
    v = UNDO_VERSION;
  }

  void finishUndo() {
    setGeneration(generation() + 1);
    resolve(State.NOT_APPLIED, null, null);
    undo = null;
    origin = null;
    keptUntil = null;
  }
}
