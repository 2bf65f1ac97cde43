package dev.agentresilience.spend;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;
import static java.util.concurrent.CompletableFuture.completedFuture;
import static java.util.concurrent.CompletableFuture.failedFuture;

import dev.agentresilience.AgentScope;
import dev.agentresilience.CallRejectedException;
import dev.agentresilience.RejectionReason;
import dev.agentresilience.alert.Alerts;
import dev.agentresilience.approval.ApprovalService;
import dev.agentresilience.run.Run;
import dev.agentresilience.spend.Reservation.Charge;
import dev.agentresilience.spend.Reservations.Entry;
import dev.agentresilience.store.RecordStore;
import dev.agentresilience.store.Total;
import dev.agentresilience.time.Timekeeper;
import io.micrometer.core.instrument.Counter;
import io.micrometer.core.instrument.MeterRegistry;
import java.math.BigDecimal;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import org.apache.commons.logging.Log;
import org.apache.commons.logging.LogFactory;
import org.jspecify.annotations.Nullable;

/**
 * Reserves money for attempts, and refuses those for which a limit has no room. It never blocks.
 */
public final class SpendGuard implements AutoCloseable {

  /** Keeps the whole part of a total exact in Redis's scripts. */
  public static final BigDecimal MOST = BigDecimal.TEN.pow(12);

  private static final Log log = LogFactory.getLog(SpendGuard.class);
  private static final Duration UNTIL_OTHERS_SETTLE = Duration.ofSeconds(1);
  private static final int MOST_WARNINGS = 100;

  /**
   * What it is built from.
   *
   * @param plans the limits of each plan, by its name
   * @param scope null where the application has no tenants
   */
  public record Parts(
      Map<String, Price> prices,
      SpendSettings settings,
      Map<String, List<SpendLimit>> plans,
      @Nullable BigDecimal maxCostOfRun,
      @Nullable AgentScope scope,
      RecordStore store,
      ApprovalService approvals,
      Alerts alerts,
      MeterRegistry meters,
      Timekeeper time) {}

  /**
   * An attempt that is to be charged.
   *
   * @param overdueIn when its process is taken for dead if it has not settled
   */
  public record Payer(
      String tool, String domain, @Nullable String tenant, @Nullable Run run, Duration overdueIn) {

    String refusal() {
      return "Tool " + tool + " did not run: ";
    }
  }

  /** What the amount of a reservation rests on. */
  private enum Basis {
    KNOWN,
    NO_PRICE,
    GUESS
  }

  private final Parts parts;
  private final ReportedCosts reported = new ReportedCosts();
  private final Prices prices;
  private final PeriodAccounts periods;
  private final Reservations reservations;
  private final StoredSpending spending;
  private final SpendAlerts alerts;
  private final Set<String> unpriced = ConcurrentHashMap.newKeySet();

  public SpendGuard(Parts parts) {
    this.parts = parts;
    prices = new Prices(parts.prices());
    periods = new PeriodAccounts(parts.settings(), parts.plans(), parts.scope(), parts.time());
    reservations = new Reservations(parts.store(), parts.time(), this::added);
    spending = new StoredSpending(parts.store(), periods, reservations);
    alerts = new SpendAlerts(parts.alerts(), parts.time());
  }

  public boolean chargesModels() {
    return !prices.isEmpty() || hasLimits();
  }

  private boolean hasLimits() {
    return periods.hasLimits() || parts.maxCostOfRun() != null;
  }

  /** In memory, each process would spend the whole of a limit, and anew after each restart. */
  public boolean needsStore() {
    return periods.hasLimits();
  }

  /** The most output to ask for where a request names none; null while no limit needs a bound. */
  public @Nullable Integer maxOutput() {
    return hasLimits() ? parts.settings().maxOutput() : null;
  }

  public StoredSpending spending() {
    return spending;
  }

  /** A total as {@link #spending} would read it. */
  public CompletableFuture<Total> read(String id) {
    return reservations.read(id);
  }

  /** The settlements that a shutdown should wait for. */
  public int settling() {
    return reservations.settling();
  }

  /**
   * Reserves the most that a request to a model can cost. The future is complete at once unless a
   * limit lies in the store, and fails with the rejection, the request for approval or the outage.
   *
   * @param output negative where the request names no maximum
   * @param hasOutput false for embeddings
   */
  public CompletableFuture<Reservation> reserve(
      Payer payer, String model, long input, long output, boolean hasOutput) {
    Price price = prices.of(model);
    if (price == null || (hasOutput && price.output() == null)) {
      return reserve(payer, new Charge(model, BigDecimal.ZERO), Basis.NO_PRICE);
    }
    long most = output < 0 ? parts.settings().maxOutput() : output;
    return reserve(payer, new Charge(model, price.mostOf(input, most).min(MOST)), Basis.KNOWN);
  }

  /** The same for a tool: the most that it has lately cost this tenant, or else a guess. */
  public CompletableFuture<Reservation> reserve(Payer payer) {
    BigDecimal most = reported.recentMost(payer.tool(), payer.tenant(), parts.time().nanos());
    return most != null
        ? reserve(payer, most)
        : reserve(payer, new Charge(null, reported.least(payer.tool())), Basis.GUESS);
  }

