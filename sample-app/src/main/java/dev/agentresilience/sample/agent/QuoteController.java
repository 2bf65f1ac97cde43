package dev.agentresilience.sample.agent;

import com.anthropic.errors.AnthropicException;
import com.openai.errors.OpenAIException;
import dev.agentresilience.AgentToolException;
import dev.agentresilience.ApprovalRequiredException;
import dev.agentresilience.CallRejectedException;
import dev.agentresilience.IdempotencyConflictException;
import dev.agentresilience.OutcomeUnknownException;
import dev.agentresilience.RejectionReason;
import java.util.Map;
import org.springframework.http.HttpStatus;
import org.springframework.http.ProblemDetail;
import org.springframework.http.ResponseEntity;
import org.springframework.http.converter.HttpMessageNotReadableException;
import org.springframework.web.bind.annotation.ExceptionHandler;
import org.springframework.web.bind.annotation.PostMapping;
import org.springframework.web.bind.annotation.RequestBody;
import org.springframework.web.bind.annotation.RestController;
import org.springframework.web.client.RestClientException;
import reactor.core.publisher.Flux;

/** Takes quotes, and tells the caller whether to fix one, try again later, or wait. */
@RestController
class QuoteController {
  private final QuoteAgent agent;

  QuoteController(QuoteAgent agent) {
    this.agent = agent;
  }

  @PostMapping("/quotes/check")
  Verdict check(@RequestBody Quote quote) {
    return agent.check(quote);
  }

  @PostMapping(path = "/quotes/explain", produces = "text/plain;charset=UTF-8")
  Flux<String> explain(@RequestBody Quote quote) {
    return agent.explain(quote);
  }

  @ExceptionHandler
  ProblemDetail badQuote(HttpMessageNotReadableException unreadable) {
    return ProblemDetail.forStatusAndDetail(
        HttpStatus.BAD_REQUEST,
        unreadable.getMostSpecificCause() instanceof IllegalArgumentException broken
            ? broken.getMessage()
            : "Send up to 64 KB of JSON: an id, and lines that each have a sku, a whole quantity and whole cents");
  }

  @ExceptionHandler
  ResponseEntity<Map<String, String>> waiting(ApprovalRequiredException asked) {
    return ResponseEntity.accepted().body(Map.of("approvalId", asked.approvalId()));
  }

  @ExceptionHandler
  ProblemDetail rejected(CallRejectedException rejection) {
    return rejection.reason() == RejectionReason.DENIED
        ? ProblemDetail.forStatusAndDetail(
            HttpStatus.FORBIDDEN, "This order was denied or declined")
        : unavailable();
  }

  @ExceptionHandler(IdempotencyConflictException.class)
  ProblemDetail conflict() {
    return ProblemDetail.forStatusAndDetail(
        HttpStatus.CONFLICT, "A quote with this id and other lines came first");
  }

  @ExceptionHandler(OutcomeUnknownException.class)
  ProblemDetail unknown() {
    return ProblemDetail.forStatusAndDetail(
        HttpStatus.BAD_GATEWAY,
        "The order may have been placed. Send the same quote again to find out");
  }

  @ExceptionHandler({
    AgentToolException.class,
    RestClientException.class,
    AnthropicException.class,
    OpenAIException.class
  })
  ProblemDetail unavailable() {
    return ProblemDetail.forStatusAndDetail(
        HttpStatus.SERVICE_UNAVAILABLE,
        "A service is unavailable. Send the same quote again later");
  }
}
