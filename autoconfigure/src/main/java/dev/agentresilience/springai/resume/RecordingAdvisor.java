package dev.agentresilience.springai.resume;

import dev.agentresilience.agent.Conversation;
import java.util.Objects;
import java.util.function.Consumer;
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
 *
 * @param onAnswer gets each answer, or each chunk of one, before its tools run
 */
record RecordingAdvisor(
    Conversation conversation, RecordedTurns turns, Consumer<ChatResponse> onAnswer)
    implements CallAdvisor, StreamAdvisor {

  @Override
  public ChatClientResponse adviseCall(ChatClientRequest request, CallAdvisorChain chain) {
    return passOn(
        turns.call(
            conversation, () -> Objects.requireNonNull(chain.nextCall(request).chatResponse())),
        request);
  }

  @Override
  public Flux<ChatClientResponse> adviseStream(
      ChatClientRequest request, StreamAdvisorChain chain) {
    return turns
        .stream(conversation, chain.nextStream(request).mapNotNull(ChatClientResponse::chatResponse))
        .map(chunk -> passOn(chunk, request));
  }

  private ChatClientResponse passOn(ChatResponse answer, ChatClientRequest request) {
    onAnswer.accept(answer);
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
