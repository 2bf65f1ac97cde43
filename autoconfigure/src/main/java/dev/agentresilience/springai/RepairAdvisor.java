package dev.agentresilience.springai;

import dev.agentresilience.RepairFailedException;
import dev.agentresilience.springai.provider.FinishReasons;
import java.lang.reflect.Type;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;
import org.springframework.ai.chat.client.ChatClientAttributes;
import org.springframework.ai.chat.client.ChatClientRequest;
import org.springframework.ai.chat.client.ChatClientResponse;
import org.springframework.ai.chat.client.advisor.UsageAccumulator;
import org.springframework.ai.chat.client.advisor.api.CallAdvisor;
import org.springframework.ai.chat.client.advisor.api.CallAdvisorChain;
import org.springframework.ai.chat.messages.AssistantMessage;
import org.springframework.ai.chat.messages.Message;
import org.springframework.ai.chat.messages.UserMessage;
import org.springframework.ai.chat.model.ChatResponse;
import org.springframework.ai.chat.model.Generation;
import org.springframework.ai.chat.prompt.ChatOptions;
import org.springframework.ai.chat.prompt.Prompt;
import org.springframework.core.Ordered;
import org.springframework.core.ParameterizedTypeReference;
import org.springframework.util.Assert;
import org.springframework.validation.Validator;

/**
 * Asks the model again, with each field and its fault, when its structured output does not parse,
 * match its schema or pass Bean Validation. It is immutable; make one for a type and keep it.
 *
 * <pre>{@code
 * client.prompt(question).advisors(RepairAdvisor.of(Verdict.class)).call().entity(Verdict.class);
 * }</pre>
 *
 * <p>Streams are not repaired, since their text has already been shown.
 */
public final class RepairAdvisor implements CallAdvisor {
  /** Inside the tool loop and chat memory, so that neither sees a repair. */
  private static final int ORDER = Ordered.LOWEST_PRECEDENCE - 1_000;

  private static final int DEFAULT_REPAIRS = 2;
  private static final int MOST_REPAIRS = 20;
  private static final int MOST_FAULTS = 10;

  private final OutputCheck check;
  private final int maxRepairs;
  private final @Nullable Double temperature;
  private final @Nullable Validator validator;

  private RepairAdvisor(
      OutputCheck check,
      int maxRepairs,
      @Nullable Double temperature,
      @Nullable Validator validator) {
    this.check = check;
    this.maxRepairs = maxRepairs;
    this.temperature = temperature;
    this.validator = validator;
  }

  public static RepairAdvisor of(Class<?> type) {
    return ofType(type);
  }

  public static RepairAdvisor of(ParameterizedTypeReference<?> type) {
    return ofType(type.getType());
  }

  private static RepairAdvisor ofType(Type type) {
    return new RepairAdvisor(
        new OutputCheck(type), DEFAULT_REPAIRS, null, OutputValidation.standard());
  }

  /** A copy that asks again this often, from 0 to 20, not counting the first answer. Default: 2. */
  public RepairAdvisor maxRepairs(int maxRepairs) {
    Assert.isTrue(maxRepairs >= 0 && maxRepairs <= MOST_REPAIRS, "maxRepairs must be 0 to 20");
    return new RepairAdvisor(check, maxRepairs, temperature, validator);
  }

  /** A copy whose repairs use this temperature, from 0 to 2. By default they keep the call's. */
  public RepairAdvisor temperature(double temperature) {
    Assert.isTrue(temperature >= 0 && temperature <= 2, "temperature must be 0 to 2");
    return new RepairAdvisor(check, maxRepairs, temperature, validator);
  }

  /** A copy that uses this in place of default Bean Validation, such as the application's bean. */
  public RepairAdvisor validator(Validator validator) {
    return new RepairAdvisor(check, maxRepairs, temperature, validator);
  }

  @Override
  public ChatClientResponse adviseCall(ChatClientRequest request, CallAdvisorChain chain) {
    UsageAccumulator usage = new UsageAccumulator();
    ChatClientRequest next = request;
    for (int repairs = 0; ; repairs++) {
      ChatClientResponse response = chain.copy(this).nextCall(next);
      ChatResponse answer = response.chatResponse();
      boolean callsTools = answer != null && answer.hasToolCalls();
      if (callsTools && repairs == 0) {
        return response;
      }
      usage.addRoundResponse(answer);
      Generation result = answer == null ? null : answer.getResult();
      String output =
          result == null ? "" : Objects.requireNonNullElse(result.getOutput().getText(), "");
      // Passed on, a tool call in a repair would run the tool again.
      List<OutputFault> faults =
          callsTools
              ? List.of(new OutputFault(OutputFault.WHOLE, "a tool call in place of the answer"))
              : check.faultsOf(output, validator).stream().limit(MOST_FAULTS).toList();
      // A filter would stop the answer again, and ChatClient reports it by itself.
      if (faults.isEmpty() || (!callsTools && result != null && FinishReasons.isFiltered(result))) {
        return usage.applyAccumulatedUsage(response);
      }
      if (result != null && FinishReasons.isCutOff(result)) {
        throw cutOff(output);
      }
      if (repairs == maxRepairs) {
        throw stillWrong(output, faults);
      }
      next = repairOf(request, output, faults);
    }
  }

  /** Built on the first request each time, so that earlier failures do not pile up. */
  private ChatClientRequest repairOf(
      ChatClientRequest first, String output, List<OutputFault> faults) {
    List<Message> messages = new ArrayList<>(first.prompt().getInstructions());
    if (!output.isBlank()) {
      messages.add(new AssistantMessage(output));
    }
    boolean hasFormat = first.context().containsKey(ChatClientAttributes.OUTPUT_FORMAT.getKey());
    messages.add(
        new UserMessage(
            faults.stream()
                .map(fault -> "- " + fault + "\n")
                .collect(
                    Collectors.joining(
                        "",
                        "Your answer could not be used:\n",
                        "Send the whole corrected answer as JSON and nothing else. Call no tool."
                            + (hasFormat ? "" : "\n" + check.format())))));
    ChatOptions options = first.prompt().getOptions();
    if (temperature != null) {
      options =
          (options == null ? ChatOptions.builder() : options.mutate())
              .temperature(temperature)
              .build();
    }
    return first.mutate().prompt(new Prompt(messages, options)).build();
  }

  private RepairFailedException cutOff(String output) {
    return new RepairFailedException(
        "The model's %s was cut off by the token limit. Raise max-tokens, or ask for less."
            .formatted(check.typeName()),
        output,
        List.of(new OutputFault(OutputFault.WHOLE, "cut off by the token limit").toString()),
        true);
  }

  private RepairFailedException stillWrong(String output, List<OutputFault> faults) {
    return new RepairFailedException(
        "The model's %s was still wrong after %d repairs, at: %s"
            .formatted(
                check.typeName(),
                maxRepairs,
                faults.stream()
                    .map(OutputFault::field)
                    .distinct()
                    .collect(Collectors.joining(", "))),
        output,
        faults.stream().map(OutputFault::toString).toList(),
        false);
  }

  @Override
  public String getName() {
    return "Repair Advisor";
  }

  @Override
  public int getOrder() {
    return ORDER;
  }
}
