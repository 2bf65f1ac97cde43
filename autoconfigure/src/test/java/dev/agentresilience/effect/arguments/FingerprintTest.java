package dev.agentresilience.effect.arguments;

import static dev.agentresilience.effect.arguments.Similarity.DIFFERENT;
import static dev.agentresilience.effect.arguments.Similarity.OVERLAPPING;
import static dev.agentresilience.effect.arguments.Similarity.SAME;
import static dev.agentresilience.effect.arguments.Similarity.UNCLEAR;
import static org.assertj.core.api.Assertions.assertThat;

import dev.agentresilience.store.StoredJson;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.UUID;
import java.util.stream.IntStream;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.constraints.IntRange;
import net.jqwik.api.constraints.Size;
import org.junit.jupiter.api.Test;
import org.springframework.core.ResolvableType;

class FingerprintTest {
  record Line(String sku, int count) {}

  record GiftLine(String sku, int count, boolean gift) {}

  record BareLine(String sku) {}

  record NotedLine(String sku, String note) {}

  record Article(String article, int count) {}

  record Retyped(UUID sku, int count) {}

  record Order<L>(List<L> lines, Map<String, L> extras, Set<L> samples) {}

  sealed interface Payment {}

  record Charge(long cents) implements Payment {}

  record Refund(long cents) implements Payment {}

  interface Event {}

  record Opened(long id) implements Event {}

  record Closed(long id) implements Event {}

  static final class Draft {
    private final String text;
    private String parsed;

    Draft(String text) {
      this.text = text;
    }

    Draft parse() {
      parsed = text.trim();
      return parsed.isEmpty() ? null : this;
    }
  }

  static Fingerprint of(ResolvableType declared, Object value) {
    return new Arguments(
            Collections.singletonMap("p0", value),
            Map.of("p0", new Arguments.Parameter("order", declared)))
        .fingerprint("salt");
  }

  private static Fingerprint of(Object value) {
    return as(value.getClass(), value);
  }

  private static Fingerprint as(Class<?> declared, Object value) {
    return of(ResolvableType.forClass(declared), value);
  }

  private static Fingerprint orderOf(Class<?> line, List<?> lines) {
    return of(
        ResolvableType.forClassWithGenerics(Order.class, line),
        new Order<Object>(List.copyOf(lines), Map.of("first", lines.get(0)), Set.copyOf(lines)));
  }

  private static Similarity compare(Fingerprint earlier, Fingerprint later) {
    return later.comparedWith(StoredJson.read(StoredJson.write(earlier), Fingerprint.class));
  }

  @Test
  void fieldsThatBothVersionsHaveDecide() {
    Fingerprint line = of(new Line("a", 1));

    assertThat(compare(line, of(new GiftLine("a", 1, true)))).isEqualTo(SAME);
    assertThat(compare(line, of(new BareLine("a")))).isEqualTo(SAME);
    assertThat(compare(line, of(new NotedLine("a", null)))).isEqualTo(SAME);
    assertThat(compare(line, of(new Article("a", 1)))).isEqualTo(SAME);
    assertThat(compare(line, of(new NotedLine("a", "x")))).isEqualTo(OVERLAPPING);
    assertThat(compare(line, of(new Article("b", 1)))).isEqualTo(UNCLEAR);
    assertThat(compare(line, of(new Retyped(new UUID(0, 1), 1)))).isEqualTo(UNCLEAR);
    assertThat(compare(line, of(new GiftLine("a", 2, false)))).isEqualTo(DIFFERENT);
  }

  @Test
  void aValueInAFieldThatWasNullIsNoNewField() {
    assertThat(compare(of(new NotedLine("a", null)), of(new NotedLine("a", "x"))))
        .isEqualTo(DIFFERENT);
    assertThat(compare(of(Map.of("a", 1)), of(Map.of("a", 1, "b", 2)))).isNotIn(SAME, OVERLAPPING);
  }

