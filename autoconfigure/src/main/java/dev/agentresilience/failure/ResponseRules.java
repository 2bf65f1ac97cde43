package dev.agentresilience.failure;

import dev.agentresilience.Failure.Kind;
import java.time.Duration;
import java.time.Instant;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * Judges one HTTP error. The status alone misleads, and so does the word "quota": a machine code
 * comes first, then a known phrase, then the status. Codes are spelled as {@link ErrorBody#codes}.
 */
final class ResponseRules {

  private static final Set<String> NO_CREDIT_CODES =
      Set.of(
          "insufficientquota",
          "creditbalanceexhausted",
          "organizationspendlimitexceeded",
          "projectspendlimitexceeded",
          "organizationusagelimitexceeded",
          "enforcedspendlimitreached",
          "billingerror",
          "billinghardlimitreached",
          "billingnotactive",
          "dailylimitexceeded");
  private static final Set<String> THROTTLE_CODES =
      Set.of(
          "ratelimit",
          "ratelimited",
          "ratelimiterror",
          "ratelimitexceeded",
          "userratelimitexceeded",
          "slowdown",
          "throttling",
          "throttlingexception",
          "throttledexception",
          "requestthrottled",
          "requestthrottledexception",
          "toomanyrequestsexception",
          "requestlimitexceeded",
          "provisionedthroughputexceededexception",
          "limitexceededexception",
          "bandwidthlimitexceeded",
          "ec2throttledexception",
          "capacityexceeded",
          "inflightbudgetexhausted");

  /** AWS's codes under a 400 for what others answer with a 408 or 409. */
  private static final Set<String> UNFINISHED_CODES =
      Set.of(
          "requesttimeout",
          "requesttimeoutexception",
          "priorrequestnotcomplete",
          "transactioninprogressexception");

  private static final Set<String> CUSTOMER_PAYMENT_CODES =
      Set.of("carderror", "carddeclined", "insufficientfunds");
  private static final Pattern REFUSAL_CODE =
      Pattern.compile(
          "invalid|unsupported|badrequest|validation|authentic|permission|notfound|contextlength"
              + "|toolarge|contentfilter|policy|failedprecondition");

  // No pattern here has an unbounded repetition, so a search is linear.
  private static final Pattern NO_CREDIT =
      Pattern.compile(
          "credit balance is too low|reached your (?:specified )?(?:workspace )?api usage limits"
              + "|credits are depleted|out of (?:call volume|bandwidth) quota|too many tokens per day"
              + "|free-models-per-day");
  private static final Pattern NO_CREDIT_IF_429 =
      Pattern.compile("insufficient (?:balance|credit)|spending cap|, limit: 0(?!\\.?\\d)");
  private static final Pattern NO_CREDIT_IF_403 =
      Pattern.compile("token quota (?:is|will be) exceeded|key limit exceeded");
  private static final Pattern TOO_QUICKLY = Pattern.compile("was submitted too quickly");
  private static final Pattern RATE_LIMIT =
      Pattern.compile("secondary rate limit|rate limit exceeded|abuse detection");
  private static final String COUNT = "~?(\\d{1,3}(?:,\\d{3}){1,5}|\\d{1,18})(?!\\d)";
  private static final Pattern LIMIT_AND_REQUEST =
      Pattern.compile("limit:? " + COUNT + ",(?: used:? [\\d,]{1,24})? requested:? " + COUNT);
  private static final Pattern IDEMPOTENCY = Pattern.compile("idempoten");
  private static final Pattern KEY_OR_REQUEST = Pattern.compile("\\b(?:key|request)\\b");
  private static final Pattern STILL_RUNNING =
      Pattern.compile(
          "in[ -]progress|in[ -]flight|outstanding|being processed|still (?:processing|running|in use)");
  private static final Pattern OTHER_PAYLOAD =
      Pattern.compile(
          "different|mismatch|not match|same param|other (?:payload|param|body)|already (?:been )?(?:used|processed|completed)");

  private final ErrorResponse response;
  private final ErrorHeaders headers;
  private final ErrorBody body;
  private final ServerWaits waits;
  private final boolean inStream;
  private final int status;

  private ResponseRules(ErrorResponse response, Instant now) {
    this.response = response;
    inStream = !ErrorResponse.isError(response.status());
    // A stream's headers were written before its error, and say nothing about it.
    headers = new ErrorHeaders(inStream ? Map.of() : response.headers());
    body = new ErrorBody(response.body());
    headers.all("x-amzn-errortype").forEach(body::addAwsCode);
    waits = new ServerWaits(headers, now);
    status = inStream ? statusNamedInBody() : response.status();
  }

  static Verdict verdictOn(ErrorResponse response, Instant now) {
    return new ResponseRules(response, now).verdict();
  }

  private Verdict verdict() {
    if (hasNoCredit()) {
      return verdict(Kind.EXHAUSTED, false);
    }
    if (canNeverFit()) {
      return verdict(Kind.PERMANENT, false);
    }
    Kind kind = isThrottle() ? Kind.THROTTLED : kindOfStatus();
    boolean retryable =
        !headers.shouldRetryIs(false) && (headers.shouldRetryIs(true) || Verdicts.isRetried(kind));
    return verdict(kind, retryable);
  }

  private Verdict verdict(Kind kind, boolean retryable) {
    boolean refused = ErrorResponse.isRefusal(response.status()) && !body.hasCode(UNFINISHED_CODES);
    String cause = inStream ? Verdict.ERROR_IN_STREAM : "HTTP " + status;
    return new Verdict(kind, retryable ? waitFor(kind) : null, retryable, refused, cause);
  }

  private @Nullable Duration waitFor(Kind kind) {
    return waits
        .inHeaders()
        .or(() -> ServerWaits.inBody(body))
        .or(() -> kind == Kind.THROTTLED ? waits.untilReset() : Optional.empty())
        .orElse(null);
  }

  private boolean hasNoCredit() {
    if (body.hasCode(NO_CREDIT_CODES) || isDailyQuota()) {
      return true;
    }
    return switch (status) {
      case 400, 402 -> body.says(NO_CREDIT);
      case 403 -> body.says(NO_CREDIT) || body.says(NO_CREDIT_IF_403);
      case 429 ->
          body.says(NO_CREDIT)
              || body.says(NO_CREDIT_IF_429)
              // Mistral's answer for a model that the account's plan leaves out.
              || headers.first("x-ratelimit-limit-req-minute").equals("0");
      default -> false;
    };
  }

  private boolean isDailyQuota() {
    if (!body.quotaIds().isEmpty()) {
      return body.quotaIds().stream().anyMatch(id -> id.contains("perday"));
    }
    // Google's code for the daily quota. Others use it for a rate, and then name a wait in a
    // header.
    return (status == 429 || status == 403)
        && body.codes().contains("quotaexceeded")
        && waits.inHeaders().or(waits::untilReset).isEmpty();
  }

  /** "Request too large" is also said of a request that fits later, so the numbers decide. */
  private boolean canNeverFit() {
    Matcher sizes = LIMIT_AND_REQUEST.matcher(body.messages());
    return status < 500 && sizes.find() && count(sizes.group(2)) > count(sizes.group(1));
  }

  private static long count(String digits) {
    return Long.parseLong(digits.replace(",", ""));
  }

  private boolean isThrottle() {
    if (status == 429
        || body.hasCode(THROTTLE_CODES)
        || (status == 422 && body.says(TOO_QUICKLY))) {
      return true;
    }
    return status == 403
        && (body.says(RATE_LIMIT)
            || headers.first("x-ratelimit-remaining").equals("0")
            || waits.inHeaders().isPresent());
  }

  private Kind kindOfStatus() {
    if (body.hasCode(UNFINISHED_CODES)) {
      return Kind.TRANSIENT;
    }
    return switch (status) {
      case 402 -> isAboutACustomer() ? Kind.PERMANENT : Kind.EXHAUSTED;
      case 408 -> Kind.TRANSIENT;
      case 409 -> isKeyInUse() || waits.inHeaders().isPresent() ? Kind.TRANSIENT : Kind.PERMANENT;
      case 413 -> waits.inHeaders().isPresent() ? Kind.TRANSIENT : Kind.PERMANENT;
      case 501 -> Kind.PERMANENT;
      default -> status >= 500 ? Kind.TRANSIENT : Kind.PERMANENT;
    };
  }

  /** A declined payment says nothing about our own credit, and must not open the breaker. */
  private boolean isAboutACustomer() {
    return body.hasCode(CUSTOMER_PAYMENT_CODES)
        || headers.names().stream().anyMatch(name -> name.startsWith("stripe-"));
  }

  private boolean isKeyInUse() {
    return body.codes().contains("idempotencykeyinuse")
        || (body.says(STILL_RUNNING) && body.says(KEY_OR_REQUEST))
        || (body.says(IDEMPOTENCY) && !body.says(OTHER_PAYLOAD));
  }

  /** The status that an error inside a stream would have had by itself. */
  private int statusNamedInBody() {
    for (String code : body.codes()) {
      if (code.matches("[45]\\d\\d")) {
        return Integer.parseInt(code);
      }
    }
    // The server had accepted the request, so the fault is its own unless it says otherwise.
    return body.codes().stream().anyMatch(REFUSAL_CODE.asPredicate()) ? 400 : 500;
  }
}
