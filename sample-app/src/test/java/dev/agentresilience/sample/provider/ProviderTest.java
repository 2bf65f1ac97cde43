package dev.agentresilience.sample.provider;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.json.JsonMapper;

class ProviderTest {

  @Test
  void requestsBeyondTheLimitAreThrottled() {
    Provider provider = Provider.anthropic();

    long admitted =
        Stream.generate(() -> provider.answer(request(1), false))
            .limit(2 * Provider.REQUESTS_A_MINUTE)
            .takeWhile(answer -> answer.status() == 200)
            .count();

    // Some more come back while the test runs.
    assertThat(admitted).isBetween(Provider.REQUESTS_A_MINUTE, 2 * Provider.REQUESTS_A_MINUTE - 1);
  }

  @Test
  void tokensBeyondTheLimitAreThrottledOrRefusedForGood() {
    Provider provider = Provider.openAi();
    String most = request(Provider.INPUT_TOKENS_A_MINUTE * 3 / 4);

    Provider.Answer first = provider.answer(most, false);
    Provider.Answer second = provider.answer(most, false);

    assertThat(Long.valueOf(first.headers().get("x-ratelimit-remaining-tokens")))
        .isBetween(49_000L, 100_000L);
    assertThat(second.status()).isEqualTo(429);
    assertThat(Long.valueOf(second.headers().get("Retry-After"))).isBetween(15L, 31L);
    assertThat(provider.answer(most + " ".repeat(most.length()), false).status()).isEqualTo(413);
  }

  @Test
  void theModelWordsItsReasonForAnOrderAnewEachTime() {
    JsonMapper json = JsonMapper.shared();
    ToolUse lookup = new ToolUse("unitsInStock", json.readTree("{\"sku\":\"NUT-M8\"}"));
    String quote = "{\"id\":\"Q\",\"lines\":[{\"sku\":\"NUT-M8\",\"quantity\":1,\"cents\":1}]}";
    ScriptedModel model = new ScriptedModel(new Conversation(quote, Map.of(lookup, "1")));

    JsonNode first = model.next(List.of("placeOrder")).toolUses().get(0).arguments();
    JsonNode second = model.next(List.of("placeOrder")).toolUses().get(0).arguments();

    assertThat(second.get("quote")).isEqualTo(json.readTree(quote));
    assertThat(second.get("reason")).isNotEqualTo(first.get("reason"));
  }

  private static String request(long tokens) {
    return "{\"model\":\"scripted\",\"messages\":[{\"role\":\"user\",\"content\":\"%s\"}]}"
        .formatted("four".repeat((int) tokens));
  }
}
