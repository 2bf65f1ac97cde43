package dev.agentresilience.springai.conversation;

import dev.agentresilience.tool.listed.ModelTools;
import org.springframework.ai.chat.client.ChatClientRequest;
import org.springframework.ai.chat.client.ChatClientResponse;
import org.springframework.ai.chat.client.advisor.ToolCallingAdvisor;
import org.springframework.ai.chat.client.advisor.api.CallAdvisor;
import org.springframework.ai.chat.client.advisor.api.CallAdvisorChain;
import org.springframework.ai.chat.client.advisor.api.StreamAdvisor;
import org.springframework.ai.chat.client.advisor.api.StreamAdvisorChain;
import reactor.core.publisher.Flux;

/** Guards the tools that other advisors add after the {@link ConversationAdvisor}. */
record AddedToolsAdvisor(ModelTools tools) implements CallAdvisor, StreamAdvisor {

  @Override
  public ChatClientResponse adviseCall(ChatClientRequest request, CallAdvisorChain chain) {
    OfferedTools.guard(request.prompt(), tools);
    return chain.nextCall(request);
  }

  @Override
  public Flux<ChatClientResponse> adviseStream(
      ChatClientRequest request, StreamAdvisorChain chain) {
    OfferedTools.guard(request.prompt(), tools);
    return chain.nextStream(request);
  }

  @Override
  public String getName() {
    return "Agent Resilience Added Tools Advisor";
  }

  /** Just inside the loop of tool calls, where it sees the options from which that runs them. */
  @Override
  public int getOrder() {
    return ToolCallingAdvisor.DEFAULT_ORDER + 1;
  }
}
