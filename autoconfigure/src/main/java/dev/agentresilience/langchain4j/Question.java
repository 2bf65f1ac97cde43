package dev.agentresilience.langchain4j;

import dev.agentresilience.AgentRun;
import dev.agentresilience.agent.Conversation;
import dev.agentresilience.agent.Setting;
import dev.agentresilience.store.Digests;
import dev.agentresilience.value.ValueCodec;
import dev.langchain4j.agent.tool.ToolSpecification;
import dev.langchain4j.data.message.Content;
import dev.langchain4j.data.message.SystemMessage;
import dev.langchain4j.data.message.TextContent;
import dev.langchain4j.data.message.UserMessage;
import dev.langchain4j.invocation.InvocationContext;
import dev.langchain4j.model.chat.request.ChatRequest;
import dev.langchain4j.model.chat.request.ChatRequestParameters;
import dev.langchain4j.observability.api.event.AiServiceStartedEvent;
import dev.langchain4j.service.AiServiceContext;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * What a call of an AI service asks as the code wrote it, and in which setting. The same words in
 * another chat are another question.
 *
 * @param call a copy without the id, which {@link ServiceCalls} must not be left holding
 */
record Question(
    AiServiceContext service,
    InvocationContext call,
    UserMessage message,
    Optional<SystemMessage> system) {
  /** Those that are added by their own means, since they are no data to Jackson. */
  private static final Set<String> IGNORED_OPTIONS = Set.of("toolSpecifications", "responseFormat");

  static Question of(AiServiceContext service, AiServiceStartedEvent start) {
    InvocationContext call = start.invocationContext();
    return new Question(
        service,
        InvocationContext.builder()
            .methodArguments(call.methodArguments())
            .methodReturnType(call.methodReturnType())
            .chatMemoryId(call.chatMemoryId())
            .defaultRequestParameters(call.defaultRequestParameters())
            .invocationParameters(call.invocationParameters())
            .build(),
        start.userMessage(),
        start.systemMessage());
  }

  /**
   * Tells the conversation.
   *
   * @param first null where chat memory needs the conversation before a request is there
   */
  void identify(Conversation conversation, @Nullable ChatRequest first, ValueCodec values) {
    String step = Objects.toString(call.invocationParameters().get(AgentRun.STEP), null);
    conversation.identify(step, digest(), settingOf(first, values));
  }

  /** Media among the arguments join the message only after retrieval. */
  private String digest() {
    List<Content> contents = new ArrayList<>(message.contents());
    call.methodArguments().stream()
        .flatMap(Question::elementsOf)
        .filter(Content.class::isInstance)
        .forEach(content -> contents.add((Content) content));
    return Digests.id(digestOf(contents), message.name(), chatOf(call.chatMemoryId()));
  }

  private static Stream<?> elementsOf(@Nullable Object argument) {
    if (argument instanceof Map<?, ?> map) {
      return map.values().stream().flatMap(Question::elementsOf);
    }
    return argument instanceof List<?> list ? list.stream() : Stream.ofNullable(argument);
  }

  /** An id whose class has no {@code toString} would read differently in another JVM. */
  private static String chatOf(Object id) {
    return id.toString()
        .replace(id.getClass().getName() + "@" + Integer.toHexString(id.hashCode()), "");
  }

  static String digestOf(List<Content> contents) {
    return Digests.id(
        contents.stream()
            .map(
                each ->
                    each instanceof TextContent text
                        ? text.text()
                        : StoredParts.writeContents(List.of(each)).toString())
            .toArray(String[]::new));
  }

  private String settingOf(@Nullable ChatRequest first, ValueCodec values) {
    Setting setting = new Setting(values);
    system.ifPresent(given -> setting.add("system", given.text()));
    setting.add("returns", Objects.toString(call.methodReturnType()));
    setting.addSimple("parameter", call.invocationParameters().asMap());
    Stream.concat(
            Stream.ofNullable(call.defaultRequestParameters()), call.methodArguments().stream())
        .filter(ChatRequestParameters.class::isInstance)
        .forEach(options -> setting.addOptions(options, IGNORED_OPTIONS));
    if (first == null) {
      service.toolService.toolSpecifications().forEach(tool -> addTool(tool, setting));
    } else {
      setting.addOptions(first.parameters(), IGNORED_OPTIONS);
      first.toolSpecifications().forEach(tool -> addTool(tool, setting));
    }
    return setting.digest();
  }

  private static void addTool(ToolSpecification tool, Setting setting) {
    setting.addTool(tool.name(), tool.description(), ConversationExecutor.schemaOf(tool));
  }
}
