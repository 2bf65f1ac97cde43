package dev.agentresilience.langchain4j;

import static dev.agentresilience.testing.ModelReply.error;
import static dev.agentresilience.testing.ModelReply.text;
import static dev.agentresilience.testing.Rejected.assertRejected;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.agentresilience.AgentScope;
import dev.agentresilience.RejectionReason;
import dev.agentresilience.scope.Callers;
import dev.agentresilience.testing.Apps;
import dev.agentresilience.testing.ModelProvider;
import dev.langchain4j.model.chat.ChatModel;
import dev.langchain4j.model.openai.OpenAiChatModel;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

class TenantsTest {
  @RegisterExtension final Apps apps = new Apps();

  @Test
  void aModelHasSharesPlansAndEachTenantsBreaker() throws Exception {
    Callers callers = new Callers();
    callers.plans.put("empty", "gold");
    try (ModelProvider provider = new ModelProvider()) {
      ChatModel real =
          OpenAiChatModel.builder()
              .baseUrl(provider.url() + "/v1")
              .modelName("gpt")
              .maxRetries(0)
              .build();
      ChatModel model =
          apps.of()
              .bean(ChatModel.class, real)
              .bean(AgentScope.class, callers)
              .domain("model", "credentials=per-scope", "breaker.consecutive-failures=1")
              .domain("model", "per-scope.rate-limit.requests=1/h", "rate-limit.max-wait=0")
              .settings("plans.gold.domains.model.rate-limit.requests=9/h")
              .start()
              .get(ChatModel.class);
      provider
          .answer(
              text("Hello"), error(429, "insufficient_quota", "You exceeded your current quota"))
          .always(text("Hello"));

      callers.as("empty", model).chat("Hi");
      assertThatThrownBy(() -> model.chat("Hi"));

      assertRejected(RejectionReason.BREAKER_OPEN, () -> model.chat("Hi"));
      assertThat(callers.as("other", model).chat("Hi")).isEqualTo("Hello");
      assertRejected(RejectionReason.QUOTA, () -> model.chat("Hi"));
      assertThat(provider.requests()).hasSize(3);
    }
  }
}
