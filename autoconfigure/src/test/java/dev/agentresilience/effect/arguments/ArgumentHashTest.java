package dev.agentresilience.effect.arguments;

import static java.util.concurrent.CompletableFuture.completedFuture;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.io.ByteArrayInputStream;
import java.io.InputStream;
import java.math.BigDecimal;
import java.math.BigInteger;
import java.nio.charset.StandardCharsets;
import java.time.DayOfWeek;
import java.time.Duration;
import java.time.Instant;
import java.time.LocalDate;
import java.time.OffsetDateTime;
import java.time.ZonedDateTime;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collection;
import java.util.Collections;
import java.util.Date;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Random;
import java.util.Set;
import java.util.TreeMap;
import java.util.UUID;
import java.util.function.Supplier;
import java.util.stream.Stream;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.constraints.Size;
import net.jqwik.api.constraints.StringLength;
import org.junit.jupiter.api.Test;
import reactor.core.publisher.Mono;
import tools.jackson.databind.json.JsonMapper;

@SuppressWarnings("UnusedVariable") // Fields are read by reflection.
class ArgumentHashTest {

  record Line(String sku, int count) {}

  record LineAfterADeploy(String note, long count, String sku) {}

  sealed interface Payment {}

  record Charge(long cents) implements Payment {}

  record Refund(long cents) implements Payment {}

  static class Secretive {
    private final String account;
    private transient long cached = System.nanoTime();

    Secretive(String account) {
      this.account = account;
    }
  }

  static final class Shadowing extends Secretive {
    private final String account = "same";

    Shadowing(String inherited) {
      super(inherited);
    }
  }

  static final class AllTransient {
    private transient String state = "secret";
  }

  @Test
  void theStoredFormatStaysAsItIs() {
    Map<String, Object> arguments = new HashMap<>();
    arguments.put("text", "é\"\\\n😀");
    arguments.put("absent", null);
    arguments.put(
        "numbers",
        List.of(1500L, new BigDecimal("-0.250"), Double.valueOf("1e23"), 0.1f, Double.NaN));
    arguments.put("lines", Set.of(new Line("b", 2), new Line("a", 1)));
    arguments.put("payment", Optional.of(new Charge(5)));
    arguments.put("maps", List.of(Map.of("$k", true), Map.of(DayOfWeek.MONDAY, new int[] {1})));
    arguments.put(
        "values",
        List.of(
            ZonedDateTime.parse("2026-11-05T12:00+01:00[Europe/Paris]"),
            Duration.ofSeconds(90),
            new UUID(0, 1),
            new byte[0]));

    assertThat(ArgumentHash.canonical(arguments, ArgumentHash::withEmptyCache))
        .isEqualTo(
            """
            {"absent":null,"lines":[{"count":1,"sku":"a"},{"count":2,"sku":"b"}],\
            "maps":[{"$$k":true},{"$map":[[{"$enum":"MONDAY"},[1]]]}],\
            "numbers":[15e2,-25e-2,1e23,1e-1,{"$number":"NaN"}],\
            "payment":{"$optional":[{"$class ArgumentHashTest$Charge":{"cents":5}}]},\
            "text":"é\\"\\\\\\u000a\\ud83d\\ude00",\
            "values":[{"$ZonedDateTime":"2026-11-05T12:00+01:00[Europe/Paris]"},{"$Duration":"PT1M30S"},\
            {"$UUID":"00000000-0000-0000-0000-000000000001"},\
            {"$bytes":"47DEQpj8HBSa-_TImW-5JCeuQeRkm5NMpJWZG3hSuFU"}]}""");
    assertThat(ArgumentHash.of(arguments)).isEqualTo("JQGgJsh9GGF65leMhPVvVki5ZGIhvJljnx9G1aGcaUI");
    assertThat(ArgumentHash.of(Map.of())).isEqualTo("RBNvo1WzZ4oRRq0W9-hknpT7T8If536DEMBg9hyq_4o");
  }

