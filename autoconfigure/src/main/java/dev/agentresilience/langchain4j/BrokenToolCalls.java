package dev.agentresilience.langchain4j;

import dev.langchain4j.agent.tool.ToolExecutionRequest;
import dev.langchain4j.data.message.AiMessage;
import dev.langchain4j.data.message.ChatMessage;
import dev.langchain4j.model.chat.request.ChatRequest;
import java.util.List;
import tools.jackson.core.JacksonException;
import tools.jackson.databind.json.JsonMapper;

/**
 * LangChain4j pastes a tool call's arguments into Anthropic's request as they came. Those that the
 * token limit has cut off would make it no JSON, and the model would never be told of them.
 */
final class BrokenToolCalls {
  private BrokenToolCalls() {}

  /** The request with no arguments in place of those that are no JSON. */
  static ChatRequest emptiedIn(ChatRequest request) {
    List<ChatMessage> messages = request.messages().stream().map(BrokenToolCalls::emptied).toList();
    return messages.equals(request.messages())
        ? request
        : request.toBuilder().messages(messages).build();
  }

  private static ChatMessage emptied(ChatMessage message) {
    if (!(message instanceof AiMessage answer) || !answer.hasToolExecutionRequests()) {
      return message;
    }
    return answer.toBuilder()
        .toolExecutionRequests(
            answer.toolExecutionRequests().stream().map(BrokenToolCalls::emptied).toList())
        .build();
  }

  private static ToolExecutionRequest emptied(ToolExecutionRequest call) {
    try {
      if (call.arguments() != null) {
        JsonMapper.shared().readTree(call.arguments());
      }
      return call;
    } catch (JacksonException broken) {
      return call.toBuilder().arguments("{}").build();
    }
  }
}
