package dev.agentresilience.springai.answer;

import dev.agentresilience.springai.provider.TokenUsages;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;
import org.springframework.ai.chat.messages.AssistantMessage;
import org.springframework.ai.chat.metadata.ChatResponseMetadata;
import org.springframework.ai.chat.metadata.Usage;
import org.springframework.ai.chat.model.ChatResponse;
import org.springframework.ai.chat.model.Generation;
import org.springframework.ai.chat.model.MessageAggregator;
import reactor.core.publisher.Flux;

/**
 * Joins the chunks of one stream to an answer, and splits an answer into chunks. Spring AI's own
 * aggregator does the joining, because the next request holds what that makes.
 */
public final class AnswerChunks {
  /** Anthropic's chunks describe themselves with these, and the aggregator keeps the last piece. */
  private static final Set<String> OF_ONE_CHUNK = Set.of("thinking", "thinkingText");

  private static final Messages MESSAGES = Messages.OF_THIS_VERSION;

  // What the aggregator drops.
  private final List<Part> media = new ArrayList<>();
  private final Map<String, Object> about = new HashMap<>();
  private @Nullable Usage usage;

  private ChatResponse joined = new ChatResponse(List.of());

  /** Passes the chunks on. Once that completes, {@link #whole} has the answer. */
  public Flux<ChatResponse> watch(Flux<ChatResponse> chunks) {
    return new MessageAggregator().aggregate(chunks.doOnNext(this::take), all -> joined = all);
  }

  private void take(ChatResponse chunk) {
    Generation result = chunk.getResult();
    if (result != null) {
      result.getOutput().getMedia().forEach(each -> media.add(Part.of(each)));
    }
    chunk.getMetadata().entrySet().forEach(entry -> about.put(entry.getKey(), entry.getValue()));
    if (TokenUsages.isReported(chunk.getMetadata().getUsage())) {
      usage = chunk.getMetadata().getUsage();
    }
  }

  public ChatResponse whole() {
    Generation result = joined.getResult();
    if (result == null) {
      return joined;
    }
    AssistantMessage message = result.getOutput();
    message.getMetadata().keySet().removeAll(OF_ONE_CHUNK);
    if (!media.isEmpty() && message.getMedia().isEmpty()) {
      List<Part> parts = new ArrayList<>(MESSAGES.partsOf(message));
      parts.addAll(media);
      message = MESSAGES.build(parts, message.getMetadata());
    }
    // The aggregator has moved these into the message.
    about.remove("toolCalls");
    ChatResponseMetadata.Builder metadata = named(joined).metadata(about);
    return new ChatResponse(
        List.of(new Generation(message, result.getMetadata())),
        (usage == null ? metadata : metadata.usage(usage)).build());
  }

  /** A chunk for each part, since a {@code ChatClient} shows no chunk that has a tool call. */
  public static List<ChatResponse> of(ChatResponse answer) {
    Generation result = answer.getResult();
    List<Part> parts = result == null ? List.of() : MESSAGES.partsOf(result.getOutput());
    if (result == null || parts.isEmpty()) {
      return List.of(answer);
    }
    List<ChatResponse> chunks = new ArrayList<>();
    for (int index = 0; index < parts.size(); index++) {
      AssistantMessage message = MESSAGES.chunk(parts, index, result.getOutput().getMetadata());
      chunks.add(
          index < parts.size() - 1
              ? new ChatResponse(List.of(new Generation(message)), named(answer).build())
              : new ChatResponse(
                  List.of(new Generation(message, result.getMetadata())), answer.getMetadata()));
    }
    return chunks;
  }

  private static ChatResponseMetadata.Builder named(ChatResponse answer) {
    return ChatResponseMetadata.builder()
        .id(answer.getMetadata().getId())
        .model(answer.getMetadata().getModel());
  }
}
