package dev.agentresilience.autoconfigure;

import dev.agentresilience.AgentResilience;
import dev.agentresilience.AgentRun;
import dev.agentresilience.AgentTasks;
import dev.agentresilience.Approvals;
import dev.agentresilience.Outcomes;
import dev.agentresilience.Runs;
import dev.agentresilience.Spending;
import dev.agentresilience.UnknownOutcome;
import dev.agentresilience.approval.DisabledApprovals;
import dev.agentresilience.context.CurrentContext;
import dev.agentresilience.task.DisabledTasks;
import java.math.BigDecimal;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.Callable;
import org.jspecify.annotations.Nullable;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Conditional;
import org.springframework.context.annotation.Configuration;

/** Keeps the beans that an application injects, so that switching the library off needs no code. */
@Configuration(proxyBeanMethods = false)
@Conditional(OnEnabledCondition.Off.class)
class DisabledConfiguration {

  @Bean
  AgentResilience agentResilience() {
    return new Unguarded();
  }

  @Bean
  Runs agentResilienceRuns() {
    return id -> Optional.empty();
  }

  @Bean
  Spending agentResilienceSpending() {
    return new NoSpending();
  }

  @Bean
  Outcomes agentResilienceOutcomes() {
    return new NoOutcomes();
  }

  @Bean
  Approvals agentResilienceApprovals() {
    return new DisabledApprovals();
  }

  @Bean
  AgentTasks agentResilienceTasks() {
    return new DisabledTasks();
  }

  private static final class Unguarded implements AgentResilience {
    @Override
    public AgentRun openRun(String id) {
      return NamedRun.open(id);
    }

    @Override
    public AgentRun openDurableRun(String id) {
      return openRun(id);
    }

    @Override
    public <T extends @Nullable Object> T call(String domain, Callable<T> work) throws Exception {
      return work.call();
    }
  }

  /** It is bound all the same, so that code which asks for the current run keeps working. */
  private record NamedRun(String id, Runnable onClose) implements AgentRun, CurrentContext.Binding {
    static NamedRun open(String id) {
      NamedRun current = new NamedRun(id, () -> {});
      CurrentContext.Binding replaced = CurrentContext.bind(current);
      return new NamedRun(
          id,
          () -> {
            if (current.equals(CurrentContext.get())) {
              CurrentContext.bind(replaced);
            }
          });
    }

    @Override
    public <T extends @Nullable Object> Callable<T> wrap(Callable<T> work) {
      return () -> {
        try (NamedRun ignored = open(id)) {
          return work.call();
        }
      };
    }

    @Override
    public void close() {
      onClose.run();
    }

    @Override
    public @Nullable Object toolCall() {
      return null;
    }

    @Override
    public Object agentRun() {
      return this;
    }
  }

  private static final class NoSpending implements Spending {

    @Override
    public BigDecimal today(@Nullable String scope) {
      return BigDecimal.ZERO;
    }

    @Override
    public BigDecimal thisMonth(@Nullable String scope) {
      return BigDecimal.ZERO;
    }
  }

  private static final class NoOutcomes implements Outcomes {
    @Override
    public List<UnknownOutcome> unknown() {
      return List.of();
    }

    @Override
    public List<UnknownOutcome> unknown(
        @Nullable String scope, @Nullable UnknownOutcome after, int limit) {
      return List.of();
    }

    @Override
    public void markApplied(String id, @Nullable Object result, String by) {
      markNotApplied(id, by);
    }

    @Override
    public void markNotApplied(String id, String by) {
      throw new IllegalArgumentException(
          "There are no outcomes while agent.resilience.enabled is false");
    }
  }
}
