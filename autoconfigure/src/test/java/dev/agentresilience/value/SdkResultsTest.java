package dev.agentresilience.value;

import static org.assertj.core.api.Assertions.assertThat;

import com.stripe.model.Refund;
import com.stripe.net.ApiResource;
import dev.agentresilience.AgentTool;
import dev.agentresilience.Effect;
import dev.agentresilience.testing.App;
import dev.langchain4j.data.message.UserMessage;
import dev.langchain4j.rag.AugmentationResult;
import org.junit.jupiter.api.Test;

/** Effects that return what an SDK gave them. */
class SdkResultsTest {
  static class Refunds {
    @AgentTool(effect = Effect.ONCE, key = "#order")
    public Refund refund(String order) {
      return ApiResource.GSON.fromJson(
          """
          {"id": "re_1", "object": "refund", "amount": 900, "payment_intent": "pi_1",
           "metadata": {"order": "o-1"}, "receipt_number": "7",
           "charge": {"id": "ch_1", "object": "charge", "amount_refunded": 900,
                      "source": {"id": "card_1", "object": "card", "last4": "4242"}}}""",
          Refund.class);
    }
  }

  static class Documents {
    @AgentTool(effect = Effect.ONCE, key = "#id")
    public AugmentationResult fetch(String id) {
      return new AugmentationResult(UserMessage.from(id), null);
    }
  }

  @Test
  void stripesObjectComesBackEqual() {
    try (App app = App.of(Refunds.class).start()) {
      Refund first = app.get(Refunds.class).refund("o-1");
      Refund replayed = app.get(Refunds.class).refund("o-1");

      assertThat(replayed).isEqualTo(first).isNotSameAs(first);
      assertThat(replayed.getChargeObject()).isEqualTo(first.getChargeObject());
    }
  }

  @Test
  void aLibrarysClassWithFieldsOfOpenInterfacesDoesNotFailStartUp() {
    try (App app = App.of(Documents.class).start()) {
      assertThat(app.get(Documents.class).fetch("1").chatMessage())
          .isEqualTo(UserMessage.from("1"));
    }
  }
}
