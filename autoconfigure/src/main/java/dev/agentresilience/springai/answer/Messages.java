package dev.agentresilience.springai.answer;

import dev.agentresilience.springai.provider.MessageParts;
import java.util.List;
import java.util.Map;
import org.springframework.ai.chat.messages.AssistantMessage;

/** Takes a model's message apart and builds it again, on one line of Spring AI. */
interface Messages {
  Messages OF_THIS_VERSION = MessageParts.exist() ? new MessagesOf21() : new MessagesOf20();

  /** Throws if a message built from the parts and the metadata would lack something of it. */
  void checkWhole(AssistantMessage message) throws NotRecordableException;

  List<Part> partsOf(AssistantMessage message);

  AssistantMessage build(List<Part> parts, Map<String, Object> metadata);

  /**
   * The chunk of a stream that holds the part at this index, with the message's metadata if last.
   */
  AssistantMessage chunk(List<Part> parts, int index, Map<String, Object> metadata);
}
