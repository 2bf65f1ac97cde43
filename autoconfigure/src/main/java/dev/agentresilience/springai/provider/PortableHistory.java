package dev.agentresilience.springai.provider;

import dev.agentresilience.model.PortableToolCalls;
import dev.agentresilience.model.PortableToolCalls.Call;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;
import org.springframework.ai.chat.messages.AssistantMessage;
import org.springframework.ai.chat.messages.AssistantMessage.ToolCall;
import org.springframework.ai.chat.messages.Message;
import org.springframework.ai.chat.messages.ToolResponseMessage;
import org.springframework.ai.chat.messages.ToolResponseMessage.ToolResponse;
import org.springframework.ai.chat.messages.UserMessage;
import org.springframework.ai.chat.model.ChatResponse;
import org.springframework.ai.chat.prompt.ChatOptions;
import org.springframework.ai.chat.prompt.Prompt;
import org.springframework.util.StringUtils;

/**
 * The history of one request, as its receiver accepts it. The receiver gets its own answers back
 * whole, and of another model's only the text, the media and the tool calls.
 */
public final class PortableHistory {

  /** In the metadata of an answer's message: the model of the chain that wrote it. */
  private static final String AUTHOR = "agent.resilience.reasoned-by";

  /** Mistral's models have this rule through whichever protocol they are reached. */
  private static final Pattern NO_USER_AFTER_RESULT = Pattern.compile("(?i)[sx]tral");

  private final Dialect dialect;
  private final @Nullable String receiver;
  private final String model;
  private final PortableToolCalls calls;

  private PortableHistory(
      Dialect dialect, @Nullable String receiver, @Nullable ChatOptions options) {
    this.dialect = dialect;
    this.receiver = receiver;
    model = options == null ? "" : Objects.toString(options.getModel(), "");
    calls =
        new PortableToolCalls(
            OptionsConverter.toolsOf(options).stream()
                .map(tool -> tool.getToolDefinition().name())
                .collect(Collectors.toSet()));
  }

  /**
   * The prompt to send.
   *
   * @param receiver the model's name as an author, or null where it is the only one
   */
  public static Prompt of(Prompt prompt, Dialect dialect, @Nullable String receiver) {
    ChatOptions options = prompt.getOptions();
    List<Message> messages =
        new PortableHistory(dialect, receiver, options).of(prompt.getInstructions());
    Prompt own = new Prompt(dialect.arranged(messages), options);
    return receiver == null ? own : dialect.inChain(own);
  }

  /** Notes who wrote an answer, or a chunk of one. */
  public static void markAuthor(ChatResponse answer, String author) {
    answer.getResults().forEach(each -> each.getOutput().getMetadata().put(AUTHOR, author));
  }

  private List<Message> of(List<Message> written) {
    List<Message> sent = new ArrayList<>(written.size());
    for (int i = 0; i < written.size(); i++) {
      Message message = written.get(i);
      Message next = i + 1 < written.size() ? written.get(i + 1) : null;
      if (message instanceof AssistantMessage answer) {
        // A last one is the beginning that the application gives the model.
        sent.add(
            next != null && isEmpty(answer)
                ? new AssistantMessage(PortableToolCalls.NO_ANSWER)
                : answer(answer));
      } else if (message instanceof ToolResponseMessage results) {
        sent.add(results(results));
        if (next instanceof UserMessage && NO_USER_AFTER_RESULT.matcher(model).find()) {
          sent.add(new AssistantMessage(PortableToolCalls.NO_ANSWER));
        }
      } else {
        sent.add(message);
      }
    }
    return sent;
  }

  private static boolean isEmpty(AssistantMessage answer) {
    return !StringUtils.hasText(answer.getText())
        && !answer.hasToolCalls()
        && answer.getMedia().isEmpty()
        && !MessageParts.hasUnknownPart(answer);
  }

  private AssistantMessage answer(AssistantMessage answer) {
    boolean own = isOwn(answer);
    List<ToolCall> sent = answer.getToolCalls().stream().map(call -> call(call, own)).toList();
    String text = answer.getText();
    if (!own) {
      return AssistantMessage.builder()
          .content(StringUtils.hasText(text) ? text : "")
          .toolCalls(sent)
          .media(answer.getMedia())
          .properties(dialect.metadataOfForeign(sent, model))
          .build();
    }
    AssistantMessage mended =
        sent.equals(answer.getToolCalls()) ? answer : MessageParts.withCalls(answer, sent);
    if (!idsOf(sent).equals(idsOf(answer.getToolCalls()))) {
      // Spring AI 2.0 keeps the calls' signatures in a map by id, where they are now lost.
      Map<String, Object> byId = new HashMap<>(dialect.metadataOfForeign(sent, model));
      byId.values().removeIf(value -> !(value instanceof Map));
      mended.getMetadata().putAll(byId);
    }
    // Anthropic refuses a text of only white space, even one of its own.
    return StringUtils.hasLength(text) && !StringUtils.hasText(text)
        ? mended.mutate().content("").build()
        : mended;
  }

  private static List<String> idsOf(List<ToolCall> calls) {
    return calls.stream().map(call -> Objects.toString(call.id(), "")).toList();
  }

  /**
   * Text of no known author is the application's, and calls or reasoning of none may be anybody's.
   */
  private boolean isOwn(AssistantMessage answer) {
    Object author = answer.getMetadata().get(AUTHOR);
    boolean isOnlyText =
        !answer.hasToolCalls()
            && !MessageParts.hasReasoning(answer)
            && !answer.getMetadata().containsKey(MessageParts.THINKING);
    return receiver == null || (author == null ? isOnlyText : receiver.equals(author));
  }

  private ToolCall call(ToolCall written, boolean own) {
    String id = Objects.toString(written.id(), "");
    Call sent = calls.call(id, written.name(), written.arguments(), own && dialect.acceptsId(id));
    return new ToolCall(
        dialect.needsIds() ? sent.id() : own ? id : "",
        own ? written.type() : "function",
        sent.name(),
        sent.arguments());
  }

  private ToolResponseMessage results(ToolResponseMessage results) {
    List<ToolResponse> sent = results.getResponses().stream().map(this::result).toList();
    return sent.equals(results.getResponses()) ? results : MessageParts.withResults(results, sent);
  }

  private ToolResponse result(ToolResponse written) {
    Call call = calls.resultOf(written.id(), written.name());
    return new ToolResponse(
        call == null || !dialect.needsIds() ? Objects.toString(written.id(), "") : call.id(),
        call == null ? Objects.toString(written.name(), "") : call.name(),
        dialect.result(written.responseData()));
  }
}
