package dev.agentresilience.envelope;

import static dev.agentresilience.settings.TestSettings.domains;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.agentresilience.Effect;
import dev.agentresilience.call.spec.DomainDefinition;
import dev.agentresilience.call.spec.DomainDefinition.Layers;
import dev.agentresilience.settings.TestSettings;
import dev.agentresilience.testing.App;
import dev.agentresilience.tool.Mistake;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.springframework.ai.chat.model.ChatModel;
import tools.jackson.databind.json.JsonMapper;

class EnvelopeTest {

  private static final String[] THREE_NESTED = {
    "a.retry.max-attempts=3",
    "a.calls=b",
    "b.retry.max-attempts=3",
    "b.calls=c",
    "c.retry.max-attempts=3"
  };

  @ParameterizedTest
  @CsvSource({
    "a.retry.nested=false,    27, 3, c",
    "a.retry.nested=true,     27, 9, a",
    "b.retry.nested=true,     27, 9, b",
    "c.retry.max-attempts=1,   9, 3, b",
    "b.retry.max-attempts=1,   9, 3, c",
    "c.retry.max-attempts=2,  18, 2, c",
    "c.inner-layers.sdk=4,   108, 12, c",
    "a.hedge.delay=1s,        54, 6, c",
    "c.inner-layers.sdk=unknown, UNKNOWN, UNKNOWN, c"
  })
  void threeNestedDomains(String key, String worstCase, String inOutage, String owner) {
    String[] keys = Stream.concat(Stream.of(THREE_NESTED), Stream.of(key)).toArray(String[]::new);
    DomainEnvelope a = entry("a", domains(keys));
    assertThat(a.worstCase()).hasToString(worstCase);
    assertThat(a.inOutage()).hasToString(inOutage);
    assertThat(a.owner()).isEqualTo(owner);
  }

  @Test
  void nobodyOwnsWhatNobodyRetries() {
    DomainEnvelope a = entry("a", domains("a.retry.max-attempts=1"));
    assertThat(a.owner()).isNull();
    assertThat(a.inOutage()).isEqualTo(CallCount.ONE);
  }

  @Test
  void theCheaperCalleeCanBeTheCostlierOutage() {
    DomainEnvelope a =
        entry(
            "a",
            domains(
                "a.retry.max-attempts=5",
                "a.calls=b,c",
                "b.retry.max-attempts=3",
                "c.retry.max-attempts=1"));
    assertThat(a.inOutage()).hasToString("5");
    assertThat(a.owner()).isEqualTo("a");
    assertThat(a.worstCase()).hasToString("15");
  }

  @Test
  void pathsAddUpOnlyWhereTheyMeetBelowTheDomain() {
    Map<String, DomainDefinition> domains =
        domains("a.calls=b,c", "other.calls=b,c", "b.calls=d", "c.calls=e", "d=", "e=");
    assertThat(entry("a", domains).worstCase()).hasToString("64");
    assertThat(entry("a", domains("a.calls=b,c", "b.calls=d", "c.calls=d", "d=")).worstCase())
        .hasToString("128");
  }

  @Test
  void anEffectIsNotHedged() {
    Map<String, DomainDefinition> domains = domains("a.hedge.delay=1s", "a.hedge.max-copies=3");
    ToolLayers pay = new ToolLayers("pay", "a", Effect.KEYED, List.of(), 0);
    assertThat(entry("a", domains, pay).worstCase()).hasToString("4");
    assertThat(entry("a", domains, pay).layers()).extracting(Layer::name).containsExactly("retry");
    assertThat(entry("a", domains, pay, tool("read", "a")).worstCase()).hasToString("12");
    assertThat(entry("a", domains).worstCase()).hasToString("12");
  }

  @Test
  void fallbacksAddCallsAndTime() {
    ToolLayers price =
        new ToolLayers(
            "price", "a", Effect.NONE, List.of(tool("second", "a"), tool("third", "B")), 1);
    DomainEnvelope a = entry("a", domains("a.preset=interactive", "b="), price);
    assertThat(a.worstCase()).hasToString("9");
    assertThat(a.inOutage()).hasToString("9");
    assertThat(a.worstCaseTime()).hasSeconds(20 + 20 + 120);
    assertThat(a.tools()).containsExactly("price", "second");
  }

