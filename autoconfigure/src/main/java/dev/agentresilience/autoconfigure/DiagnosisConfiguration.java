package dev.agentresilience.autoconfigure;

import dev.agentresilience.model.Guarded;
import dev.agentresilience.settings.ResilienceSettings;
import dev.agentresilience.springai.model.ModelDiagnostician;
import dev.agentresilience.task.definition.Diagnostician;
import dev.agentresilience.time.Timekeeper;
import dev.agentresilience.tool.Mistake;
import dev.agentresilience.tool.MistakesException;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;
import org.springframework.ai.chat.model.ChatModel;
import org.springframework.beans.factory.BeanNotOfRequiredTypeException;
import org.springframework.beans.factory.NoSuchBeanDefinitionException;
import org.springframework.context.ApplicationContext;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Condition;
import org.springframework.context.annotation.ConditionContext;
import org.springframework.context.annotation.Conditional;
import org.springframework.context.annotation.Configuration;
import org.springframework.core.type.AnnotatedTypeMetadata;
import org.springframework.util.ClassUtils;

/** A chat model's guess at each dead letter, for an application that asks for it. */
@Configuration(proxyBeanMethods = false)
@Conditional(DiagnosisConfiguration.Wanted.class)
class DiagnosisConfiguration {
  @Bean
  Diagnostician agentResilienceDiagnostician(
      ResilienceSettings settings, ApplicationContext context, Timekeeper time) {
    Diagnostician found =
        ClassUtils.isPresent(ModelBeans.CHAT_MODEL, context.getClassLoader())
            ? WithSpringAi.find(settings.diagnosis().bean(), context, time)
            : null;
    if (found == null) {
      List<Mistake> mistakes = new ArrayList<>(settings.mistakes());
      mistakes.add(
          new Mistake(
              "agent.resilience.diagnosis",
              "It is enabled, but there is no such Spring AI ChatModel bean, or there are several.",
              "Add the starter of a model, or name its bean in agent.resilience.diagnosis.bean."));
      throw new MistakesException(mistakes);
    }
    return found;
  }

  /** Loaded only where Spring AI is present. */
  private static final class WithSpringAi {
    static @Nullable Diagnostician find(
        @Nullable String name, ApplicationContext context, Timekeeper time) {
      try {
        // A named one is asked past its guard, whose breaker the agent's failures may have opened.
        return new ModelDiagnostician(
            name == null
                ? context.getBean(ChatModel.class)
                : Guarded.unwrap(context.getBean(name, ChatModel.class)),
            time);
      } catch (NoSuchBeanDefinitionException | BeanNotOfRequiredTypeException none) {
        return null;
      }
    }
  }

  static final class Wanted implements Condition {
    @Override
    public boolean matches(ConditionContext context, AnnotatedTypeMetadata metadata) {
      return ResilienceSettings.isOn(context.getEnvironment(), "diagnosis.enabled");
    }
  }
}
