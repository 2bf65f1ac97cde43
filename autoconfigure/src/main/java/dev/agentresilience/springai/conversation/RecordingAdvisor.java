package dev.agentresilience.springai.conversation;

import dev.agentresilience.agent.Conversation;
import dev.agentresilience.springai.resume.RecordedTurns;
import java.util.List;
import java.util.Objects;
import java.util.function.Supplier;
import org.springframework.ai.chat.client.ChatClientRequest;
import org.springframework.ai.chat.client.ChatClientResponse;
import org.springframework.ai.chat.client.advisor.api.CallAdvisor;
import org.springframework.ai.chat.client.advisor.api.CallAdvisorChain;
import org.springframework.ai.chat.client.advisor.api.StreamAdvisor;
import org.springframework.ai.chat.client.advisor.api.StreamAdvisorChain;
import org.springframework.ai.chat.model.ChatResponse;
import org.springframework.core.Ordered;
import reactor.core.publisher.Flux;

/**
 * Stands between one conversation and its model, which need not be a bean. Each request that gets
 * here is a turn, a repair too, and one that another advisor sends on its own is none.
 */
record RecordingAdvisor(Conversation conversation, RecordedTurns turns)
    implements CallAdvisor, StreamAdvisor {

  @Override
  public ChatClientResponse adviseCall(ChatClientRequest request, CallAdvisorChain chain) {
    Supplier<ChatResponse> model = () -> answerIn(chain.nextCall(request));
    return passOn(
        ToolLoop.ask(conversation, request.prompt(), () -> turns.call(conversation, model)),
        request);
  }

  @Override
  public Flux<ChatClientResponse> adviseStream(
      ChatClientRequest request, StreamAdvisorChain chain) {
    Flux<ChatResponse> model = chain.nextStream(request).map(RecordingAdvisor::answerIn);
    return ToolLoop.ask(conversation, request.prompt(), turns.stream(conversation, model))
        .map(chunk -> passOn(chunk, request));
  }

  private static ChatResponse answerIn(ChatClientResponse response) {
    return Objects.requireNonNullElseGet(
        response.chatResponse(), () -> new ChatResponse(List.of()));
  }

  private static ChatClientResponse passOn(ChatResponse answer, ChatClientRequest request) {
    return ChatClientResponse.builder().chatResponse(answer).context(request.context()).build();
  }

  @Override
  public String getName() {
    return "Agent Resilience Recording Advisor";
  }

  /** Only the advisor that calls the model comes later. */
  @Override
  public int getOrder() {
    return Ordered.LOWEST_PRECEDENCE - 1;
  }
}