  public CompletableFuture<Reservation> reserve(Payer payer, BigDecimal amount) {
    return reserve(payer, new Charge(null, amount), Basis.KNOWN);
  }

  /** Notes all that an attempt of a tool has reported so far. */
  public void expect(Payer payer, BigDecimal cost) {
    if (hasLimits()) {
      reported.add(payer.tool(), payer.tenant(), cost.min(MOST), parts.time().nanos());
    }
  }

  public boolean expectsCostOf(String tool) {
    return reported.least(tool).signum() > 0;
  }

  /** Charges what has been spent already, and so meets no limit. */
  public void charge(Payer payer, BigDecimal cost) {
    Charge charge = new Charge(null, cost);
    List<Account> accounts;
    try {
      accounts = periods.of(payer.tenant());
    } catch (RuntimeException noPlan) {
      log.debug("AgentScope.planOf has failed", noPlan);
      accounts = periods.of(payer.tenant(), parts.settings().perScope());
    }
    RunAccounts runs = new RunAccounts(payer.run(), parts.maxCostOfRun());
    RunCost inMemory = runs.inMemory();
    if (inMemory != null) {
      inMemory.add(new Total(BigDecimal.ZERO, cost));
    }
    Entry entry = reservations.new Entry(payer.tenant(), cost, accounts);
    reservation(payer, charge, entry, openUnchecked(payer, entry, runs), inMemory).settle(cost);
  }

  private CompletableFuture<Reservation> reserve(Payer payer, Charge wanted, Basis basis) {
    List<Account> accounts;
    try {
      accounts = periods.of(payer.tenant());
    } catch (RuntimeException noPlan) {
      return failedFuture(overLimit(payer, "AgentScope.planOf has failed", null, noPlan));
    }
    RunAccounts runs = new RunAccounts(payer.run(), parts.maxCostOfRun());
    Charge charge = basis == Basis.GUESS ? guessWithin(accounts, wanted) : wanted;
    boolean hasPeriodLimit = accounts.stream().anyMatch(account -> account.limit() != null);
    if (basis == Basis.NO_PRICE && (hasPeriodLimit || runs.hasLimit())) {
      return failedFuture(overLimit(payer, noPrice(charge.model()), null, null));
    }
    boolean isFree = charge.amount().signum() == 0;
    RunCost inMemory = runs.inMemory();
    CallRejectedException overRun =
        inMemory == null || isFree ? null : reserveInMemory(payer, inMemory, charge.amount());
    if (overRun != null) {
      return failedFuture(overRun);
    }
    Entry entry = reservations.new Entry(payer.tenant(), charge.amount(), accounts);
    if (isFree || !(hasPeriodLimit || runs.hasLimitInStore())) {
      return completedFuture(
          reservation(payer, charge, entry, openUnchecked(payer, entry, runs), inMemory));
    }
    CompletableFuture<?> opening = openWithinLimits(payer, entry, accounts, runs, false);
    Reservation reservation = reservation(payer, charge, entry, opening, inMemory);
    return opening
        .thenApply(opened -> reservation)
        .whenComplete(
            (granted, refused) -> {
              if (refused != null) {
                reservation.settle(BigDecimal.ZERO);
              }
            });
  }

  /** At most a tenth of any limit, so that one tenant's costly call bars no other's. */
  private Charge guessWithin(List<Account> accounts, Charge guess) {
    BigDecimal lowest = requireNonNullElse(parts.maxCostOfRun(), MOST);
    for (Account account : accounts) {
      Account.Limit limit = account.limit();
      // A tenth of 0 would be free, and so pass.
      lowest = limit == null || limit.amount().signum() == 0 ? lowest : lowest.min(limit.amount());
    }
    return new Charge(null, guess.amount().min(Total.rounded(lowest.movePointLeft(1))));
  }

  private static String noPrice(@Nullable String model) {
    return "the model %s has no price. Set its input and output under agent.resilience.prices"
        .formatted(model);
  }

  private @Nullable CallRejectedException reserveInMemory(
      Payer payer, RunCost run, BigDecimal amount) {
    BigDecimal limit = requireNonNull(parts.maxCostOfRun());
    Total before = run.reserve(amount, limit);
    if (before.spent().add(amount).compareTo(limit) > 0) {
      return new CallRejectedException(
          RejectionReason.RUN_BUDGET,
          payer.refusal() + "the run has reached run.max-cost" + mayCost(amount));
    }
    return before.sum().add(amount).compareTo(limit) > 0 ? reservedByOthers(payer) : null;
  }

  /** Nobody waits for it. It is stored all the same, so that a process that dies is charged. */
  private CompletableFuture<?> openUnchecked(Payer payer, Entry entry, RunAccounts runs) {
    return runs.addedTo(entry.accounts)
        .exceptionally(noJournal -> entry.accounts)
        .thenCompose(
            accounts -> {
              entry.accounts = accounts;
              return reservations.open(entry, payer.overdueIn(), false);
            });
  }

