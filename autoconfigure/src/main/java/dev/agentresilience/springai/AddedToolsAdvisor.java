package dev.agentresilience.springai;

import java.util.List;
import org.springframework.ai.chat.client.ChatClientRequest;
import org.springframework.ai.chat.client.ChatClientResponse;
import org.springframework.ai.chat.client.advisor.ToolCallingAdvisor;
import org.springframework.ai.chat.client.advisor.api.Advisor;
import org.springframework.ai.chat.client.advisor.api.CallAdvisor;
import org.springframework.ai.chat.client.advisor.api.CallAdvisorChain;
import org.springframework.ai.chat.client.advisor.api.StreamAdvisor;
import org.springframework.ai.chat.client.advisor.api.StreamAdvisorChain;
import org.springframework.ai.chat.client.advisor.api.ToolAdvisor;
import org.springframework.core.Ordered;
import reactor.core.publisher.Flux;

/** Guards the listed tools that other advisors add after the {@link ConversationAdvisor}. */
record AddedToolsAdvisor(OfferedTools offered, int order) implements CallAdvisor, StreamAdvisor {

  /** One just before the loop of tool calls, and one for what is added inside it. */
  static List<Advisor> around(OfferedTools offered) {
    return List.of(
        new AddedToolsAdvisor(offered, ToolCallingAdvisor.DEFAULT_ORDER - 1),
        new AddedToolsAdvisor(offered, Ordered.LOWEST_PRECEDENCE - 1));
  }

  /** Whether the tools that leave an advisor of this order are the ones that will be run. */
  static boolean loopFollows(int order, List<? extends Advisor> chain) {
    return chain.stream().anyMatch(next -> next instanceof ToolAdvisor && next.getOrder() > order);
  }

  @Override
  public ChatClientResponse adviseCall(ChatClientRequest request, CallAdvisorChain chain) {
    return chain.nextCall(guard(request, chain.getCallAdvisors()));
  }

  @Override
  public Flux<ChatClientResponse> adviseStream(
      ChatClientRequest request, StreamAdvisorChain chain) {
    return chain.nextStream(guard(request, chain.getStreamAdvisors()));
  }

  private ChatClientRequest guard(ChatClientRequest request, List<? extends Advisor> chain) {
    if (!loopFollows(order, chain)) {
      offered.warnOfBare(request.prompt().getOptions());
    }
    return request.mutate().prompt(offered.guard(request.prompt())).build();
  }

  @Override
  public String getName() {
    return "Agent Resilience Added Tools Advisor";
  }

  @Override
  public int getOrder() {
    return order;
  }
}
