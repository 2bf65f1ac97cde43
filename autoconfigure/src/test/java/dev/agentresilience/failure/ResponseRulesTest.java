package dev.agentresilience.failure;

import static org.assertj.core.api.Assertions.assertThat;

import dev.agentresilience.Failure.Kind;
import dev.agentresilience.http.ResponseEntityReader;
import dev.agentresilience.testing.ManualTime;
import java.time.Duration;
import java.util.Collections;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.constraints.IntRange;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.http.HttpStatus;
import org.springframework.http.ProblemDetail;
import org.springframework.http.ResponseEntity;
import tools.jackson.databind.json.JsonMapper;

class ResponseRulesTest {

  record Fault(String code) {}

  @ParameterizedTest
  @CsvSource({
    "400, ValidationException, true",
    "400, RequestTimeout, false",
    "400, PriorRequestNotComplete, false",
    "498, capacity_exceeded, true",
    "499, CANCELLED, false"
  })
  void aRequestThatWasCutOffIsNoRefusal(int status, String code, boolean notApplied) {
    ErrorResponse response = new ErrorResponse(status, Map.of(), new Fault(code));

    assertThat(ResponseRules.verdictOn(response, new ManualTime().now()).notApplied())
        .isEqualTo(notApplied);
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '`',
      textBlock =
          """
          501 | | | PERMANENT |
          400 | | {'error':{'message':'You have reached your specified workspace API usage limits.'}} | EXHAUSTED |
          400 | | {'message':'Insufficient balance'} | PERMANENT |
          400 | | {'message':'bad name','input':'credit balance is too low'} | PERMANENT |
          400 | | {'message':'no such title: rate limit exceeded'} | PERMANENT |
          400 | | <ErrorResponse><Error><Code>Throttling</Code></Error></ErrorResponse> | THROTTLED |
          400 | | {'__type':'com.amazonaws.dynamodb#ThrottlingException'} | THROTTLED |
          400 | x-amzn-ErrorType: ThrottlingException:urn:any | {} | THROTTLED |
          402 | | {'error':{'metadata':{'reason':'in_flight_budget_exhausted'}}} | THROTTLED |
          402 | | {'error':{'type':'card_error'}} | PERMANENT |
          403 | Retry-After: 60 | {'message':'You have exceeded a secondary rate limit'} | THROTTLED | PT60S
          409 | | {'error':{'code':'idempotency_key_in_use'}} | TRANSIENT |
          409 | | {'title':'A request is outstanding for this Idempotency-Key'} | TRANSIENT |
          409 | | {'title':'This idempotency key was sent with a different payload'} | PERMANENT |
          409 | | {'message':'Merge conflict'} | PERMANENT |
          413 | Retry-After: 9 | | TRANSIENT | PT9S
          413 | Retry-After: 9 | Request too large: Limit 6,000, Requested 7,591 | PERMANENT |
          429 | | Request too large: Limit 30000, Requested 900. | THROTTLED |
          429 | | {'error':{'code':'project_spend_limit_exceeded'}} | EXHAUSTED |
          429 | | {'message':'Too many tokens per day, please wait'} | EXHAUSTED |
          429 | | tokens per day (TPD): Limit 90, Used 89, Requested 5. Please try again in 7m12s. | THROTTLED | PT7M12S
          429 | | Please try again in 120ms. | THROTTLED | PT0.12S
          429 | | Try again in 2 minutes. | THROTTLED | PT2M
          429 | | Try again in 5 days. | THROTTLED |
          429 | | [{'error':{'details':[{'retryDelay':'45.8s'}]}}] | THROTTLED | PT45.8S
          429 | | [{'error':{'details':[{'violations':[{'quotaId':'PerMinute'},{'quotaId':'PerDay'}]}]}}] | EXHAUSTED |
          429 | | {'error':{'message':'Quota exceeded for metric: requests, limit: 0'}} | EXHAUSTED |
          429 | | {'error':{'code':'quota_exceeded'}} | EXHAUSTED |
          429 | Retry-After: 5 | {'error':{'code':'quota_exceeded'}} | THROTTLED | PT5S
          429 | | {'retry_after':1.5} | THROTTLED | PT1.5S
          429 | | {'error':{'type':'insufficient_quota','message':'cut sho | EXHAUSTED |
          429 | Retry-After: soon | Try again in 50 seconds. | THROTTLED | PT50S
          429 | Retry-After: Thu Nov  5 12:00:30 2026 | | THROTTLED | PT30S
          429 | Retry-After: 2 & retry-after: 7 | | THROTTLED | PT7S
          429 | x-ratelimit-remaining-tokens: 0 & x-ratelimit-reset-tokens: 6m0s & x-ratelimit-remaining-requests: 3 & x-ratelimit-reset-requests: 1h | | THROTTLED | PT6M
          429 | RateLimit: limit=100, remaining=0, reset=30 | | THROTTLED | PT30S
          429 | RateLimit: "a";r=5;t=80 & ratelimit: "b";r=0;t=4 | | THROTTLED | PT4S
          429 | x-ratelimit-limit-req-minute: 0 | {'message':'Rate limit exceeded'} | EXHAUSTED |
          429 | x-ratelimit-limit-req-minute: 50 | {'message':'Rate limit exceeded'} | THROTTLED |
          498 | | {'error':{'message':'Flex tier is full','code':'capacity_exceeded'}} | THROTTLED |
          429 | | {'error':{'message':'Rate limit exceeded: free-models-per-day.','code':429}} | EXHAUSTED |
          403 | | {'error':{'message':'Key limit exceeded (total limit).','code':403}} | EXHAUSTED |
          422 | | {'message':'Validation Failed','errors':[{'message':'was submitted too quickly'}]} | THROTTLED |
          400 | | <Error><Code>RequestTimeout</Code></Error> | TRANSIENT |
          400 | | {'__type':'RequestTimeoutException'} | TRANSIENT |
          400 | | <Error><Code>PriorRequestNotComplete</Code></Error> | TRANSIENT |
          400 | | {'__type':'LimitExceededException'} | THROTTLED |
          429 | RateLimit-Remaining: 0 & RateLimit-Reset: 12 | | THROTTLED | PT12S
          429 | RateLimit: "a;r=0;t=99,";r=5;t=80, "b";t=4;r=0 | | THROTTLED | PT4S
          """)
  void judgesByCodeThenPhraseThenStatus(
      int status, String headers, String body, Kind kind, Duration wait) {
    Verdict verdict = judge(status, headers, body == null ? null : body.replace('\'', '"'));

    assertThat(verdict.kind()).isEqualTo(kind);
    assertThat(verdict.serverWait()).isEqualTo(wait);
  }

