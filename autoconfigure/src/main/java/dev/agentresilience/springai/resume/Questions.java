package dev.agentresilience.springai.resume;

import dev.agentresilience.AgentRun;
import dev.agentresilience.agent.Conversation;
import dev.agentresilience.store.Digests;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.springframework.ai.chat.client.ChatClientRequest;
import org.springframework.ai.chat.memory.ChatMemory;
import org.springframework.ai.chat.messages.AssistantMessage;
import org.springframework.ai.chat.messages.Message;
import org.springframework.ai.chat.messages.SystemMessage;
import org.springframework.ai.chat.messages.ToolResponseMessage;
import org.springframework.ai.chat.messages.UserMessage;
import org.springframework.ai.chat.prompt.Prompt;
import org.springframework.ai.content.Media;
import org.springframework.ai.content.MediaContent;

/**
 * Tells a conversation what it asks and in which setting. Both are digests that come out the same
 * in every JVM and on both lines of Spring AI, since stored conversations are found by them.
 */
final class Questions {
  private Questions() {}

  /** By the request as the code wrote it. The same words in another chat are another question. */
  static void identify(
      Conversation conversation, ChatClientRequest request, PromptSetting settings) {
    Map<String, ? extends @Nullable Object> parameters = request.context();
    String step = Objects.toString(parameters.get(AgentRun.STEP), null);
    Prompt prompt = request.prompt();
    conversation.identify(
        step,
        Digests.id(
            digest(withoutSystem(prompt)),
            Objects.toString(parameters.get(ChatMemory.CONVERSATION_ID), null)),
        Digests.id(
            digest(prompt.getSystemMessages()), settings.digest(prompt.getOptions(), parameters)));
  }

  /**
   * By the prompt that reaches the model, which is all that is seen of a client that was made by
   * hand. Its memory holds the question from the earlier attempt, so what lies between the first
   * time that it was asked and the last counts only as setting.
   */
  static void identify(Conversation conversation, Prompt prompt, PromptSetting settings) {
    List<Message> question = new ArrayList<>(withoutSystem(prompt));
    List<Message> setting = new ArrayList<>(prompt.getSystemMessages());
    int last = question.size() - 1;
    while (last >= 0 && !(question.get(last) instanceof UserMessage)) {
      last--;
    }
    for (int first = 0; first < last; first++) {
      Message asked = question.get(last);
      if (isRepeatedBy(question.get(first), asked)) {
        List<Message> between = question.subList(first, last);
        between.stream().filter(each -> !isRepeatedBy(each, asked)).forEach(setting::add);
        between.clear();
        break;
      }
    }
    conversation.identify(
        null,
        digest(question),
        Digests.id(digest(setting), settings.digest(prompt.getOptions(), Map.of())));
  }

  /** The format of a structured output is appended after the memory has had the message. */
  private static boolean isRepeatedBy(Message earlier, Message asked) {
    return earlier instanceof UserMessage
        && (asked.getText() + System.lineSeparator())
            .startsWith(earlier.getText() + System.lineSeparator());
  }

  private static List<Message> withoutSystem(Prompt prompt) {
    return prompt.getInstructions().stream()
        .filter(message -> !(message instanceof SystemMessage))
        .toList();
  }

  static String digest(List<? extends Message> messages) {
    return Digests.id(messages.stream().map(Questions::digest).toArray(String[]::new));
  }

  /** Leaves out the ids of tool calls and the names of media, which are random by default. */
  private static String digest(Message message) {
    Stream.Builder<String> pieces = Stream.builder();
    pieces.add(message.getMessageType().name()).add(Objects.toString(message.getText(), ""));
    if (message instanceof AssistantMessage answer) {
      answer.getToolCalls().forEach(call -> pieces.add(Digests.id(call.name(), call.arguments())));
    } else if (message instanceof ToolResponseMessage results) {
      results
          .getResponses()
          .forEach(each -> pieces.add(Digests.id(each.name(), each.responseData())));
    }
    if (message instanceof MediaContent content) {
      content.getMedia().forEach(media -> pieces.add(digest(media)));
    }
    return Digests.id(pieces.build().toArray(String[]::new));
  }

  private static String digest(Media media) {
    return media.getData() instanceof byte[] bytes
        ? Digests.ofBytes(bytes)
        : Digests.id(media.getData().toString());
  }
}
