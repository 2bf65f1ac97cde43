package dev.agentresilience.value;

import static java.nio.charset.StandardCharsets.UTF_8;
import static net.jqwik.api.Arbitraries.lazy;
import static net.jqwik.api.Arbitraries.oneOf;
import static net.jqwik.api.Combinators.combine;
import static org.springframework.core.ResolvableType.forClass;
import static org.springframework.core.ResolvableType.forClassWithGenerics;

import com.anthropic.models.messages.Message;
import com.openai.models.chat.completions.ChatCompletion;
import dev.agentresilience.value.Ordinary.Card;
import dev.agentresilience.value.Ordinary.Failed;
import dev.agentresilience.value.Ordinary.Letter;
import dev.agentresilience.value.Ordinary.Ok;
import dev.agentresilience.value.Ordinary.Outcome;
import dev.agentresilience.value.Ordinary.Parcel;
import dev.agentresilience.value.Ordinary.Payment;
import dev.agentresilience.value.Ordinary.Refund;
import dev.agentresilience.value.Ordinary.Split;
import dev.agentresilience.value.Ordinary.Voucher;
import java.math.BigDecimal;
import java.math.BigInteger;
import java.sql.Timestamp;
import java.time.Duration;
import java.time.Instant;
import java.time.ZoneId;
import java.time.ZoneOffset;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Date;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.UUID;
import java.util.function.Function;
import net.jqwik.api.Arbitraries;
import net.jqwik.api.Arbitrary;
import net.jqwik.api.Tuple;
import org.springframework.core.ResolvableType;
import org.springframework.data.domain.Page;
import org.springframework.data.domain.PageImpl;
import org.springframework.data.domain.PageRequest;
import org.springframework.data.domain.Sort;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.JsonNodeFactory;

/** Generates declared types of the ordinary kinds, nested in each other, and values of them. */
public final class Samples {
  private Samples() {}

  /** A value with its declared type. What is not ordinary hides a class where none is declared. */
  public record Sample(ResolvableType type, Object value, boolean ordinary) {}

  private record Kind(ResolvableType type, Arbitrary<?> values, boolean ordinary) {
    Kind(Class<?> type, Arbitrary<?> values) {
      this(forClass(type), values, true);
    }

    Kind in(Class<?> container, Arbitrary<?> containers) {
      return new Kind(forClassWithGenerics(container, type), containers, ordinary);
    }

    Arbitrary<List<Object>> lists() {
      return values.map(Object.class::cast).list().ofMaxSize(3);
    }
  }

  public static Arbitrary<Sample> all() {
    return kinds(3)
        .flatMap(
            kind -> kind.values().map(value -> new Sample(kind.type(), value, kind.ordinary())));
  }

  private static Arbitrary<Kind> kinds(int depth) {
    Arbitrary<Kind> leaves =
        Arbitraries.of(
            new Kind(Object.class, untyped(2)),
            new Kind(
                forClassWithGenerics(Map.class, String.class, Object.class),
                maps(untyped(2)),
                true),
            new Kind(JsonNode.class, nodes(2)),
            new Kind(com.fasterxml.jackson.databind.JsonNode.class, jackson2Nodes(2)),
            new Kind(Payment.class, payments(2)),
            new Kind(Message.class, Arbitraries.longs().map(Ordinary::message)),
            new Kind(ChatCompletion.class, Arbitraries.longs().map(Ordinary::completion)),
            new Kind(BigDecimal.class, decimals()),
            new Kind(forClass(Object.class), maps(oneOf(scalars(), payments(0))), false));
    return depth == 0
        ? leaves
        : Arbitraries.frequencyOf(
            Tuple.of(1, leaves), Tuple.of(2, kinds(depth - 1).flatMap(Samples::around)));
  }

  private static Arbitrary<Kind> around(Kind inner) {
    Arbitrary<?> nullable = inner.values().injectNull(0.1);
    return Arbitraries.of(
        inner.in(List.class, inner.lists()),
        inner.in(Set.class, inner.lists().map(HashSet::new)),
        inner.in(Collection.class, oneOf(inner.lists(), inner.lists().map(HashSet::new))),
        inner.in(Page.class, pages(inner.lists())),
        inner.in(Outcome.class, oneOf(nullable.map(Ok::new), texts().map(Failed::new))),
        inner.in(Parcel.class, combine(texts(), nullable).as(Ordinary::parcel)),
        inner.in(
            Letter.class,
            combine(Arbitraries.longs(), nullable)
                .as((number, body) -> Letter.builder().number(number).body(body).build())),
        inner.in(Optional.class, inner.lists().map(list -> list.stream().findFirst())),
        new Kind(
            forClassWithGenerics(Map.class, forClass(String.class), inner.type()),
            maps(nullable),
            inner.ordinary()));
  }

  private static Arbitrary<?> untyped(int depth) {
    if (depth == 0) {
      return scalars();
    }
    Arbitrary<Object> inner = lazy(() -> untyped(depth - 1).map(Object.class::cast));
    Arbitrary<List<Object>> lists = inner.injectNull(0.1).list().ofMaxSize(3);
    return oneOf(
        scalars(),
        lists,
        lists.map(HashSet::new),
        maps(inner.injectNull(0.1)),
        Arbitraries.maps(Arbitraries.longs(), inner).ofMaxSize(2),
        pages(lists),
        nodes(1),
        jackson2Nodes(1));
  }

