package dev.agentresilience.model;

import static java.util.Objects.requireNonNull;

import dev.agentresilience.CallRejectedException;
import dev.agentresilience.Failure;
import dev.agentresilience.RejectionReason;
import dev.agentresilience.alert.Alerts;
import dev.agentresilience.call.spec.ToolSpec;
import dev.agentresilience.engine.Engine;
import dev.agentresilience.failure.Causes;
import dev.agentresilience.failure.Disposition;
import dev.agentresilience.failure.FailureRules;
import dev.agentresilience.failure.Verdict;
import dev.agentresilience.scope.OwnCredentials;
import dev.agentresilience.time.Timekeeper;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.function.Function;
import java.util.function.IntFunction;
import org.apache.commons.logging.Log;
import org.apache.commons.logging.LogFactory;
import org.jspecify.annotations.Nullable;

/** Models in the order in which they are asked, and the rule for moving from one to the next. */
public final class ModelChain {
  private static final Log log = LogFactory.getLog(ModelChain.class);
  private static final Set<RejectionReason> ENDED_BY_WAITING =
      Set.of(RejectionReason.QUOTA, RejectionReason.COOLDOWN, RejectionReason.BULKHEAD_FULL);

  private final FailureRules rules;
  private final List<Pool> pools;
  private final Pool last;
  private final List<GuardedModel> models = new ArrayList<>();
  private final List<ChainMember> members = new ArrayList<>();
  private final int listed;

  /** The settings name at least one model, and its domains have been defined. */
  public ModelChain(
      Engine engine, FailureRules rules, Alerts alerts, Timekeeper time, ChatSettings settings) {
    this.rules = rules;
    List<ChatSettings.Entry> entries = settings.models();
    listed = entries.size();
    Map<Object, Pool> byName = new LinkedHashMap<>();
    for (int index = 0; index < listed; index++) {
      ChatSettings.Entry entry = entries.get(index);
      members.add(new ChainMember(index, entry, engine.domain(entry.domain()), alerts, time));
      byName
          .computeIfAbsent(
              Objects.requireNonNullElse(entry.pool(), index), name -> new Pool(settings.maxWait()))
          .members
          .add(members.get(index));
    }
    pools = List.copyOf(byName.values());
    last = pools.get(pools.size() - 1);
    long maxWait = Timekeeper.nanosOf(settings.maxWait());
    for (ChatSettings.Entry entry : entries) {
      boolean isLast = !endsInPool() && last.members.get(0).index == models.size();
      models.add(new GuardedModel(engine, entry, isLast ? Long.MAX_VALUE : maxWait));
    }
    if (endsInPool()) {
      last.members.forEach(
          each -> models.add(new GuardedModel(engine, each.entry, Long.MAX_VALUE)));
    }
  }

  private boolean endsInPool() {
    return last.members.size() > 1;
  }

  /**
   * The guards that a position can name: one for each entry, and then a second for each member of a
   * last pool, which waits as long as its domain allows.
   */
  public List<GuardedModel> models() {
    return List.copyOf(models);
  }

  /** The models that can be sent one request in the worst case, the first first. */
  public List<ToolSpec> worstCase() {
    List<GuardedModel> asked = new ArrayList<>(models.subList(0, listed));
    if (endsInPool()) {
      Comparator<ChainMember> byAttempts =
          Comparator.comparingInt(member -> member.domain.settings().retry().maxAttempts());
      asked.add(models.get(Collections.max(last.members, byAttempts).index));
    }
    return asked.stream().map(GuardedModel::spec).toList();
  }

  /**
   * Asks the model at each index until one answers.
   *
   * @param authors the domains that have answered the conversation so far, oldest first
   * @param hasOwnKey whether the request carries a key, which only the first model's bean is given
   */
  public <T> T call(List<String> authors, boolean hasOwnKey, IntFunction<T> ask) {
    Position position = start(authors, hasOwnKey);
    while (true) {
      try {
        T answer = ask.apply(position.index());
        position.answered();
        return answer;
      } catch (RuntimeException failure) {
        if (!position.movesOnAfter(failure)) {
          throw (RuntimeException) position.failure();
        }
      }
    }
  }

  /** For an adapter that cannot block, and so asks the models itself. */
  public Position start(List<String> authors) {
    return start(authors, false);
  }

  public Position start(List<String> authors, boolean hasOwnKey) {
    return new Position(authors, hasOwnKey);
  }

  /**
   * The forms of a request for one of {@link #models}, less those whose options it has refused.
   *
   * @param optionsOf a value that is equal for forms with the same options
   */
  public <T> RequestForms<T> formsFor(
      GuardedModel model, List<T> forms, Function<T, Object> optionsOf) {
    int index = models.indexOf(model);
    ChainMember member = index < listed ? members.get(index) : last.members.get(index - listed);
    return new RequestForms<>(member, rules, forms, optionsOf);
  }

  /** Which model of the chain one request has reached. */
  public final class Position {
    private final List<String> authors;
    private final @Nullable String beanWithOwnKey;
    private final List<ChainMember> notAsked = new ArrayList<>(pools.get(0).members);

    /** Members of the last pool that were left only because they would have had to wait. */
    private final List<ChainMember> worthWaitingFor = new ArrayList<>();

    private int place;
    private ChainMember member;
    private boolean waits;
    private boolean hasOwnKeyFailed;
    private boolean mayReturnToThrottled = true;
    private @Nullable Throwable reported;

