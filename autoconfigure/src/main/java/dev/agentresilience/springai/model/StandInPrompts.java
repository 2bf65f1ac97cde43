package dev.agentresilience.springai.model;

import dev.agentresilience.model.ModelChain;
import dev.agentresilience.model.RequestForms;
import dev.agentresilience.springai.provider.OptionsConverter;
import java.util.List;
import java.util.function.Function;
import org.springframework.ai.chat.model.ChatResponse;
import org.springframework.ai.chat.prompt.Prompt;
import reactor.core.publisher.Flux;

/** Asks a model with one prompt after another, while it refuses their options. */
record StandInPrompts(ChainedChatModel model, List<Prompt> prompts, ModelChain chain) {
  private record Stream(Prompt prompt, Flux<ChatResponse> chunks) {}

  ChatResponse call() {
    RequestForms<Prompt> forms = formsOf(prompts, Function.identity());
    while (true) {
      try {
        ChatResponse answer = model.call(forms.current());
        forms.answered();
        return answer;
      } catch (RuntimeException failure) {
        if (!forms.goesOnAfter(failure)) {
          throw failure;
        }
      }
    }
  }

  Flux<ChatResponse> stream() {
    // Each takes the run from this thread now.
    List<Stream> streams =
        prompts.stream().map(prompt -> new Stream(prompt, model.stream(prompt))).toList();
    return streams.size() == 1
        ? streams.get(0).chunks()
        : Flux.defer(() -> stream(formsOf(streams, Stream::prompt)));
  }

  private static Flux<ChatResponse> stream(RequestForms<Stream> forms) {
    return forms
        .current()
        .chunks()
        .switchOnFirst(
            (signal, chunks) -> {
              Throwable failure = signal.getThrowable();
              if (failure == null) {
                forms.answered();
                return chunks;
              }
              return forms.goesOnAfter(failure) ? stream(forms) : chunks;
            });
  }

  private <T> RequestForms<T> formsOf(List<T> forms, Function<T, Prompt> promptOf) {
    return chain.formsFor(
        model.guard,
        forms,
        form -> OptionsConverter.valuesOf(promptOf.apply(form).getOptions(), model.dialect));
  }
}
