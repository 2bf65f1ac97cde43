package dev.agentresilience.test.tester;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.agentresilience.AgentScope;
import dev.agentresilience.AgentTool;
import dev.agentresilience.CallRejectedException;
import dev.agentresilience.Effect;
import dev.agentresilience.RejectionReason;
import dev.agentresilience.Spending;
import dev.agentresilience.ToolCall;
import dev.agentresilience.autoconfigure.AgentResilienceAutoConfiguration;
import dev.agentresilience.test.AgentTest;
import dev.agentresilience.test.AgentTester;
import dev.agentresilience.test.ScriptedChatModel;
import java.math.BigDecimal;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import org.junit.jupiter.api.RepeatedTest;
import org.springframework.ai.chat.model.ChatModel;
import org.springframework.ai.chat.model.ChatResponse;
import org.springframework.ai.chat.prompt.ChatOptions;
import org.springframework.ai.chat.prompt.Prompt;
import org.springframework.beans.factory.annotation.Autowired;
import org.springframework.boot.autoconfigure.ImportAutoConfiguration;
import org.springframework.boot.test.context.SpringBootTest;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Import;

/** All settings for tenants and money together. Each test runs twice, and finds nothing left. */
@AgentTest(
    classes = TenantsAndMoneyTest.Application.class,
    webEnvironment = SpringBootTest.WebEnvironment.NONE,
    properties = "spring.config.name=tenants-and-money")
class TenantsAndMoneyTest {
  private static volatile String tenant;

  @Autowired AgentTester agent;
  @Autowired ScriptedChatModel script;
  @Autowired ChatModel model;
  @Autowired Crm crm;
  @Autowired Spending spending;

  @ImportAutoConfiguration(AgentResilienceAutoConfiguration.class)
  @Import(Crm.class)
  static class Application {
    @Bean
    ChatModel claude() {
      return prompt -> new ChatResponse(List.of());
    }

    @Bean
    AgentScope tenants() {
      return new AgentScope() {
        @Override
        public String current() {
          return tenant;
        }

        @Override
        public String planOf(String scope) {
          return scope.equals("globex") ? "gold" : null;
        }
      };
    }
  }

  static class Crm {
    @AgentTool(domain = "crm", effect = Effect.NONE)
    public void enrich(int cost) {
      ToolCall.current().recordCost(BigDecimal.valueOf(cost));
    }
  }

  private Duration timeOfQuestions(String asker, int questions) {
    tenant = asker;
    Instant began = agent.now();
    for (int question = 0; question < questions; question++) {
      script.answer("Yes").tokens(1_000, 200);
      model.call(
          new Prompt(asker + question, ChatOptions.builder().model("claude-haiku-4-5").build()));
    }
    return Duration.between(began, agent.now());
  }

  @RepeatedTest(2)
  void eachTenantHasItsPlansShareAndItsOwnBill() {
    assertThat(timeOfQuestions("acme", 50)).isLessThan(Duration.ofSeconds(1));
    assertThat(timeOfQuestions("globex", 60)).isLessThan(Duration.ofSeconds(1));
    assertThat(timeOfQuestions("acme", 1)).isGreaterThan(Duration.ofSeconds(59));

    assertThat(spending.thisMonth("acme")).isEqualTo("0.102");
    assertThat(spending.thisMonth(null)).isEqualTo("0.222");
  }

  @RepeatedTest(2)
  void aTenantsCostlyToolCallStopsThatTenantAlone() {
    tenant = "acme";
    crm.enrich(21);
    assertThatThrownBy(() -> crm.enrich(1))
        .isInstanceOfSatisfying(
            CallRejectedException.class,
            over -> {
              assertThat(over.reason()).isEqualTo(RejectionReason.SPEND_LIMIT);
              assertThat(over.retryAfter()).isPresent();
            });

    tenant = "initech";
    crm.enrich(1);
    assertThat(spending.thisMonth(null)).isEqualTo("22");
  }

  @RepeatedTest(2)
  void aToolReservesTheMostThatItHasCostItsTenantInTheLastHour() {
    tenant = "acme";
    crm.enrich(1);
    crm.enrich(12);
    assertThatThrownBy(() -> crm.enrich(12)).hasMessageContaining("as it may cost 12");

    agent.advance(Duration.ofMinutes(61));
    crm.enrich(1);
  }

  @RepeatedTest(2)
  void aTenantsOpenBreakerIsItsOwn() {
    tenant = "acme";
    crm.enrich(0);
    agent.faults().on("enrich").outage().times(1_000);
    for (int call = 0; call < 30; call++) {
      assertThatThrownBy(() -> crm.enrich(0));
    }
    assertThatThrownBy(() -> crm.enrich(0)).isInstanceOf(CallRejectedException.class);

    tenant = "globex";
    assertThatThrownBy(() -> crm.enrich(0)).isNotInstanceOf(CallRejectedException.class);
  }
}
