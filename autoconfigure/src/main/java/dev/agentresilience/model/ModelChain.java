package dev.agentresilience.model;

import static java.util.Objects.requireNonNull;

import dev.agentresilience.CallRejectedException;
import dev.agentresilience.Failure;
import dev.agentresilience.alert.Alerts;
import dev.agentresilience.call.spec.Domain;
import dev.agentresilience.engine.Engine;
import dev.agentresilience.failure.Causes;
import dev.agentresilience.failure.Disposition;
import dev.agentresilience.failure.FailureRules;
import dev.agentresilience.failure.Verdict;
import dev.agentresilience.time.Timekeeper;
import java.util.ArrayList;
import java.util.List;
import java.util.function.IntFunction;
import org.apache.commons.logging.Log;
import org.apache.commons.logging.LogFactory;
import org.jspecify.annotations.Nullable;

/** Models in the order in which they are asked, and the rule for moving from one to the next. */
public final class ModelChain {
  private static final Log log = LogFactory.getLog(ModelChain.class);

  private final FailureRules rules;
  private final List<GuardedModel> models = new ArrayList<>();
  private final List<Domain> domains = new ArrayList<>();
  private final List<ModelHealth> health = new ArrayList<>();

  /** The settings name at least one model, and its domains have been defined. */
  public ModelChain(Engine engine, FailureRules rules, Alerts alerts, ChatSettings settings) {
    this.rules = rules;
    for (ChatSettings.Entry entry : settings.models()) {
      boolean hasSuccessor = models.size() < settings.models().size() - 1;
      long maxWait = hasSuccessor ? Timekeeper.nanosOf(settings.maxWait()) : Long.MAX_VALUE;
      models.add(new GuardedModel(engine, entry, maxWait));
      domains.add(engine.domain(entry.domain()));
      health.add(new ModelHealth(alerts, entry));
    }
  }

  public List<GuardedModel> models() {
    return List.copyOf(models);
  }

  /** Asks the model at each index until one answers. */
  public <T> T call(IntFunction<T> ask) {
    Position position = start();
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
  public Position start() {
    return new Position();
  }

  /** Which model of the chain one request has reached. */
  public final class Position {
    private int index;
    private @Nullable Throwable reported;

    private Position() {}

    /** The model to ask now. */
    public int index() {
      return index;
    }

    /** Notes that this model has answered, which resolves its alert. */
    public void answered() {
      health.get(index).answered();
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
      if (models.size() == 1) {
        return false;
      }
      Verdict verdict =
          rules.ofThrown(
              failure, domains.get(index).definition().settings().retry().transientExceptions());
      boolean isRefusal =
          verdict.kind() == Failure.Kind.PERMANENT
              && Disposition.of(failure) == Disposition.TOOLS_OWN;
      ModelFaults.Fault fault = isRefusal ? ModelFaults.in(failure, rules.statusIn(failure)) : null;
      if (fault != null) {
        health.get(index).refused(fault, verdict.cause());
      }
      // A later model's refusal can be its own in words that no rule knows.
      boolean isAboutTheRequest =
          isFirst && isRefusal && fault == null && !ModelFaults.findsPromptTooLong(failure);
      if (isAboutTheRequest || index == models.size() - 1) {
        return false;
      }
      log.info(
          "Asking model %s in place of %s: cause=\"%s\""
              .formatted(
                  models.get(index + 1).entry().name(),
                  models.get(index).entry().name(),
                  failure instanceof CallRejectedException rejection
                      ? rejection.reason()
                      : verdict.cause()));
      index++;
      return true;
    }

    /** What the caller gets: the first failure, with the later ones suppressed. */
    public Throwable failure() {
      return requireNonNull(reported);
    }
  }

  /** No model can make up for these, and the caller must see them. */
  private static boolean endsTheCall(Throwable failure) {
    return switch (Disposition.of(failure)) {
      case UNKNOWN_OUTCOME, NEVER, STOP_RUN, WAIT, APPROVAL -> true;
      case NO_CAPACITY, TOOLS_OWN -> failure instanceof Error;
    };
  }
}
