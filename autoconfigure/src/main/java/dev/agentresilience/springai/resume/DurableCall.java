package dev.agentresilience.springai.resume;

import dev.agentresilience.agent.Conversation;
import java.lang.reflect.Modifier;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import org.springframework.ai.chat.client.ChatClientRequest;
import org.springframework.ai.chat.client.ChatClientResponse;
import org.springframework.ai.chat.client.advisor.DefaultAroundAdvisorChain;
import org.springframework.ai.chat.client.advisor.api.Advisor;
import org.springframework.ai.chat.client.advisor.api.AdvisorChain;
import org.springframework.ai.chat.client.advisor.api.CallAdvisorChain;
import org.springframework.ai.chat.client.advisor.api.MemoryAdvisor;
import org.springframework.ai.chat.client.advisor.api.StreamAdvisorChain;
import org.springframework.ai.chat.client.advisor.observation.AdvisorObservationConvention;
import org.springframework.ai.chat.memory.ChatMemory;
import org.springframework.beans.DirectFieldAccessor;
import org.springframework.objenesis.SpringObjenesis;
import org.springframework.util.ReflectionUtils;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;
import reactor.core.scheduler.Schedulers;

/**
 * One {@code ChatClient} call in a durable run. It gets a chain of advisors of its own, so that
 * other calls pay nothing: with the one that records, and with each memory deferred.
 */
public final class DurableCall {
  private static final SpringObjenesis INSTANCES = new SpringObjenesis();

  private final Conversation conversation;
  private final PromptSetting settings;
  private final Advisor recording;
  private final List<DeferredMemory> memories = new ArrayList<>();

  public DurableCall(Conversation conversation, RecordedTurns turns, Advisor recording) {
    this.conversation = conversation;
    this.recording = recording;
    settings = turns.settings;
  }

  /** Goes on with the advisors of the chain that follow this one. */
  public ChatClientResponse call(ChatClientRequest request, CallAdvisorChain chain, Advisor after) {
    Questions.identify(conversation, request, settings);
    return rest(chain, chain.getCallAdvisors(), after).nextCall(request);
  }

  public Flux<ChatClientResponse> stream(
      ChatClientRequest request, StreamAdvisorChain chain, Advisor after) {
    Questions.identify(conversation, request, settings);
    return rest(chain, chain.getStreamAdvisors(), after)
        .nextStream(request)
        .concatWith(rememberLater());
  }

  /** Writes to chat memory what the advisors have added. Only for a call that has ended well. */
  public void remember() {
    memories.forEach(DeferredMemory::write);
  }

  private Mono<ChatClientResponse> rememberLater() {
    // A memory may block, and read the tenant from a thread-local.
    return memories.isEmpty()
        ? Mono.empty()
        : Mono.<ChatClientResponse>fromRunnable(
                () ->
                    conversation.resume(
                        () -> {
                          remember();
                          return true;
                        }))
            .subscribeOn(Schedulers.boundedElastic());
  }

  private DefaultAroundAdvisorChain rest(
      AdvisorChain chain, List<? extends Advisor> advisors, Advisor after) {
    List<Advisor> rest = new ArrayList<>();
    for (Advisor advisor : advisors.subList(advisors.indexOf(after) + 1, advisors.size())) {
      rest.add(advisor instanceof MemoryAdvisor ? withDeferredMemory(advisor) : advisor);
    }
    rest.add(recording);
    // The builder reverses those of equal order.
    Collections.reverse(rest);
    Object convention = new DirectFieldAccessor(chain).getPropertyValue("observationConvention");
    return DefaultAroundAdvisorChain.builder(chain.getObservationRegistry())
        .observationConvention((AdvisorObservationConvention) convention)
        .pushAll(rest)
        .build();
  }

  /** A copy, because the advisor serves other calls too, and has no way to give it a memory. */
  private Advisor withDeferredMemory(Advisor advisor) {
    Class<? extends Advisor> type = advisor.getClass();
    if (type.isRecord()
        || ReflectionUtils.findField(/* clazz= */ type, null, /* type= */ ChatMemory.class)
            == null) {
      return advisor;
    }
    Advisor copy = INSTANCES.newInstance(type);
    ReflectionUtils.doWithFields(
        type,
        field -> {
          ReflectionUtils.makeAccessible(field);
          Object value = field.get(advisor);
          if (field.getType() == ChatMemory.class && value instanceof ChatMemory memory) {
            memories.add(new DeferredMemory(memory, conversation, memories.size()));
            value = memories.get(memories.size() - 1);
          }
          field.set(copy, value);
        },
        field -> !Modifier.isStatic(field.getModifiers()));
    return copy;
  }
}
