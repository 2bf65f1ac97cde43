package dev.agentresilience.call;

import dev.agentresilience.ApprovalRequiredException;
import dev.agentresilience.CallRejectedException;
import dev.agentresilience.call.spec.Invocation;
import dev.agentresilience.call.spec.ToolSpec;
import dev.agentresilience.failure.FailureRules;
import dev.agentresilience.failure.Verdict;
import dev.agentresilience.spend.Reservation;
import dev.agentresilience.spend.SpendGuard;
import java.math.BigDecimal;
import java.time.Duration;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/** Reserves money for the attempts of one tool or model. */
public final class ToolCosts {

  /** The time after an attempt's deadline in which its settlement is still expected. */
  private static final Duration TIME_TO_SETTLE = Duration.ofSeconds(5);

  /** Timeouts of a gateway, behind which the model may have gone on. */
  private static final Set<Integer> GAVE_UP_WAITING = Set.of(408, 504, 524);

  private final SpendGuard guard;
  private final FailureRules rules;
  private final boolean isChargedModel;
  private final String tool;

  public ToolCosts(ToolSpec spec, SpendGuard guard, FailureRules rules) {
    this.guard = guard;
    this.rules = rules;
    tool = spec.name();
    isChargedModel = spec.isModel() && guard.chargesModels();
  }

  boolean reserves() {
    return isChargedModel || guard.expectsCostOf(tool);
  }

  /** Goes on once the attempt has its money, or refuses it. */
  Step reserve(Attempt attempt) {
    Call call = attempt.call;
    Invocation request = call.invocation();
    String model = request.model();
    CompletableFuture<Reservation> reserving;
    if (model != null) {
      long output = request.outputTokens();
      reserving =
          guard.reserve(
              payerOf(attempt, call.tenant()), model, call.inputTokens(), output, output != 0);
    } else if (guard.expectsCostOf(tool)) {
      reserving = guard.reserve(payerOf(attempt, call.tenant()));
    } else {
      return attempt.admitted(false);
    }
    return Await.store(
        reserving,
        (reservation, failure) -> {
          if (reservation != null) {
            attempt.activity().cost = new AttemptCost(reservation, model != null);
            return attempt.admitted(false);
          }
          if (failure instanceof ApprovalRequiredException asked) {
            attempt.withdraw();
            return attempt.owner.failed(call, AttemptFailure.asking(asked));
          }
          return attempt.refuse(
              failure instanceof CallRejectedException rejection
                  ? rejection
                  : Rejections.storeUnavailable(call, failure));
        });
  }

  private static SpendGuard.Payer payerOf(Attempt attempt, @Nullable String tenant) {
    Call call = attempt.call;
    long longest =
        attempt.target.style().isStream() ? call.nanosLeft() : attempt.allowedNanos(call.now());
    return new SpendGuard.Payer(
        call.spec().name(),
        call.domain().name(),
        tenant,
        call.run(),
        TIME_TO_SETTLE.plusNanos(Math.max(0, longest)));
  }

  /** Charges what a tool says that it has spent. */
  void record(Attempt attempt, BigDecimal cost) {
    AttemptActivity activity = attempt.activity();
    // A future or a publisher may report it on a thread that has no tenant.
    AsyncAttempt async = activity.async;
    String tenant =
        async == null
            ? attempt.call.tenant()
            : attempt.contexts().tenants().current(async.context());
    SpendGuard.Payer payer = payerOf(attempt, tenant);
    guard.expect(payer, activity.addReportedCost(cost));
    AttemptCost reserved = activity.cost;
    if (reserved == null || reserved.isOfModel || !reserved.reservation.settle(cost)) {
      guard.charge(payer, cost);
    }
  }

  /** Whether a provider has turned the request away, for which none bills. */
  boolean wasRefused(Call call, AttemptFailure failure) {
    Throwable thrown = failure.thrown();
    if (thrown == null || call.hasEmitted()) {
      return false;
    }
    int status = rules.statusIn(thrown);
    return failure.verdict().notApplied()
        || failure.verdict().cause().equals(Verdict.ERROR_IN_STREAM)
        || (status >= 400 && !GAVE_UP_WAITING.contains(status));
  }
}