  private static Arbitrary<?> scalars() {
    Arbitrary<Instant> instants =
        combine(
                Arbitraries.longs().between(0, 4_000_000_000L),
                Arbitraries.integers().between(0, 999_999_999))
            .as(Instant::ofEpochSecond);
    List<Function<Instant, Object>> times =
        List.of(
            instant -> instant,
            instant -> instant.atZone(ZoneId.of("Europe/Paris")),
            instant -> instant.atOffset(ZoneOffset.ofHoursMinutes(5, 30)),
            instant -> instant.atOffset(ZoneOffset.UTC).toLocalDateTime(),
            instant -> instant.atOffset(ZoneOffset.UTC).toLocalDate(),
            instant -> instant.atOffset(ZoneOffset.UTC).toLocalTime(),
            instant -> Duration.between(Instant.EPOCH, instant),
            Date::from,
            Timestamp::from);
    return oneOf(
        texts(),
        numbers(),
        Arbitraries.of(true, false),
        Arbitraries.chars().all(),
        combine(Arbitraries.longs(), Arbitraries.longs()).as(UUID::new),
        combine(instants, Arbitraries.of(times)).as((instant, time) -> time.apply(instant)));
  }

  private static Arbitrary<Number> numbers() {
    return oneOf(
        Arbitraries.integers(),
        Arbitraries.longs(),
        Arbitraries.shorts(),
        Arbitraries.bigIntegers(),
        decimals(),
        Arbitraries.longs().map(Double::longBitsToDouble),
        Arbitraries.integers().map(Float::intBitsToFloat));
  }

  private static Arbitrary<BigDecimal> decimals() {
    return combine(Arbitraries.bigIntegers(), Arbitraries.integers().between(-3, 20))
        .as(BigDecimal::new);
  }

  private static Arbitrary<String> texts() {
    return oneOf(
        Arbitraries.strings().ofMaxLength(5),
        Arbitraries.of(
            "@type", "value", "\",\"value\":", "42", "NaN", "cut \ud83d", "\ud83d\ude00"));
  }

  private static <T> Arbitrary<Map<String, T>> maps(Arbitrary<T> values) {
    // Jackson reads no key with half a surrogate pair.
    return Arbitraries.maps(texts().filter(key -> UTF_8.newEncoder().canEncode(key)), values)
        .ofMaxSize(3);
  }

  private static Arbitrary<Page<Object>> pages(Arbitrary<List<Object>> contents) {
    return combine(contents, Arbitraries.integers().between(0, 3))
        .as(
            (content, number) ->
                number == 0
                    ? new PageImpl<>(content)
                    : new PageImpl<>(
                        content, PageRequest.of(number, 3, Sort.by("at").descending()), 50));
  }

  private static Arbitrary<Payment> payments(int depth) {
    List<Arbitrary<? extends Payment>> variants =
        new ArrayList<>(
            List.of(
                decimals().map(Card::new),
                decimals().map(Refund::new),
                Arbitraries.of(Voucher.class)));
    if (depth > 0) {
      variants.add(payments(depth - 1).list().ofMaxSize(2).map(Split::new));
    }
    return oneOf(variants);
  }

  private static Arbitrary<JsonNode> nodes(int depth) {
    JsonNodeFactory nodes = JsonNodeFactory.instance;
    Arbitrary<JsonNode> leaves =
        oneOf(
            texts().map(nodes::stringNode),
            Arbitraries.integers().map(nodes::numberNode),
            Arbitraries.longs().map(nodes::numberNode),
            Arbitraries.shorts().map(nodes::numberNode),
            Arbitraries.bigIntegers().map(nodes::numberNode),
            Arbitraries.floats().map(nodes::numberNode),
            Arbitraries.longs().map(bits -> nodes.numberNode(Double.longBitsToDouble(bits))),
            decimals().map(nodes::numberNode),
            Arbitraries.of(
                nodes.nullNode(),
                nodes.missingNode(),
                nodes.booleanNode(true),
                nodes.binaryNode(new byte[] {1, -1}),
                nodes.pojoNode(new UUID(1, 2))));
    return depth == 0
        ? leaves
        : oneOf(
            leaves,
            nodes(depth - 1).list().ofMaxSize(3).map(all -> nodes.arrayNode().addAll(all)),
            maps(nodes(depth - 1)).map(fields -> nodes.objectNode().setAll(fields)));
  }

  private static Arbitrary<com.fasterxml.jackson.databind.JsonNode> jackson2Nodes(int depth) {
    var nodes = com.fasterxml.jackson.databind.node.JsonNodeFactory.instance;
    Arbitrary<com.fasterxml.jackson.databind.JsonNode> leaves =
        oneOf(
            texts().map(nodes::textNode),
            Arbitraries.integers().map(nodes::numberNode),
            Arbitraries.longs().map(nodes::numberNode),
            Arbitraries.doubles().map(nodes::numberNode),
            decimals().map(nodes::numberNode),
            Arbitraries.of(
                nodes.nullNode(), nodes.numberNode(BigInteger.ONE), nodes.binaryNode(new byte[1])));
    return depth == 0
        ? leaves
        : oneOf(
            leaves,
            jackson2Nodes(depth - 1).list().ofMaxSize(3).map(all -> nodes.arrayNode().addAll(all)),
            maps(jackson2Nodes(depth - 1)).map(fields -> nodes.objectNode().setAll(fields)));
  }
}
