package dev.agentresilience.springai.model;

import dev.agentresilience.Failure;
import dev.agentresilience.failure.FailureRules;
import java.util.List;
import org.apache.commons.logging.Log;
import org.apache.commons.logging.LogFactory;
import org.springframework.ai.chat.model.ChatResponse;
import org.springframework.ai.chat.prompt.Prompt;
import reactor.core.publisher.Flux;

/**
 * Asks a model with one prompt after another, each with fewer of the request's options, while it
 * refuses them. The options were chosen for the first model, and no list says what another takes.
 */
record StandInPrompts(ChainedChatModel model, List<Prompt> prompts, FailureRules rules) {
  private static final Log log = LogFactory.getLog(StandInPrompts.class);

  ChatResponse call() {
    for (int index = 0; ; index++) {
      try {
        return model.call(prompts.get(index));
      } catch (RuntimeException failure) {
        if (index == prompts.size() - 1 || !asksAgainAfter(failure)) {
          throw failure;
        }
      }
    }
  }

  Flux<ChatResponse> stream() {
    return prompts.stream().map(model::stream).reduce(this::orElse).orElseThrow();
  }

  private Flux<ChatResponse> orElse(Flux<ChatResponse> first, Flux<ChatResponse> next) {
    return first.switchOnFirst(
        (signal, chunks) -> {
          Throwable failure = signal.getThrowable();
          return failure != null && asksAgainAfter(failure) ? next : chunks;
        });
  }

  private boolean asksAgainAfter(Throwable failure) {
    int status = rules.statusIn(failure);
    // Some say with a 400 that they are throttled or out of credit.
    if ((status != 400 && status != 422)
        || rules.ofThrown(failure, List.of()).kind() != Failure.Kind.PERMANENT) {
      return false;
    }
    log.info(
        "Asking model %s again with fewer of the request's options: cause=\"HTTP %d\""
            .formatted(model.guard.entry().name(), status));
    return true;
  }
}
