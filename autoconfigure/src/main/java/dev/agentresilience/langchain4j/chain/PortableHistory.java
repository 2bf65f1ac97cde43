package dev.agentresilience.langchain4j.chain;

import dev.agentresilience.model.PortableToolCalls;
import dev.agentresilience.model.PortableToolCalls.Call;
import dev.langchain4j.agent.tool.ToolExecutionRequest;
import dev.langchain4j.agent.tool.ToolSpecification;
import dev.langchain4j.data.message.AiMessage;
import dev.langchain4j.data.message.ChatMessage;
import dev.langchain4j.data.message.ToolExecutionResultMessage;
import dev.langchain4j.model.chat.request.ChatRequest;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.stream.Collectors;
import org.springframework.util.StringUtils;

/** Gives a model a history that it accepts, although others of the chain wrote parts of it. */
final class PortableHistory {
  /** Anthropic, Bedrock and Gemini all keep theirs under this name, and refuse each other's. */
  static final String SIGNATURE = "thinking_signature";

  private static final String DOMAIN = "agent.resilience.domain";
  private static final String PROVIDER = "agent.resilience.provider";

  /** Gemini 3 refuses a call with no signature, and takes this for one that it did not write. */
  private static final String NOT_SIGNED = "skip_thought_signature_validator";

  private PortableHistory() {}

  /** Attributes last through a chat memory and a durable run, and are sent to nobody. */
  static AiMessage marked(AiMessage answer, ChainedModel author) {
    Map<String, Object> attributes = new HashMap<>(answer.attributes());
    attributes.putAll(markOf(author));
    return answer.toBuilder().attributes(attributes).build();
  }

  /** The domains that have answered, oldest first. */
  static List<String> authorsOf(ChatRequest request) {
    return request.messages().stream()
        .filter(AiMessage.class::isInstance)
        .map(answer -> ((AiMessage) answer).attributes().get(DOMAIN))
        .filter(Objects::nonNull)
        .map(Object::toString)
        .toList();
  }

  private static Map<String, Object> markOf(ChainedModel model) {
    return Map.of(
        DOMAIN, model.guard().entry().domain(), PROVIDER, String.valueOf(model.provider()));
  }

  /** An answer with no mark is older than the chain, and counts as the first model's. */
  static List<ChatMessage> of(ChatRequest request, ChainedModel receiver, ChainedModel first) {
    PortableToolCalls calls =
        new PortableToolCalls(
            request.toolSpecifications().stream()
                .map(ToolSpecification::name)
                .collect(Collectors.toSet()));
    Map<String, Object> own = markOf(receiver);
    List<ChatMessage> history = new ArrayList<>();
    for (ChatMessage message : request.messages()) {
      if (message instanceof AiMessage answer) {
        Map<String, Object> mark =
            answer.attributes().containsKey(DOMAIN) ? answer.attributes() : markOf(first);
        history.add(answer(answer, mark.entrySet().containsAll(own.entrySet()), receiver, calls));
      } else if (message instanceof ToolExecutionResultMessage result) {
        history.add(result(result, calls));
      } else {
        history.add(message);
      }
    }
    return history;
  }

  private static AiMessage answer(
      AiMessage answer, boolean isOwn, ChainedModel receiver, PortableToolCalls calls) {
    List<ToolExecutionRequest> requests = new ArrayList<>();
    for (ToolExecutionRequest written : answer.toolExecutionRequests()) {
      Call call = calls.call(written.id(), written.name(), written.arguments(), isOwn);
      requests.add(
          written.toBuilder().id(call.id()).name(call.name()).arguments(call.arguments()).build());
    }
    AiMessage.Builder sent = answer.toBuilder().toolExecutionRequests(requests);
    if (requests.isEmpty() && !StringUtils.hasText(answer.text())) {
      sent.text(PortableToolCalls.NO_ANSWER);
    }
    if (!isOwn) {
      sent.thinking(null)
          .attributes(receiver.isGemini() ? Map.of(SIGNATURE, NOT_SIGNED) : Map.of());
    }
    return sent.build();
  }

  private static ChatMessage result(ToolExecutionResultMessage result, PortableToolCalls calls) {
    Call call = calls.resultOf(result.id(), result.toolName());
    return call == null ? result : result.toBuilder().id(call.id()).toolName(call.name()).build();
  }
}