  @Test
  void aShouldRetryHeaderDecidesTheRetryAndNothingElse() {
    assertThat(judge(500, "X-Should-Retry: false & Retry-After: 3", ""))
        .isEqualTo(new Verdict(Kind.TRANSIENT, null, false, false, "HTTP 500"));
    assertThat(judge(409, "Stripe-Should-Retry: true", ""))
        .isEqualTo(new Verdict(Kind.PERMANENT, null, true, false, "HTTP 409"));
    assertThat(judge(429, "x-should-retry: true", "{\"code\":\"insufficient_quota\"}").retryable())
        .isFalse();
  }

  @Test
  void readsBodiesThatAreAlreadyDecoded() {
    ProblemDetail problem = ProblemDetail.forStatus(HttpStatus.TOO_MANY_REQUESTS);
    problem.setProperty("code", "insufficient_quota");
    Map<String, Object> cyclic = new LinkedHashMap<>();
    cyclic.put("code", "insufficient_quota");
    cyclic.put("left", cyclic);
    cyclic.put("right", Collections.nCopies(1_000_000, cyclic));
    var rules =
        new FailureRules(
            List.of(), List.of(), List.of(new ResponseEntityReader()), new ManualTime());

    assertThat(
            List.of(
                problem,
                cyclic,
                new Fault("insufficient_quota"),
                JsonMapper.shared().readTree("[{\"code\":\"insufficient_quota\"}]")))
        .extracting(body -> rules.ofReturned(ResponseEntity.status(429).body(body), false).kind())
        .containsOnly(Kind.EXHAUSTED);
  }

  @Test
  void looksOnlyAtTheStartOfABody() {
    String phrase = "credit balance is too low";

    assertThat(judge(400, null, "x".repeat(ErrorBody.MAX_LENGTH - phrase.length()) + phrase).kind())
        .isEqualTo(Kind.EXHAUSTED);
    assertThat(judge(400, null, "x".repeat(ErrorBody.MAX_LENGTH) + phrase).kind())
        .isEqualTo(Kind.PERMANENT);
  }

  @ParameterizedTest
  @ValueSource(
      strings = {"[", "{\"a\":", "9", "limit 9", "retry in 1", "<Code>a", "\"", "limit 1,111,111"})
  void aHugeRepetitiveBodyChangesNothing(String piece) {
    assertThat(judge(429, "RateLimit: " + piece.repeat(200), piece.repeat(200_000)))
        .isEqualTo(new Verdict(Kind.THROTTLED, null, true, true, "HTTP 429"));
  }

  @Property(seed = "3", tries = 500)
  void onlyARefusalIsNotAppliedWhateverTheBody(
      @ForAll @IntRange(min = 400, max = 599) int status, @ForAll String text) {
    Verdict verdict = judge(status, null, "{\"message\":\"" + text);

    assertThat(verdict.notApplied())
        .isEqualTo(status < 500 && status != 408 && status != 409 && status != 499);
  }

  private static Verdict judge(int status, String headerLines, Object body) {
    Map<String, List<String>> headers = new HashMap<>();
    for (String line : headerLines == null ? new String[0] : headerLines.split(" & ", -1)) {
      String[] nameAndValue = line.split(": ", 2);
      headers.put(nameAndValue[0], List.of(nameAndValue[1]));
    }
    return ResponseRules.verdictOn(new ErrorResponse(status, headers, body), ManualTime.START);
  }
}
