package dev.agentresilience.quota.ledger;

import dev.agentresilience.quota.ledger.LedgerDecision.PeerActivity;
import dev.agentresilience.quota.ledger.LedgerDecision.Refusal;
import dev.agentresilience.quota.ledger.LedgerRequest.Correction;
import dev.agentresilience.quota.ledger.LedgerRequest.Demand;
import dev.agentresilience.quota.ledger.LedgerRequest.Stamp;
import dev.agentresilience.store.DomainNames;
import dev.agentresilience.store.redis.RedisScripts;
import dev.agentresilience.store.redis.RedisScripts.Script;
import dev.agentresilience.time.Timekeeper;
import java.net.URLEncoder;
import java.nio.charset.StandardCharsets;
import java.util.ArrayList;
import java.util.Iterator;
import java.util.List;
import java.util.StringJoiner;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/** Speaks to {@code admit.lua}, which counts one domain's use for all processes. */
public final class RedisLedger {

  private static final Script ADMIT = Script.load(RedisLedger.class, "admit.lua");

  /** A script's reply holds only integers, so a pace travels in millionths. */
  private static final double PACE_SCALE = 1e6;

  private final RedisScripts scripts;
  private final List<Limit> limits;
  private final boolean heedsPause;
  private final Timekeeper time;
  private final String process;
  private final List<String> keys;

  /** They leave the amount out, so that past use counts when it changes. */
  private final String logNames;

  private long sequence;
  private Totals seen = new Totals(0, 0, 0, 0);
  private long seenPaceAt;

  /** What all processes had sent by {@code at}, since the domain's key was {@code born}. */
  private record Totals(long at, long born, long sent, long throttled) {}

  public RedisLedger(
      RedisScripts scripts,
      String process,
      String domain,
      List<Limit> limits,
      boolean heedsPause,
      Timekeeper time) {
    this.scripts = scripts;
    this.process = process;
    this.limits = limits;
    this.heedsPause = heedsPause;
    this.time = time;
    this.keys = List.of(keyOf(scripts, domain));
    StringJoiner names = array();
    limits.forEach(limit -> names.add('"' + limit.dimension().key() + '/' + limit.period() + '"'));
    this.logNames = names.toString();
  }

  /** Encoded, so that any name is one hash tag, and Cluster spreads the domains over its nodes. */
  static String keyOf(RedisScripts scripts, String domain) {
    return scripts.keyPrefix()
        + ":quota:v1:{"
        + URLEncoder.encode(DomainNames.canonical(domain), StandardCharsets.UTF_8)
        + "}";
  }

  /**
   * Fails where Redis does.
   *
   * @param unreported for each limit, what was admitted while Redis was unreachable
   * @param own for each limit, all that this process has used, in case Redis has lost it
   */
  CompletableFuture<LedgerDecision> exchange(
      LedgerRequest request, List<Long> unreported, List<Long> own) {
    return scripts
        .run(ADMIT, keys, List.of(request(request, unreported, own)))
        .thenApply(reply -> decision(request, reply));
  }

  /** One JSON array, which Redis parses faster than as many arguments. It holds no user's text. */
  private String request(LedgerRequest request, List<Long> unreported, List<Long> own) {
    StringJoiner limitRows = array();
    for (int i = 0; i < limits.size(); i++) {
      Limit limit = limits.get(i);

      limitRows.add(
          row(
              column(limit.dimension()),
              limit.amount(),
              limit.period(),
              unreported.get(i),
              own.get(i)));
    }
    StringJoiner corrections = array();
    for (Correction correction : request.corrections()) {
      QuotaUsage cost = correction.difference();
      corrections.add(
          row(cost.requests(), cost.input(), cost.output(), correction.admitted().shared()));
    }
    StringJoiner demands = array();
    for (Demand demand : request.demands()) {
      QuotaUsage cost = demand.cost();
      demands.add(
          row(
              cost.requests(),
              cost.input(),
              cost.output(),
              demand.age(),
              demand.timeLeft(),
              demand.turn().amongParties(),
              demand.turn().age(),
              demand.turn().yields()));
    }
    LearntRate pace = request.pace();
    return row(
        '"' + process + '"',
        ++sequence,
        heedsPause,
        request.spacing(),
        request.pause(),
        request.throttles(),
        pace == null ? 0 : Math.round(pace.accepted() * PACE_SCALE),
        pace == null ? 0 : pace.recovery(),
        logNames,
        limitRows,
        corrections,
        demands,
        scripts.mayEvictExpiringKeys());
  }

  private static int column(Dimension dimension) {
    return switch (dimension) {
      case REQUESTS -> 1;
      case INPUT_TOKENS -> 2;
      case OUTPUT_TOKENS -> 3;
      case TOKENS -> 4;
    };
  }

  private static StringJoiner array() {
    return new StringJoiner(",", "[", "]");
  }

  private static String row(Object... values) {
    StringJoiner row = array();
    for (Object value : values) {
      row.add(value.toString());
    }
    return row.toString();
  }

  private LedgerDecision decision(LedgerRequest request, List<Object> reply) {
    Iterator<Object> fields = reply.iterator();
    int admitted = (int) next(fields);
    Stamp stamp = new Stamp(Micros.now(time), next(fields));
    long delay = next(fields);
    long recheck = next(fields);
    int tightest = (int) next(fields);
    long pause = next(fields);
    Totals totals = new Totals(stamp.shared(), next(fields), next(fields), next(fields));
    LearntRate pace = unseenPace(next(fields), next(fields), next(fields), stamp);
    List<Long> used = new ArrayList<>(limits.size());
    while (fields.hasNext()) {
      used.add(next(fields));
    }
    Totals before =
        totals.born() == seen.born() ? seen : new Totals(totals.born(), totals.born(), 0, 0);
    seen = totals;
    PeerActivity peerActivity =
        new PeerActivity(
            Math.max(0, totals.sent() - before.sent() - admitted),
            Math.max(0, totals.throttled() - before.throttled() - request.throttles()),
            totals.at() - before.at(),
            pause,
            request.pace() == null ? pace : null);
    Refusal refusal =
        admitted == request.demands().size()
            ? null
            : new Refusal(tightest == 0 ? null : limits.get(tightest - 1), delay, recheck);
    return new LedgerDecision(admitted, stamp, refusal, used, peerActivity);
  }

  private @Nullable LearntRate unseenPace(long learntAt, long accepted, long recovery, Stamp now) {
    boolean unseen = learntAt != 0 && learntAt != seenPaceAt;
    seenPaceAt = learntAt;
    return unseen
        ? new LearntRate(accepted / PACE_SCALE, recovery, now.local() - (now.shared() - learntAt))
        : null;
  }

  private static long next(Iterator<Object> fields) {
    return (Long) fields.next();
  }
}
