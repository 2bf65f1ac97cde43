package dev.agentresilience.envelope;

import static org.assertj.core.api.Assertions.assertThat;

import dev.agentresilience.Effect;
import dev.agentresilience.call.spec.DomainDefinition;
import dev.agentresilience.domain.DomainSettings;
import dev.agentresilience.settings.TestSettings;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.concurrent.atomic.AtomicLong;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;

/** Plays random graphs out call by call, and counts what arrives at each domain. */
class EnvelopePropertiesTest {

  @Property(tries = 150, seed = "1")
  void theWorstCaseIsWhatTheBusiestDomainSees(@ForAll long seed) {
    World world = new World(new Random(seed), false);
    DomainEnvelope root = world.root();
    assertThat(root.worstCase()).isEqualTo(CallCount.of(world.busiestDomain()));
    assertThat(root.inOutage()).isEqualTo(CallCount.of(world.costliestOutage(List.of("d0"))));
  }

  @Property(tries = 150, seed = "2")
  void withFallbacksNoDomainSeesMore(@ForAll long seed) {
    World world = new World(new Random(seed), true);
    DomainEnvelope root = world.root();
    assertThat(root.worstCase().known()).isTrue();
    assertThat(root.worstCase().atLeast())
        .isGreaterThanOrEqualTo(world.busiestDomain())
        .isGreaterThanOrEqualTo(root.inOutage().atLeast());
  }

  /** Domains with one tool each, which call and fall back to later ones only. */
  private static final class World {
    private final Map<String, DomainDefinition> domains;
    private final Map<String, ToolLayers> tools = new HashMap<>();
    private final Map<String, Long> arrived = new HashMap<>();

    World(Random random, boolean withFallbacks) {
      int size = 1 + random.nextInt(6);
      List<String> keys = new ArrayList<>();
      for (int i = size - 1; i >= 0; i--) {
        String name = "d" + i;
        List<String> later = IntStream.range(i + 1, size).mapToObj(n -> "d" + n).toList();
        keys.add(name + ".retry.max-attempts=" + (1 + random.nextInt(3)));
        keys.add(name + ".retry.nested=" + (random.nextInt(4) == 0));
        keys.add(name + ".hedge.delay=" + (random.nextInt(4) == 0 ? "1s" : "off"));
        keys.add(name + ".inner-layers.sdk=" + (random.nextInt(4) == 0 ? 2 : 1));
        keys.add(
            name
                + ".calls="
                + String.join(",", later.stream().filter(n -> random.nextBoolean()).toList()));
        List<ToolLayers> fallbacks =
            later.stream()
                .filter(n -> withFallbacks && random.nextInt(3) == 0)
                .map(tools::get)
                .toList();
        Effect effect = random.nextBoolean() ? Effect.NONE : Effect.KEYED;
        tools.put(
            name,
            new ToolLayers(name, name, effect, fallbacks, withFallbacks ? random.nextInt(2) : 0));
      }
      domains = TestSettings.domains(keys.toArray(String[]::new));
    }

    DomainEnvelope root() {
      return Envelope.of(domains, List.copyOf(tools.values())).domains().get(0);
    }

    long busiestDomain() {
      callAndUseEveryAttempt("d0");
      return Collections.max(arrived.values());
    }

    private void callAndUseEveryAttempt(String name) {
      DomainDefinition domain = domains.get(name);
      int runs = domain.settings().retry().maxAttempts() * sendsPerAttempt(name);
      for (int run = 0; run < runs + tools.get(name).plainFallbacks(); run++) {
        arrived.merge(name, 1L, Long::sum);
        domain.layers().calls().forEach(this::callAndUseEveryAttempt);
      }
      tools
          .get(name)
          .guardedFallbacks()
          .forEach(fallback -> callAndUseEveryAttempt(fallback.domain()));
    }

    long costliestOutage(List<String> path) {
      List<String> callees = domains.get(path.get(path.size() - 1)).layers().calls();
      if (callees.isEmpty()) {
        AtomicLong requests = new AtomicLong();
        failsSpent(path, requests);
        return requests.get();
      }
      return callees.stream()
          .mapToLong(
              callee -> costliestOutage(Stream.concat(path.stream(), Stream.of(callee)).toList()))
          .max()
          .orElseThrow();
    }

    private boolean failsSpent(List<String> path, AtomicLong requests) {
      if (path.isEmpty()) {
        requests.incrementAndGet();
        return false;
      }
      DomainSettings.RetrySettings retry = domains.get(path.get(0)).settings().retry();
      boolean spent = false;
      for (int attempt = 0;
          attempt < retry.maxAttempts() && (!spent || retry.nested());
          attempt++) {
        for (int send = 0; send < sendsPerAttempt(path.get(0)); send++) {
          spent = failsSpent(path.subList(1, path.size()), requests);
        }
      }
      return spent || retry.maxAttempts() > 1;
    }

    private int sendsPerAttempt(String name) {
      DomainDefinition domain = domains.get(name);
      boolean hedged =
          domain.settings().hedge().delay() != null && tools.get(name).effect() == Effect.NONE;
      return (hedged ? 2 : 1) * domain.layers().inner().get("sdk").orElseThrow();
    }
  }
}