  @Test
  void aFallbackThatLeadsBackToItsToolIsUnknown() {
    Envelope envelope =
        Envelope.of(
            domains("a.calls=b", "b=", "c="), List.of(tool("inner", "b", tool("outer", "a"))));
    assertThat(envelope.domains())
        .extracting(entry -> entry.worstCase() + " " + entry.inOutage())
        .containsExactly("UNKNOWN UNKNOWN", "UNKNOWN UNKNOWN", "4 4");
  }

  @Test
  void theLimitAdmitsItsOwnValue() {
    Envelope envelope = Envelope.of(domains(THREE_NESTED), List.of());
    assertThat(envelope.over(27)).isEmpty();
    assertThat(envelope.over(26))
        .singleElement()
        .extracting(Mistake::cause)
        .isEqualTo("The worst case of the domain a (retry 3 -> b) is 27 calls, which is above 26.");
  }

  @Test
  void aCommandInTheDomainOfAChainAsksNoOtherModel() {
    App app =
        App.of()
            .bean("chat", ChatModel.class, prompt -> null)
            .settings("chat.models[0].bean=chat", "chat.models[0].domain=claude")
            .settings("chat.models[1].bean=chat", "chat.models[1].domain=claude")
            .settings("chat.models[1].model=small", "envelope.max-calls=4")
            .settings("tasks.check.domain=claude", "tasks.check.command=true")
            .domain("claude", "retry.max-attempts=1");

    assertThatThrownBy(app::start).hasMessageContaining("task:check (task 5) is 5 calls");
  }

  @Test
  void jsonHasNumbersOrUnknown() {
    Envelope envelope =
        Envelope.of(domains("a.inner-layers.sdk=unknown", "b="), List.of(tool("read", "b")));
    JsonMapper json = JsonMapper.shared();
    assertThat(json.readTree(json.writeValueAsString(envelope)))
        .isEqualTo(
            json.readTree(
                """
                {"domains": [
                  {"domain": "a", "owner": "a", "calls": [], "tools": [],
                   "layers": [{"name": "retry", "attempts": 4}, {"name": "sdk", "attempts": "UNKNOWN"}],
                   "worstCase": "UNKNOWN", "inOutage": "UNKNOWN", "worstCaseTime": "PT2M"},
                  {"domain": "b", "owner": "b", "calls": [], "tools": ["read"],
                   "layers": [{"name": "retry", "attempts": 4}],
                   "worstCase": 4, "inOutage": 4, "worstCaseTime": "PT2M"}]}
                """));
  }

  @Test
  void aLongChainSaturates() {
    Map<String, DomainDefinition> chain = graph(20_000, 1);
    DomainEnvelope top = entry("d0", chain);
    assertThat(top.worstCase()).isEqualTo(CallCount.of(Long.MAX_VALUE));
    assertThat(top.inOutage()).hasToString("4");
    assertThat(top.owner()).isEqualTo("d19999");
  }

  @Test
  void pathsAreNotWalkedOneByOne() {
    ToolLayers doubling = tool("t0", "d0");
    for (int i = 1; i < 100; i++) {
      doubling = tool("t" + i, "d0", doubling, doubling);
    }
    Envelope envelope = Envelope.of(graph(200, 2), List.of(doubling));
    assertThat(envelope.domains().get(0).worstCaseTime()).hasMillis(Long.MAX_VALUE);
    assertThat(envelope.table()).contains(">=" + Long.MAX_VALUE);
  }

  /** Each domain calls the next {@code width} ones. */
  private static Map<String, DomainDefinition> graph(int size, int width) {
    DomainDefinition plain = TestSettings.domain();
    Map<String, DomainDefinition> domains = new HashMap<>();
    for (int i = 0; i < size; i++) {
      List<String> calls =
          IntStream.range(i + 1, Math.min(size, i + 1 + width)).mapToObj(n -> "d" + n).toList();
      domains.put(
          "d" + i,
          new DomainDefinition(
              plain.settings(),
              plain.quota(),
              plain.effects(),
              new Layers(calls, Map.of()),
              plain.scopes()));
    }
    return domains;
  }

  private static ToolLayers tool(String name, String domain, ToolLayers... fallbacks) {
    return new ToolLayers(name, domain, Effect.NONE, List.of(fallbacks), 0);
  }

  private static DomainEnvelope entry(
      String name, Map<String, DomainDefinition> domains, ToolLayers... tools) {
    return Envelope.of(domains, List.of(tools)).domains().stream()
        .filter(entry -> entry.domain().equals(name))
        .findFirst()
        .orElseThrow();
  }
}
