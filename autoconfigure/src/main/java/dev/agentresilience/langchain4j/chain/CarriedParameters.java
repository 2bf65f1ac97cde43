package dev.agentresilience.langchain4j.chain;

import dev.agentresilience.model.GuardedModel.Tokens;
import dev.agentresilience.model.OpenAiModels;
import dev.langchain4j.model.ModelProvider;
import dev.langchain4j.model.chat.request.ChatRequestParameters;
import dev.langchain4j.model.chat.request.DefaultChatRequestParameters;
import dev.langchain4j.model.openai.OpenAiChatRequestParameters;
import java.util.List;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Takes a request's parameters to a model of the chain, which adds its own defaults. */
public final class CarriedParameters {
  private CarriedParameters() {}

  /**
   * In the order in which they are tried. A stand-in may refuse what was meant for the first model,
   * and an answer with its own sampling and length is better than none.
   */
  static List<ChatRequestParameters> of(
      ChatRequestParameters asked, ChainedModel model, ChainedModel first) {
    String name = model.guard().entry().model();
    if (model.guard().entry().isEqualTo(first.guard().entry())) {
      // A request that is built from the chain's defaults has the first model's name.
      boolean isOwnChoice =
          asked.modelName() != null
              && (model.guard().entry().equals(first.guard().entry())
                  || !asked.modelName().equals(first.defaults().modelName()));
      return List.of(
          isOwnChoice ? asked : named(asked, name == null ? model.defaults().modelName() : name));
    }
    ChatRequestParameters essential =
        DefaultChatRequestParameters.builder()
            .modelName(name == null ? model.defaults().modelName() : name)
            .toolSpecifications(asked.toolSpecifications())
            .toolChoice(asked.toolChoice())
            .responseFormat(asked.responseFormat())
            .stopSequences(asked.stopSequences())
            .build();
    ChatRequestParameters limited = withLimit(essential, limitOf(asked), model.defaults());
    ChatRequestParameters all =
        model.guard().entry().bean().equals(first.guard().entry().bean())
            ? named(asked, essential.modelName())
            : limited.overrideWith(sampling(asked, model.provider()));
    return Stream.of(all, limited, essential).distinct().toList();
  }

  /** By name, because a provider's module may be absent. */
  static boolean areOf(String provider, ChatRequestParameters parameters) {
    return parameters
        .getClass()
        .getName()
        .equals("dev.langchain4j.model." + provider + "ChatRequestParameters");
  }

  private static ChatRequestParameters named(ChatRequestParameters asked, @Nullable String name) {
    return name == null
        ? asked
        : asked.overrideWith(DefaultChatRequestParameters.builder().modelName(name).build());
  }

  /** Leaves out what the provider's module refuses before it sends. */
  private static ChatRequestParameters sampling(
      ChatRequestParameters asked, ModelProvider provider) {
    boolean isAnthropic = provider == ModelProvider.ANTHROPIC;
    boolean isBedrock = provider == ModelProvider.AMAZON_BEDROCK;
    DefaultChatRequestParameters.Builder<?> sampling =
        DefaultChatRequestParameters.builder().topP(asked.topP());
    Double temperature = asked.temperature();
    if (temperature != null) {
      sampling.temperature(isAnthropic || isBedrock ? Math.min(temperature, 1) : temperature);
    }
    if (provider != ModelProvider.OPEN_AI && !isBedrock) {
      sampling.topK(asked.topK());
    }
    if (!isAnthropic && !isBedrock) {
      sampling.frequencyPenalty(asked.frequencyPenalty()).presencePenalty(asked.presencePenalty());
    }
    return sampling.build();
  }

  private static @Nullable Integer limitOf(ChatRequestParameters asked) {
    return asked.maxOutputTokens() == null && areOf("openai.OpenAi", asked)
        ? WithOpenAi.limitOf(asked)
        : asked.maxOutputTokens();
  }

  /** OpenAI has two names for the limit of the output, and refuses a request with both. */
  public static ChatRequestParameters withLimit(
      ChatRequestParameters parameters,
      @Nullable Integer limit,
      @Nullable ChatRequestParameters defaults) {
    if (limit == null) {
      return parameters;
    }
    return defaults != null
            && areOf("openai.OpenAi", defaults)
            && (WithOpenAi.limitOf(defaults) != null
                || OpenAiModels.refusesMaxTokens(
                    Tokens.nameOf(parameters.modelName(), defaults.modelName())))
        ? WithOpenAi.withLimit(parameters, limit)
        : parameters.overrideWith(
            DefaultChatRequestParameters.builder().maxOutputTokens(limit).build());
  }

  /** Loaded only where OpenAI's module is present. */
  private static final class WithOpenAi {
    static @Nullable Integer limitOf(ChatRequestParameters parameters) {
      return ((OpenAiChatRequestParameters) parameters).maxCompletionTokens();
    }

    static ChatRequestParameters withLimit(ChatRequestParameters parameters, int limit) {
      return OpenAiChatRequestParameters.builder()
          .overrideWith(parameters)
          .maxCompletionTokens(limit)
          .build();
    }
  }
}