    private Position(List<String> authors, boolean hasOwnKey) {
      this.authors = authors;
      // An equal of the first model would answer under the application's key.
      member = hasOwnKey ? notAsked.remove(0) : takeNotAsked();
      beanWithOwnKey = hasOwnKey ? member.entry.bean() : null;
    }

    /** The model to ask now, in {@link #models}. */
    public int index() {
      return waits ? listed + last.members.indexOf(member) : member.index;
    }

    /** Notes that this model has answered, which resolves its alert. */
    public void answered() {
      if (!hasOwnKey()) {
        member.answered();
      }
    }

    private boolean hasOwnKey() {
      return member.entry.bean().equals(beanWithOwnKey);
    }

    /** Takes that model's failure, and says whether another is to be asked. */
    public boolean movesOnAfter(Throwable failure) {
      if (endsTheCall(failure)) {
        Causes.suppress(failure, reported);
        reported = failure;
        return false;
      }
      boolean isFirst = reported == null;
      if (reported == null) {
        reported = failure;
      } else {
        Causes.suppress(reported, failure);
      }
      if (listed == 1) {
        return false;
      }
      Verdict verdict =
          rules.ofThrown(failure, member.domain.settings().retry().transientExceptions());
      boolean isRefusal =
          verdict.kind() == Failure.Kind.PERMANENT
              && Disposition.of(failure) == Disposition.TOOLS_OWN;
      ModelFaults.Fault fault = isRefusal ? ModelFaults.in(failure, rules.statusIn(failure)) : null;
      note(failure, verdict, fault);
      // A later model's refusal can be its own in words that no rule knows.
      if (isFirst && isRefusal && fault == null && !mayBeAcceptedByAnother(failure)) {
        return false;
      }
      ChainMember left = member;
      // Otherwise any bad key would get answers at the application's cost.
      hasOwnKeyFailed |= hasOwnKey() && mayBeTheKeys(failure, verdict, fault);
      do {
        if (!advance()) {
          return false;
        }
      } while (hasOwnKeyFailed && !hasOwnKey());
      log.info(
          "Asking model %s in place of %s: cause=\"%s\""
              .formatted(
                  member.entry.name(),
                  left.entry.name(),
                  failure instanceof CallRejectedException rejection
                      ? rejection.reason()
                      : verdict.cause()));
      return true;
    }

    /**
     * A model may refuse what another wrote earlier, for want of a signature or of reasoning. No
     * list can say which does, since a name may be an alias.
     */
    private boolean mayBeAcceptedByAnother(Throwable refusal) {
      return ModelFaults.findsPromptTooLong(refusal)
          || (!ModelFaults.hasFiltered(refusal)
              && !authors.stream().allMatch(member.entry.domain()::equals));
    }

    private void note(Throwable failure, Verdict verdict, ModelFaults.@Nullable Fault fault) {
      // A tenant's own key says nothing of how the model serves others.
      boolean isTheModels = !OwnCredentials.caused(failure);
      if (isTheModels && fault != null) {
        member.refused(fault, verdict.cause());
      }
      if (isTheModels && isUnusable(verdict, fault)) {
        member.avoid();
      }
      if (waits || !isInLastPool()) {
        return;
      }
      // A rejection has sent nothing. The worst case allows for one return after requests.
      if (failure instanceof CallRejectedException rejection) {
        if (ENDED_BY_WAITING.contains(rejection.reason())) {
          worthWaitingFor.add(member);
        }
      } else if (verdict.kind() == Failure.Kind.THROTTLED && mayReturnToThrottled) {
        mayReturnToThrottled = false;
        worthWaitingFor.add(member);
      }
    }

    private boolean advance() {
      if (notAsked.isEmpty() && place < pools.size() - 1) {
        notAsked.addAll(pools.get(++place).members);
      }
      if (!notAsked.isEmpty()) {
        member = takeNotAsked();
      } else if (!worthWaitingFor.isEmpty()) {
        member = last.choose(worthWaitingFor, List.of());
        worthWaitingFor.remove(member);
        waits = true;
      } else {
        return false;
      }
      return true;
    }

    private ChainMember takeNotAsked() {
      ChainMember chosen = pools.get(place).choose(notAsked, authors);
      notAsked.remove(chosen);
      return chosen;
    }

    private boolean isInLastPool() {
      return endsInPool() && place == pools.size() - 1;
    }

    /** What the caller gets: the first failure, with the later ones suppressed. */
    public Throwable failure() {
      return requireNonNull(reported);
    }
  }

  /** An option may be one request's alone. */
  private static boolean isUnusable(Verdict verdict, ModelFaults.@Nullable Fault fault) {
    return verdict.kind() == Failure.Kind.EXHAUSTED
        || (fault != null && fault != ModelFaults.Fault.OPTION);
  }

  /** An unknown name counts, since providers say that of a model which the key may not use. */
  private static boolean mayBeTheKeys(
      Throwable failure, Verdict verdict, ModelFaults.@Nullable Fault fault) {
    if (failure instanceof CallRejectedException rejection) {
      return switch (rejection.reason()) {
        case QUOTA, COOLDOWN -> true;
        case BREAKER_OPEN -> !OwnCredentials.metOutage(rejection);
        default -> false;
      };
    }
    return verdict.kind() == Failure.Kind.THROTTLED || isUnusable(verdict, fault);
  }

  /** No model can make up for these, and the caller must see them. */
  private static boolean endsTheCall(Throwable failure) {
    return switch (Disposition.of(failure)) {
      case UNKNOWN_OUTCOME, NEVER, STOP_RUN, WAIT, APPROVAL -> true;
      case NO_CAPACITY, TOOLS_OWN -> failure instanceof Error;
    };
  }
}