  @Test
  void theSameValueHasOneHash() {
    assertSame(1, 1L, 1.0, new BigDecimal("1.00"), BigInteger.ONE);
    assertSame(
        new Line("a", 1),
        new LineAfterADeploy(null, 1, "a"),
        Map.of("sku", "a", "count", 1),
        JsonMapper.shared().readTree("{\"count\":1.0,\"sku\":\"a\"}"));
    assertSame(new Secretive("a"), new Secretive("a"));
    assertSame(new byte[] {1}, new byte[] {1});
    assertSame(
        new TreeMap<>(Map.of("a", 1, "b", 2)).values(),
        new TreeMap<>(Map.of("a", 2, "b", 1)).values());
  }

  @Test
  void differentValuesDoNotCollide() {
    List<Object> values =
        Arrays.asList(
            null,
            "null",
            "",
            "1",
            1,
            10,
            0.1,
            new BigDecimal("1e999999999"),
            true,
            "true",
            "\ud800",
            "\ud801",
            "?",
            Long.MAX_VALUE,
            Long.MAX_VALUE - 1,
            Double.NaN,
            "NaN",
            new byte[] {1},
            new byte[] {2},
            "AQ==",
            List.of(),
            Map.of(),
            List.of(1),
            List.of(1, 2),
            List.of(2, 1),
            List.of("a", "b"),
            List.of("a\",\"b"),
            Optional.empty(),
            Optional.of(1),
            Map.of("$optional", List.of(1)),
            Map.of(1, 1),
            Map.of("1", 1),
            Collections.singletonMap("a", null),
            new Secretive("a"),
            new Secretive("b"),
            new Shadowing("a"),
            new Shadowing("b"),
            new Charge(5),
            new Refund(5),
            DayOfWeek.MONDAY,
            DayOfWeek.FRIDAY,
            "MONDAY",
            LocalDate.of(2026, 1, 1),
            "2026-01-01",
            Instant.EPOCH,
            Instant.EPOCH.plusNanos(1),
            Date.from(Instant.EPOCH),
            OffsetDateTime.parse("2026-01-01T01:00+01:00"),
            OffsetDateTime.parse("2026-01-01T00:00Z"));

    assertThat(values.stream().map(ArgumentHashTest::hash)).doesNotHaveDuplicates();
    assertThat(ArgumentHash.of(Map.of("a", 1, "b", 2)))
        .isNotEqualTo(ArgumentHash.of(Map.of("a", 2, "b", 1)));
  }

  @Property(seed = "4", tries = 100)
  void theOrderOfMapsAndSetsDoesNotCount(
      @ForAll @Size(max = 6) Map<@StringLength(max = 4) String, @Size(max = 6) Set<Integer>> map,
      @ForAll long seed) {
    Random random = new Random(seed);
    Map<String, Set<Integer>> reordered = new LinkedHashMap<>();
    shuffled(map.keySet(), random)
        .forEach(key -> reordered.put(key, new LinkedHashSet<>(shuffled(map.get(key), random))));

    assertSame(List.of(map), List.of(reordered));
  }

  @Test
  void whatIsNotDataIsRefusedByNameAndLeftUnread() {
    InputStream stream = new ByteArrayInputStream("secret".getBytes(StandardCharsets.UTF_8));
    List<Object> cycle = new ArrayList<>(List.of("secret"));
    cycle.add(cycle);
    Object expanding = "secret".repeat(1000);
    for (int i = 0; i < 60; i++) {
      expanding = List.of(expanding, expanding);
    }
    Supplier<String> lambda = () -> "secret";

    for (Object value :
        List.of(
            stream,
            Map.of("secret", stream),
            Stream.of("secret"),
            List.of("secret").iterator(),
            cycle,
            expanding,
            lambda,
            Mono.just("secret"),
            completedFuture("secret"),
            new AllTransient(),
            new Random(1))) {
      assertThatThrownBy(() -> hash(value))
          .isInstanceOf(IllegalArgumentException.class)
          .hasMessageContaining("'order'")
          .hasMessageNotContaining("secret")
          .hasNoCause();
    }
    assertThat(stream).hasContent("secret");
  }

  private static <T> List<T> shuffled(Collection<T> items, Random random) {
    List<T> list = new ArrayList<>(items);
    Collections.shuffle(list, random);
    return list;
  }

  private static void assertSame(Object... values) {
    assertThat(Arrays.stream(values).map(ArgumentHashTest::hash)).containsOnly(hash(values[0]));
  }

  private static String hash(Object value) {
    return ArgumentHash.of(Collections.singletonMap("order", value));
  }
}
