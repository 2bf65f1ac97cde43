package dev.agentresilience.langchain4j;

import dev.agentresilience.agent.ChatPosition;
import dev.agentresilience.agent.Conversation;
import dev.agentresilience.store.Digests;
import dev.agentresilience.store.StoreFailures;
import dev.langchain4j.data.message.ChatMessage;
import dev.langchain4j.data.message.ChatMessageSerializer;
import dev.langchain4j.data.message.SystemMessage;
import dev.langchain4j.data.message.UserMessage;
import dev.langchain4j.memory.ChatMemory;
import dev.langchain4j.memory.chat.MessageWindowChatMemory;
import dev.langchain4j.memory.chat.TokenWindowChatMemory;
import dev.langchain4j.store.memory.chat.ChatMemoryStore;
import dev.langchain4j.store.memory.chat.InMemoryChatMemoryStore;
import java.lang.reflect.Modifier;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.springframework.objenesis.SpringObjenesis;
import org.springframework.util.ReflectionUtils;

/**
 * A chat memory as one recorded conversation sees it: as it was when the first attempt began, plus
 * what the conversation has added. That is written only when the conversation has ended well, since
 * it would push messages out of a full window which the next attempt needs.
 */
final class DeferredMemory implements ChatMemory {
  private static final SpringObjenesis INSTANCES = new SpringObjenesis();
  private static final String START = "memory";
  private static final String WRITING = "memory+";

  private final ChatMemory target;
  private final ServiceCall call;

  /** The question and what followed it, without the system message. */
  private final List<ChatMessage> added = new ArrayList<>();

  private @Nullable SystemMessage system;
  private @Nullable ChatPosition start;
  private @Nullable ChatMemory view;

  /** What an earlier attempt noted just before it wrote. */
  private @Nullable Writing earlier;

  /**
   * The digests of the chat before a write, and of the question in it, which retrieval may vary.
   */
  private record Writing(String chat, String question) {
    static Writing parse(String note) {
      int gap = note.indexOf(' ');
      return new Writing(note.substring(0, gap), note.substring(gap + 1));
    }
  }

  DeferredMemory(ChatMemory target, ServiceCall call) {
    this.target = target;
    this.call = call;
  }

  @Override
  public Object id() {
    return target.id();
  }

  @Override
  public synchronized void add(ChatMessage message) {
    view().add(message);
    if (message instanceof SystemMessage given) {
      system = given;
    } else {
      added.add(message);
    }
  }

  @Override
  public synchronized List<ChatMessage> messages() {
    return view().messages();
  }

  /** Guardrails and compensations use it to change this conversation's own messages. */
  @Override
  public synchronized void set(Iterable<ChatMessage> messages) {
    int shown = withoutSystem(messages()).size();
    int own = Math.min(shown, added.size());
    view().set(messages);
    added.subList(added.size() - own, added.size()).clear();
    withoutSystem(messages()).stream().skip(shown - own).forEach(added::add);
  }

  @Override
  public synchronized void clear() {
    view().clear();
    added.clear();
    target.clear();
  }

  @Override
  public CompletableFuture<Void> addAsync(List<ChatMessage> messages) {
    return messagesAsync().thenRun(() -> add(messages));
  }

  @Override
  public CompletableFuture<Void> setAsync(List<ChatMessage> messages) {
    return messagesAsync().thenRun(() -> set(messages));
  }

  /** The first use waits for the journal and the memory's store. */
  @Override
  public synchronized CompletableFuture<List<ChatMessage>> messagesAsync() {
    if (view != null) {
      return CompletableFuture.completedFuture(messages());
    }
    call.identify(null);
    return call.onOwnThread(this::messages);
  }

  private ChatMemory view() {
    if (view == null) {
      call.identify(null);
      List<ChatMessage> all = target.messages();
      Conversation conversation = call.conversation();
      start =
          ChatPosition.parse(
              StoreFailures.await(
                  conversation.note(START, ChatPosition.endOf(questionsIn(all)).toString())));
      earlier =
          StoreFailures.await(conversation.noted(WRITING).thenApply(Optional::ofNullable))
              .map(Writing::parse)
              .orElse(null);
      int end = start.indexIn(questionsIn(all));
      view =
          copyWith(
              hasLeftWindow(all)
                  ? all.stream().filter(SystemMessage.class::isInstance).toList()
                  : end < 0 ? all : all.subList(0, end));
    }
    return view;
  }

