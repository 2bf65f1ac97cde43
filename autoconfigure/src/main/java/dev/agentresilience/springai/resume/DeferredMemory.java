package dev.agentresilience.springai.resume;

import static dev.agentresilience.store.StoreFailures.await;

import dev.agentresilience.agent.ChatPosition;
import dev.agentresilience.agent.Conversation;
import dev.agentresilience.store.Digests;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.stream.Stream;
import org.springframework.ai.chat.memory.ChatMemory;
import org.springframework.ai.chat.memory.ChatMemoryRepository;
import org.springframework.ai.chat.memory.MessageWindowChatMemory;
import org.springframework.ai.chat.messages.Message;
import org.springframework.ai.chat.messages.UserMessage;
import org.springframework.beans.DirectFieldAccessor;

/**
 * A chat memory as one recorded conversation sees it: as it was when the first attempt began, plus
 * what the conversation has added. That is written only when the conversation has ended, because a
 * question that was written at once would push messages out of a full window which the next attempt
 * needs, and the journal holds no prompts.
 */
final class DeferredMemory implements ChatMemory {
  private final ChatMemory target;
  private final Conversation conversation;
  private final int number;
  private final Map<String, Chat> chats = new LinkedHashMap<>();

  /** The number tells the memories of one conversation apart. */
  DeferredMemory(ChatMemory target, Conversation conversation, int number) {
    this.target = target;
    this.conversation = conversation;
    this.number = number;
  }

  @Override
  public synchronized List<Message> get(String id) {
    Chat chat = chats.computeIfAbsent(id, Chat::new);
    return Stream.concat(chat.before.stream(), chat.added.stream()).toList();
  }

  @Override
  public synchronized void add(String id, List<Message> messages) {
    chats.computeIfAbsent(id, Chat::new).added.addAll(messages);
  }

  @Override
  public synchronized void clear(String id) {
    Chat chat = chats.computeIfAbsent(id, Chat::new);
    chat.before.clear();
    chat.added.clear();
    target.clear(id);
  }

  synchronized void write() {
    chats.values().stream().filter(chat -> !chat.added.isEmpty()).forEach(Chat::write);
  }

  private final class Chat {
    final String id;
    final String name;
    final ChatPosition start;
    final List<Message> before;
    final List<Message> added = new ArrayList<>();

    Chat(String id) {
      this.id = id;
      name = Digests.id(String.valueOf(number), id);
      List<Message> all = target.get(id);
      start =
          ChatPosition.parse(
              await(conversation.note(name, ChatPosition.endOf(questionsIn(all)).toString())));
      int end = start.indexIn(questionsIn(all));
      before = new ArrayList<>(end < 0 ? all : all.subList(0, end));
    }

    /** The note comes first, so that without it nothing can have been written. */
    void write() {
      String writing = name + "+";
      if (await(conversation.noted(writing).thenApply(Objects::isNull))) {
        await(conversation.note(writing, ""));
        target.add(id, added);
      } else {
        writeAgain(target.get(id));
      }
    }

    /** An earlier attempt may have died before it wrote, or its memory may have died with it. */
    private void writeAgain(List<Message> all) {
      int end = start.indexIn(questionsIn(all));
      // What goes on from a tool's result lies inside the last question's turn.
      boolean asks = added.get(0) instanceof UserMessage;
      List<String> texts = textsOf(all);
      int from = asks ? Math.max(0, end) : 0;
      int at = from + texts.subList(from, texts.size()).indexOf(textsOf(added).get(0));
      if (at < from) {
        boolean mayHaveLeftWindow = !all.isEmpty() && (end < 0 || start.isAtBeginning());
        if (!mayHaveLeftWindow) {
          target.add(id, added);
        }
      } else if (asks) {
        replaceAnswer(all, at + 1, ChatPosition.nextQuestion(questionsIn(all), at + 1));
      }
    }

    /** A conversation that was asked afresh has another answer to the question that is there. */
    private void replaceAnswer(List<Message> all, int from, int to) {
      List<Message> answer = added.subList(1, added.size());
      if (textsOf(all.subList(from, to)).equals(textsOf(answer))) {
        return;
      }
      if (target instanceof MessageWindowChatMemory) {
        // A crash between clearing the memory and adding to it again would lose the chat.
        List<Message> mended = new ArrayList<>(all);
        mended.subList(from, to).clear();
        mended.addAll(from, answer);
        Object repository =
            new DirectFieldAccessor(target).getPropertyValue("chatMemoryRepository");
        ((ChatMemoryRepository) Objects.requireNonNull(repository)).saveAll(id, mended);
      } else if (!textsOf(all.subList(from, all.size())).containsAll(textsOf(answer))) {
        target.add(id, answer);
      }
    }
  }

  static List<Optional<String>> questionsIn(List<Message> chat) {
    return chat.stream()
        .map(each -> Optional.ofNullable(each instanceof UserMessage ? each.getText() : null))
        .toList();
  }

  /** What every repository keeps of a message. */
  private static List<String> textsOf(List<Message> messages) {
    return messages.stream()
        .map(message -> message.getMessageType() + ":" + Objects.toString(message.getText(), ""))
        .toList();
  }
}