  @Test
  void whatAnObjectMayHaveCachedProvesNoDifference() {
    assertThat(compare(of(new Draft("a")), of(new Draft("a").parse()))).isEqualTo(UNCLEAR);
    assertThat(compare(of(new Draft("a")), of(new Draft("b").parse()))).isEqualTo(DIFFERENT);
  }

  @Test
  void anotherClassIsAnotherValueUnlessItWasRenamed() {
    Fingerprint charge = as(Payment.class, new Charge(5));
    Fingerprint opened = as(Event.class, new Opened(5));

    assertThat(compare(charge, as(Payment.class, new Refund(5)))).isEqualTo(DIFFERENT);
    assertThat(compare(opened, as(Event.class, new Closed(5)))).isEqualTo(DIFFERENT);
    assertThat(compare(underAnOldName(charge), charge)).isEqualTo(SAME);
    assertThat(compare(underAnOldName(opened), opened)).isEqualTo(UNCLEAR);
  }

  static class Note {
    final String text = String.valueOf('a');
  }

  static final class UrgentNote extends Note {
    final int level = 1;
  }

  @Test
  void anObjectOfTheDeclaredClassIsNotTakenForOneOfItsSubclass() {
    Fingerprint urgent = as(Note.class, new UrgentNote());

    assertThat(compare(urgent, as(Note.class, new Note()))).isEqualTo(UNCLEAR);
    assertThat(compare(urgent, as(UrgentNote.class, new UrgentNote()))).isEqualTo(SAME);
  }

  record Mail(String to) {}

  record Post(String to) implements Event {}

  @Test
  void aClassMayGainOrLoseAnInterface() {
    Fingerprint plain = of(new Mail("a"));
    Fingerprint event = of(new Post("a"));

    assertThat(compare(renamed(plain, "Mail", "Post"), event)).isEqualTo(SAME);
    assertThat(compare(renamed(event, "Post", "Mail"), plain)).isEqualTo(SAME);
  }

  private static Fingerprint renamed(Fingerprint fingerprint, String from, String to) {
    return StoredJson.read(StoredJson.write(fingerprint).replace(from, to), Fingerprint.class);
  }

  private static Fingerprint underAnOldName(Fingerprint fingerprint) {
    String json = StoredJson.write(fingerprint).replace("Test$", "Test$Old");
    return new Fingerprint("other", StoredJson.read(json, Fingerprint.class).digests());
  }

  @Test
  void elementsOfASetThatSwapValuesDiffer() {
    ResolvableType lines = ResolvableType.forClassWithGenerics(Set.class, Line.class);

    assertThat(
            compare(
                of(lines, Set.of(new Line("a", 1), new Line("b", 2))),
                of(lines, Set.of(new Line("a", 2), new Line("b", 1)))))
        .isEqualTo(DIFFERENT);
  }

  @Property(seed = "7", tries = 200)
  void aFieldInsideCollectionsMayComeOrGoWhileEveryOtherValueCounts(
      @ForAll @Size(min = 1, max = 3) List<@IntRange(max = 2) Integer> before,
      @ForAll @Size(min = 1, max = 3) List<@IntRange(max = 2) Integer> after) {
    Fingerprint plain = orderOf(Line.class, before.stream().map(n -> new Line("a", n)).toList());
    Fingerprint gifts =
        orderOf(GiftLine.class, after.stream().map(n -> new GiftLine("a", n, true)).toList());
    Similarity expected = before.equals(after) ? SAME : DIFFERENT;

    assertThat(compare(plain, gifts)).isEqualTo(expected);
    assertThat(compare(gifts, plain)).isEqualTo(expected);
  }

  @Test
  void itsSizeDoesNotGrowWithTheData() {
    List<Line> many = IntStream.range(0, 2_000).mapToObj(n -> new Line("sku" + n, n)).toList();

    assertThat(StoredJson.write(orderOf(Line.class, many))).hasSizeLessThan(1_200);
  }
}
