package dev.agentresilience.springai.conversation;

import dev.agentresilience.AgentRun;
import dev.agentresilience.agent.Conversation;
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

  private ConversationAdvisor(ModelTools tools) {
    this.tools = tools;
  }

  /** Adds it to each {@link ChatClient.Builder}. As a bean of its own it could be added twice. */
  public static ChatClientBuilderCustomizer customizer(ModelTools tools) {
    return builder ->
        builder.defaultAdvisors(new ConversationAdvisor(tools), new AddedToolsAdvisor(tools));
  }

  @Override
  public ChatClientResponse adviseCall(ChatClientRequest request, CallAdvisorChain chain) {
    Conversation conversation = Conversation.begin(tools, request.context().get(AgentRun.ID));
    ChatClientResponse response =
        conversation.block(() -> chain.nextCall(within(conversation, request)));
    ToolLoop.refuseTextOfLimit(conversation, response.chatResponse());
    return response;
  }

  @Override
  public Flux<ChatClientResponse> adviseStream(
      ChatClientRequest request, StreamAdvisorChain chain) {
    return Flux.deferContextual(
        subscribers -> {
          Conversation conversation =
              Conversation.begin(tools, request.context().get(AgentRun.ID), subscribers);
          return chain
              .nextStream(within(conversation, request))
              .doOnNext(chunk -> ToolLoop.refuseTextOfLimit(conversation, chunk.chatResponse()))
              .contextWrite(context -> context.putAllMap(conversation.reactorContext()));
        });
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