  private CompletableFuture<Boolean> openWithinLimits(
      Payer payer, Entry entry, List<Account> ofPeriods, RunAccounts runs, boolean isUpToDate) {
    return runs.addedTo(ofPeriods)
        .thenCompose(
            accounts -> {
              entry.accounts = accounts;
              return reservations.open(entry, payer.overdueIn(), true);
            })
        .thenCompose(
            added ->
                added.reply().written()
                    ? completedFuture(true)
                    : makeRoom(payer, entry, added.totals(), runs, isUpToDate)
                        .thenCompose(
                            made -> openWithinLimits(payer, entry, ofPeriods, runs, true)));
  }

  /** Completes if another try may fit, and otherwise fails with the reason why none can. */
  private CompletableFuture<?> makeRoom(
      Payer payer, Entry entry, List<Total> totals, RunAccounts runs, boolean isUpToDate) {
    Account.Limit longest = null;
    int ofRun = -1;
    for (int index = 0; index < totals.size(); index++) {
      Account account = entry.accounts.get(index);
      Account.Limit limit = account.limit();
      if (limit == null || !limit.isPassedBy(totals.get(index).spent().add(entry.amount))) {
        continue;
      }
      if (limit.endsAt() == null) {
        ofRun = index;
      } else if (limit.isPassedBy(entry.amount) && !limit.isPassedBy(totals.get(index).spent())) {
        String why = "it can never fit the limit of " + limit.name() + mayCost(entry.amount);
        return failedFuture(overLimit(payer, why, null, null));
      } else {
        alerts.raise(account, totals.get(index));
        longest = longest == null || endOf(longest).isBefore(endOf(limit)) ? limit : longest;
      }
    }
    if (longest != null) {
      Duration wait = Duration.between(parts.time().now(), endOf(longest));
      String why = "too little is left of " + longest.name() + mayCost(entry.amount);
      return failedFuture(overLimit(payer, why, wait.isNegative() ? Duration.ZERO : wait, null));
    }
    if (ofRun >= 0) {
      return runs.askForMore(
          parts.approvals(), entry.accounts.get(ofRun), totals.get(ofRun), payer.refusal());
    }
    // What is in the way may be this very caller's last attempt, or that of a dead process.
    return isUpToDate
        ? failedFuture(reservedByOthers(payer))
        : reservations
            .settled()
            .thenCompose(all -> reservations.chargeOverdue(UNTIL_OTHERS_SETTLE));
  }

  private static Instant endOf(Account.Limit limit) {
    return requireNonNull(limit.endsAt());
  }

  private static String mayCost(BigDecimal amount) {
    return ", as it may cost " + Total.plain(amount).toPlainString();
  }

  private static CallRejectedException reservedByOthers(Payer payer) {
    String why = "calls in progress have reserved what is left of a limit on money";
    return overLimit(payer, why, UNTIL_OTHERS_SETTLE, null);
  }

  private static CallRejectedException overLimit(
      Payer payer, String why, @Nullable Duration retryAfter, @Nullable Throwable cause) {
    return new CallRejectedException(
        RejectionReason.SPEND_LIMIT, payer.refusal() + why, retryAfter, cause);
  }

  private Reservation reservation(
      Payer payer,
      Charge charge,
      Entry entry,
      CompletableFuture<?> opening,
      @Nullable RunCost inMemory) {
    return new Reservation(
        charge,
        used -> priced(requireNonNull(charge.model()), used),
        (model, cost) -> {
          if (inMemory != null) {
            inMemory.add(new Total(cost, charge.amount().negate()));
          }
          reservations.settle(entry, opening, cost);
          if (cost.signum() > 0) {
            Counter.builder("agent.spend")
                .description("Money that this process has spent, in the currency of the prices")
                .tags("domain", payer.domain(), "model", requireNonNullElse(model, "none"))
                .register(parts.meters())
                .increment(cost.doubleValue());
          }
        });
  }

  private Charge priced(String requested, BilledTokens used) {
    String model = prices.nameToCharge(requested, used.model());
    Price price = prices.of(model);
    if ((price == null || (used.output() > 0 && price.output() == null))
        && unpriced.size() < MOST_WARNINGS
        && unpriced.add(model)) {
      log.warn("Spending leaves out some calls, because " + noPrice(model));
    }
    return new Charge(model, price == null ? BigDecimal.ZERO : price.of(used).min(MOST));
  }

  private void added(Entry entry, Total change, List<Total> totals) {
    boolean isTenantsFirst = false;
    for (int index = 0; index < totals.size(); index++) {
      Account account = entry.accounts.get(index);
      alerts.raiseIfHigh(account, totals.get(index));
      isTenantsFirst |= account.group() != null && totals.get(index).equals(change);
    }
    if (isTenantsFirst && entry.tenant != null) {
      spending.noteName(entry.tenant);
    }
  }

  /** Loses what only this process knows. No call is under way. */
  public void forget() {
    reservations.forget();
    alerts.forget();
    reported.forget();
  }

  @Override
  public void close() {
    reservations.close();
  }
}
