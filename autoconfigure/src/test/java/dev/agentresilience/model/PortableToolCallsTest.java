package dev.agentresilience.model;

import static org.assertj.core.api.Assertions.assertThat;

import dev.agentresilience.model.PortableToolCalls.Call;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Random;
import java.util.Set;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.NullSource;
import org.junit.jupiter.params.provider.ValueSource;

class PortableToolCallsTest {
  private final PortableToolCalls calls = new PortableToolCalls(Set.of("shop.stock"));

  @Test
  void theReceiversOwnIdStaysUnlessItIsEmptyOrInUse() {
    assertThat(
            Arrays.asList("functions.stock:0", "functions.stock:0", "", null, "c00000002").stream()
                .map(id -> calls.call(id, "stock", "{}", true).id()))
        .containsExactly("functions.stock:0", "c00000002", "c00000003", "c00000004", "c00000005");
  }

  @Test
  void resultsOfCallsWithOneIdArePairedByNameAndThenInOrder() {
    Call stock = calls.call("", "stock", "{}", false);
    Call first = calls.call("", "price", "{}", false);
    Call second = calls.call("", "price", "{}", false);

    assertThat(calls.resultOf("", "price")).isEqualTo(first);
    assertThat(calls.resultOf(null, "price")).isEqualTo(second);
    assertThat(calls.resultOf("", "")).isEqualTo(stock);
    assertThat(calls.resultOf("", "stock")).isNull();
  }

  @Test
  void aNameIsMendedUnlessTheApplicationOffersIt() {
    assertThat(
            Arrays.asList("shop.stock", "stock<|channel|>", "", null, "x".repeat(65)).stream()
                .map(name -> calls.call("a", name, "{}", true).name()))
        .containsExactly("shop.stock", "stock__channel__", "unnamed", "unnamed", "x".repeat(64));
  }

  @ParameterizedTest
  @NullSource
  @ValueSource(
      strings = {"", " ", "null", "[1]", "\"{}\"", "{\"a\":", "{}{}", "{a:1}", "{\"a\":\"\n\"}"})
  void argumentsThatAreNoJsonObjectBecomeAnEmptyOne(String arguments) {
    assertThat(calls.call("a", "stock", arguments, true).arguments()).isEqualTo("{}");
  }

  @Test
  void aResultIsQuotedOnlyWhereItMustBe() {
    assertThat(PortableToolCalls.resultJson("404 not found")).isEqualTo("\"404 not found\"");
    assertThat(PortableToolCalls.resultJson("[1, 2]")).isEqualTo("[1, 2]");
    assertThat(PortableToolCalls.resultText("404 not found")).isEqualTo("404 not found");
    assertThat(PortableToolCalls.resultText(null)).isEqualTo("\"\"");
  }

  @Test
  void aLongerHistoryBeginsAsTheShorterDidAndNoIdComesTwice() {
    for (int seed = 0; seed < 200; seed++) {
      List<Call> longer = history(seed, 12);

      assertThat(longer).startsWith(history(seed, 7).toArray(Call[]::new));
      assertThat(longer).extracting(Call::id).doesNotHaveDuplicates();
    }
  }

  private static List<Call> history(int seed, int length) {
    List<String> ids = List.of("", "call_0", "c00000002", "c00000005", "c00000009");
    Random random = new Random(seed);
    PortableToolCalls calls = new PortableToolCalls(Set.of());
    List<Call> sent = new ArrayList<>();
    while (sent.size() < length) {
      String id = ids.get(random.nextInt(ids.size()));
      Call call = calls.call(id, "stock", "{\"sku\": 1}", random.nextBoolean());
      assertThat(call.arguments()).isEqualTo("{\"sku\": 1}");
      assertThat(calls.resultOf(id, "stock")).isEqualTo(call);
      sent.add(call);
    }
    return sent;
  }
}
