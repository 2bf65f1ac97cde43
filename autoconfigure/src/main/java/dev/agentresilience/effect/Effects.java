package dev.agentresilience.effect;

import static dev.agentresilience.store.StoreFailures.await;

import dev.agentresilience.Outcomes;
import dev.agentresilience.effect.arguments.Arguments;
import dev.agentresilience.store.RecordStore;
import dev.agentresilience.store.Visibility;
import dev.agentresilience.time.Timekeeper;
import dev.agentresilience.value.ValueCodec;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import org.apache.commons.logging.Log;
import org.apache.commons.logging.LogFactory;
import org.jspecify.annotations.Nullable;
import org.springframework.util.ClassUtils;

/** The effects of one application: its tools, and the claims that this process has under way. */
public final class Effects {
  private static final Log log = LogFactory.getLog(Effects.class);

  private static final Duration UNKNOWN_TOOLS_RETENTION = Duration.ofDays(7);

  private final EffectRecords records;
  private final ResultCodec codec;
  private final Timekeeper time;
  private final @Nullable String application;
  private final long roundTripNanos;
  private final Map<String, EffectSpec> tools = new ConcurrentHashMap<>();
  private final Set<EffectClaim> activeClaims = ConcurrentHashMap.newKeySet();
  private final UnknownOutcomeCount unknown;

  /**
   * Creates it with no tools.
   *
   * @param application the store's key prefix, which keeps applications apart at a shared service
   * @param roundTrip the longest that the store takes to answer
   */
  public Effects(
      RecordStore store,
      ResultCodec codec,
      Timekeeper time,
      @Nullable String application,
      Duration roundTrip) {
    records = new EffectRecords(store);
    this.codec = codec;
    this.time = time;
    this.application = application;
    roundTripNanos = Timekeeper.nanosOf(roundTrip);
    unknown = new UnknownOutcomeCount(records, time);
  }

  public void register(EffectSpec tool) {
    tools.put(tool.name(), tool);
  }

  public boolean hasTools() {
    return !tools.isEmpty();
  }

  /**
   * A claim on which, once it has been acquired or refused, the call must call {@code release} or
   * {@code applied}.
   */
  public EffectClaim claim(EffectSpec tool, EffectKey key, String argumentHash) {
    return new EffectClaim(this, tool, key, new ArgumentMatch(argumentHash), records, time);
  }

  /** The same for an effect with a key, whose record may be older than its arguments' classes. */
  public EffectClaim claim(EffectSpec tool, EffectKey key, Arguments arguments) {
    return new EffectClaim(this, tool, key, new ArgumentMatch(arguments, key), records, time);
  }

  /** Adds what a key that holds an object was before a deploy. */
  public CompletableFuture<EffectIdentity> withFormerKeys(EffectSpec tool, EffectIdentity name) {
    return new KeyIndex(records)
        .enter(name, tool.settings().retention().multipliedBy(2))
        .thenApply(name::formerly);
  }

  /** Finds the record for a call outside any run. */
  public CompletableFuture<RunEffects.Found> findOutsideRun(EffectIdentity name) {
    return RunEffects.findOutsideRun(records, name);
  }

  /** Finds the records for one attempt of a run. The holder is null outside a task. */
  public RunEffects inRun(
      EffectSpec tool, String group, @Nullable String holder, RunEffects.EarlierAttempts earlier) {
    return new RunEffects(records, time, tool, group, holder, earlier);
  }

  /** A tool that this process lacks gets the given retention. */
  public Outcomes outcomes(Duration defaultRetention, Visibility visibility) {
    return new StoredOutcomes(
        records, time, codec, tools::get, unknown, defaultRetention, visibility);
  }

  /**
   * What a person needs to settle an effect.
   *
   * @param shape an example of its result's JSON; null where it takes no result here
   * @param holders the task runs that have used it
   */
  public record Details(String tool, @Nullable String shape, List<String> holders) {}

  /** Empty where there is no such record, or it cannot be read. It blocks. */
  public Optional<Details> detailsOf(String id) {
    EffectRecord record = StoredOutcomes.isId(id) ? await(records.get(id)).value() : null;
    if (record == null) {
      return Optional.empty();
    }
    EffectSpec tool = tools.get(record.tool);
    boolean hasResult = tool != null && !ClassUtils.isVoidType(tool.resultType().toClass());
    return Optional.of(
        new Details(
            record.tool,
            hasResult ? values().exampleOf(Objects.requireNonNull(tool).resultType()) : null,
            Objects.requireNonNullElse(record.holders, List.of())));
  }

  /** For the undo of an effect. */
  public EffectUndo undoOf(String tool, String id) {
    EffectSpec spec = tools.get(tool);
    return new EffectUndo(
        records, time, id, spec == null ? UNKNOWN_TOOLS_RETENTION : spec.settings().retention());
  }

  /** Reads a stored result of a registered tool, or throws {@link UnfitResultException}. */
  public @Nullable Object resultOf(String tool, @Nullable String json) {
    return read(Objects.requireNonNull(tools.get(tool)), json);
  }

  public ValueCodec values() {
    return codec.values();
  }

  public UnknownOutcomeCount unknownCount() {
    return unknown;
  }

  /** The claims that are running or still have something to write. */
  public int activeClaims() {
    return activeClaims.size();
  }

  public void forgetClaims() {
    activeClaims.clear();
  }

  void began(EffectClaim claim) {
    activeClaims.add(claim);
  }

  void ended(EffectClaim claim) {
    activeClaims.remove(claim);
  }

  void sawUnknown() {
    unknown.atLeastOne();
  }

  @Nullable String application() {
    return application;
  }

  long roundTripNanos() {
    return roundTripNanos;
  }

  /** Null where the result cannot be stored, which must not hide that the effect happened. */
  @Nullable String write(EffectSpec tool, @Nullable Object result) {
    try {
      return codec.write(result, tool.resultType(), tool.settings().maxResultSize().toBytes());
    } catch (UnfitResultException unfit) {
      log.warn(
          "Tool "
              + tool.name()
              + " was applied, but later calls cannot get its result from the store: "
              + unfit.getMessage());
      return null;
    }
  }

  @Nullable Object read(EffectSpec tool, @Nullable String json) {
    if (json == null) {
      throw new UnfitResultException("The result was not stored");
    }
    return codec.read(json, tool.resultType());
  }
}
