package dev.agentresilience.langchain4j.chain;

import dev.agentresilience.failure.Causes;
import dev.agentresilience.model.ModelChain;
import dev.agentresilience.model.RequestForms;
import dev.langchain4j.data.message.ChatMessage;
import dev.langchain4j.exception.UnsupportedFeatureException;
import dev.langchain4j.model.chat.ChatModel;
import dev.langchain4j.model.chat.StreamingChatModel;
import dev.langchain4j.model.chat.request.ChatRequest;
import dev.langchain4j.model.chat.response.ChatResponse;
import java.util.List;

/** One request on its way through a chain: the model that it has reached, and its form there. */
public final class ChainRequest {
  private final ModelChain.Position position;
  private final List<ChainedModel> models;
  private final ModelChain chain;
  private final ChatRequest request;

  private RequestForms<ChatRequest> forms;
  private boolean withoutThinking;

  public ChainRequest(ModelChain chain, List<ChainedModel> models, ChatRequest request) {
    position = chain.start(PortableHistory.authorsOf(request));
    this.models = models;
    this.chain = chain;
    this.request = request;
    prepare();
  }

  public ChainedModel model() {
    return models.get(position.index());
  }

  /** What that model is to be sent. */
  public ChatRequest current() {
    return forms.current();
  }

  public ChatModel blocking() {
    ChatModel model = (ChatModel) model().bean();
    return withoutThinking ? new WithoutThinking.Blocking(model) : model;
  }

  public StreamingChatModel streaming() {
    StreamingChatModel model = (StreamingChatModel) model().bean();
    return withoutThinking ? new WithoutThinking.Streaming(model) : model;
  }

  /** Notes that the current model has answered, and marks the answer as that model's. */
  public ChatResponse answered(ChatResponse answer) {
    forms.answered();
    position.answered();
    return answer.toBuilder()
        .aiMessage(PortableHistory.marked(answer.aiMessage(), model()))
        .build();
  }

  /** Takes the failure of the current form, and says whether there is more to try. */
  public boolean goesOnAfter(Throwable failure) {
    if (Causes.of(failure).anyMatch(UnsupportedFeatureException.class::isInstance)
        ? forms.advance("UnsupportedFeatureException")
        : forms.goesOnAfter(failure)) {
      return true;
    }
    if (!position.movesOnAfter(failure)) {
      return false;
    }
    prepare();
    return true;
  }

  /** What the caller gets once nothing is left to try. */
  public Throwable failure() {
    return position.failure();
  }

  private void prepare() {
    ChainedModel model = model();
    List<ChatMessage> history = PortableHistory.of(request, model, models.get(0));
    withoutThinking =
        CarriedParameters.areOf("anthropic.Anthropic", model.defaults())
            && WithoutThinking.isNeeded(model, request.parameters(), history);
    List<ChatRequest> requests =
        CarriedParameters.of(request.parameters(), model, models.get(0)).stream()
            .map(each -> withoutThinking ? WithoutThinking.parameters(model, each) : each)
            .map(each -> ChatRequest.builder().messages(history).parameters(each).build())
            .toList();
    forms = chain.formsFor(model.guard(), requests, ChatRequest::parameters);
  }
}
