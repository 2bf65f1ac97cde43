package dev.agentresilience.springai.conversation;

import dev.agentresilience.AgentRun;
import dev.agentresilience.agent.Conversation;
import dev.agentresilience.springai.resume.DurableCall;
import dev.agentresilience.springai.resume.RecordedTurns;
import dev.agentresilience.tool.listed.ModelTools;
import org.springframework.ai.chat.client.ChatClient;
import org.springframework.ai.chat.client.ChatClientBuilderCustomizer;
import org.springframework.ai.chat.client.ChatClientRequest;
import org.springframework.ai.chat.client.ChatClientResponse;
import org.springframework.ai.chat.client.advisor.api.CallAdvisor;
import org.springframework.ai.chat.client.advisor.api.CallAdvisorChain;
import org.springframework.ai.chat.client.advisor.api.StreamAdvisor;
import org.springframework.ai.chat.client.advisor.api.StreamAdvisorChain;
import org.springframework.core.Ordered;
import reactor.core.publisher.Flux;

/** Makes a {@code ChatClient} call a conversation, and wraps its tools for that. */
public final class ConversationAdvisor implements CallAdvisor, StreamAdvisor {
  private final ModelTools tools;
  private final RecordedTurns turns;

  private ConversationAdvisor(ModelTools tools) {
    this.tools = tools;
    turns = new RecordedTurns(tools.engine().values());
  }

  /** Adds it to each {@link ChatClient.Builder}. As a bean of its own it could be added twice. */
  public static ChatClientBuilderCustomizer customizer(ModelTools tools) {
    return builder -> {
      builder.defaultAdvisors(new ConversationAdvisor(tools), new AddedToolsAdvisor(tools));
      ToolCallingHook.addTo(builder, tools);
    };
  }

  @Override
  public ChatClientResponse adviseCall(ChatClientRequest request, CallAdvisorChain chain) {
    Conversation conversation = Conversation.begin(tools, request.context().get(AgentRun.ID));
    return conversation.block(
        () -> {
          ChatClientRequest own = within(conversation, request);
          if (!conversation.isDurable()) {
            return checked(conversation, chain.nextCall(own));
          }
          DurableCall durable = durable(conversation);
          ChatClientResponse response = checked(conversation, durable.call(own, chain, this));
          durable.remember();
          return response;
        });
  }

  @Override
  public Flux<ChatClientResponse> adviseStream(
      ChatClientRequest request, StreamAdvisorChain chain) {
    return Flux.deferContextual(
        subscribers -> {
          Conversation conversation =
              Conversation.begin(tools, request.context().get(AgentRun.ID), subscribers);
          ChatClientRequest own = within(conversation, request);
          return (conversation.isDurable()
                  ? durable(conversation).stream(own, chain, this)
                  : chain.nextStream(own))
              .map(chunk -> checked(conversation, chunk))
              .contextWrite(context -> context.putAllMap(conversation.reactorContext()));
        });
  }

  private DurableCall durable(Conversation conversation) {
    return new DurableCall(conversation, turns, new RecordingAdvisor(conversation, turns));
  }

  private static ChatClientResponse checked(
      Conversation conversation, ChatClientResponse response) {
    ToolLoop.refuseTextOfLimit(conversation, response.chatResponse());
    return response;
  }

  private ChatClientRequest within(Conversation conversation, ChatClientRequest request) {
    conversation.watchLimits();
    return request
        .mutate()
        .prompt(ConversationCallback.wrapAll(request.prompt(), conversation, tools))
        .build();
  }

  @Override
  public String getName() {
    return "Agent Resilience Advisor";
  }

  /** First, because a later advisor may leave the subscriber's thread, and with it the run. */
  @Override
  public int getOrder() {
    return Ordered.HIGHEST_PRECEDENCE;
  }
}