  /** The note comes first, so that without it nothing can have been written. */
  synchronized void write() {
    if (added.isEmpty()) {
      return;
    }
    List<ChatMessage> all = target.messages();
    if (earlier == null) {
      String note = digestOf(all) + " " + questionIn(added.get(0)).orElse("");
      StoreFailures.await(call.conversation().note(WRITING, note));
    }
    int asked = indexOfWrittenQuestion(all);
    if (asked >= 0) {
      replace(all, asked + 1, added.subList(1, added.size()));
    } else if (!hasLeftWindow(all)) {
      append(all);
    } else if (all.stream().noneMatch(UserMessage.class::isInstance)) {
      // All that is left is the end of this conversation, and a window keeps its system message.
      replace(all, all.get(0) instanceof SystemMessage ? 1 : 0, added);
    }
  }

  /** Where an earlier attempt has put it, or else -1. */
  private int indexOfWrittenQuestion(List<ChatMessage> all) {
    if (earlier == null) {
      return -1;
    }
    List<Optional<String>> questions = questionsIn(all);
    int from = Math.max(0, Objects.requireNonNull(start).indexIn(questions));
    int at = questions.subList(from, questions.size()).indexOf(Optional.of(earlier.question()));
    return at < 0 ? -1 : from + at;
  }

  /**
   * Whether an earlier attempt wrote the question, and later messages have pushed it out. It may
   * instead have died before it wrote, or its memory may have died with it.
   */
  private boolean hasLeftWindow(List<ChatMessage> all) {
    ChatPosition position = Objects.requireNonNull(start);
    return earlier != null
        && !earlier.chat().equals(digestOf(all))
        && indexOfWrittenQuestion(all) < 0
        && !withoutSystem(all).isEmpty()
        && (position.isAtBeginning() || position.indexIn(questionsIn(all)) < 0);
  }

  /** In one write where it can, since a tool call without its result would spoil the chat. */
  private void append(List<ChatMessage> all) {
    List<ChatMessage> own = Stream.concat(Stream.ofNullable(system), added.stream()).toList();
    if (!isWindow()) {
      target.add(own);
    } else {
      ChatMemory whole = copyWith(all);
      whole.add(own);
      target.set(whole.messages());
    }
  }

  /** A conversation that was asked afresh has other answers than those that are there. */
  private void replace(List<ChatMessage> all, int from, List<ChatMessage> own) {
    List<ChatMessage> mended = new ArrayList<>(all);
    List<ChatMessage> old = mended.subList(from, ChatPosition.nextQuestion(questionsIn(all), from));
    if (!digestOf(withoutSystem(old)).equals(digestOf(own))) {
      old.removeIf(message -> !(message instanceof SystemMessage));
      mended.addAll(from, own);
      target.set(mended);
    }
  }

  /** A memory that drops old messages by the same rule, if that is known. */
  private ChatMemory copyWith(List<ChatMessage> messages) {
    ChatMemory copy =
        isWindow() ? emptyWindow() : MessageWindowChatMemory.withMaxMessages(Integer.MAX_VALUE);
    if (!messages.isEmpty()) {
      copy.set(List.copyOf(messages));
    }
    return copy;
  }

  /** A memory of the application's own may hold more state than a store, and cannot be copied. */
  private boolean isWindow() {
    Class<?> type = target.getClass();
    return type == MessageWindowChatMemory.class || type == TokenWindowChatMemory.class;
  }

  /** By its fields, since a window does not show its size. */
  private ChatMemory emptyWindow() {
    ChatMemory copy = INSTANCES.newInstance(target.getClass());
    ReflectionUtils.doWithFields(
        target.getClass(),
        field -> {
          ReflectionUtils.makeAccessible(field);
          boolean isStore = field.getType() == ChatMemoryStore.class;
          field.set(copy, isStore ? new InMemoryChatMemoryStore() : field.get(target));
        },
        field -> !Modifier.isStatic(field.getModifiers()));
    return copy;
  }

  private static List<ChatMessage> withoutSystem(List<ChatMessage> chat) {
    return chat.stream().filter(message -> !(message instanceof SystemMessage)).toList();
  }

  private static List<Optional<String>> questionsIn(List<ChatMessage> chat) {
    return chat.stream().map(DeferredMemory::questionIn).toList();
  }

  private static Optional<String> questionIn(ChatMessage message) {
    return message instanceof UserMessage user
        ? Optional.of(Question.digestOf(user.contents()))
        : Optional.empty();
  }

  private static String digestOf(List<ChatMessage> chat) {
    return Digests.id(ChatMessageSerializer.messagesToJson(chat));
  }
}
