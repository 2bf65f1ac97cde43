package dev.agentresilience.effect;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.junit.jupiter.params.provider.Arguments.arguments;
import static org.springframework.core.ResolvableType.forClass;
import static org.springframework.core.ResolvableType.forClassWithGenerics;

import com.fasterxml.jackson.annotation.JsonAlias;
import com.fasterxml.jackson.annotation.JsonCreator;
import com.fasterxml.jackson.annotation.JsonFormat;
import com.fasterxml.jackson.annotation.JsonIgnore;
import com.fasterxml.jackson.annotation.JsonIgnoreProperties;
import com.fasterxml.jackson.annotation.JsonInclude;
import com.fasterxml.jackson.annotation.JsonProperty;
import com.fasterxml.jackson.annotation.JsonSubTypes;
import com.fasterxml.jackson.annotation.JsonTypeInfo;
import com.fasterxml.jackson.annotation.JsonValue;
import dev.agentresilience.http.ResponseEntityAdapter;
import dev.agentresilience.value.ValueCodec;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.math.BigDecimal;
import java.net.URI;
import java.nio.charset.StandardCharsets;
import java.time.DayOfWeek;
import java.time.Duration;
import java.time.Instant;
import java.time.LocalDate;
import java.time.LocalDateTime;
import java.time.LocalTime;
import java.time.OffsetDateTime;
import java.time.OffsetTime;
import java.time.Period;
import java.time.YearMonth;
import java.time.ZonedDateTime;
import java.util.ArrayList;
import java.util.Currency;
import java.util.Date;
import java.util.Iterator;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.Set;
import java.util.TreeSet;
import java.util.UUID;
import java.util.stream.Stream;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.MethodSource;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.core.ParameterizedTypeReference;
import org.springframework.core.ResolvableType;
import org.springframework.core.io.ClassPathResource;
import org.springframework.core.io.InputStreamResource;
import org.springframework.http.ResponseEntity;
import tools.jackson.databind.json.JsonMapper;

@SuppressWarnings("UnusedVariable") // Fields are read by reflection.
class ResultCodecTest {

  private static final ResultCodec CODEC =
      new ResultCodec(new ValueCodec(List.of(new ResponseEntityAdapter())));
  private static final Receipt RECEIPT = new Receipt("secret", 5);
  private static final ResolvableType ENTITY =
      forClassWithGenerics(ResponseEntity.class, Receipt.class);
  private static final ResolvableType OPTIONAL =
      forClassWithGenerics(Optional.class, Receipt.class);

  record Receipt(String id, long cents) {}

  record Box<T>(T content, Optional<T> spare) {}

  record Invoice(
      BigDecimal total,
      ZonedDateTime due,
      DayOfWeek day,
      Set<String> tags,
      String note,
      double rate,
      List<Payment> payments) {}

  @JsonTypeInfo(use = JsonTypeInfo.Id.NAME)
  @JsonSubTypes(@JsonSubTypes.Type(value = Card.class, name = "card"))
  interface Payment {}

  record Card(BigDecimal amount) implements Payment {}

  @JsonTypeInfo(use = JsonTypeInfo.Id.CLASS)
  interface ByClassName {}

  interface Untyped {}

  record Cash(long cents) implements Untyped, ByClassName {}

  record Plain(long cents) implements Untyped {}

  @JsonInclude(JsonInclude.Include.NON_NULL)
  @JsonIgnoreProperties(ignoreUnknown = true)
  record Annotated(
      @JsonProperty("receipt_id") String id,
      @JsonFormat(shape = JsonFormat.Shape.STRING) long cents,
      String note) {
    @JsonProperty
    boolean free() {
      return cents == 0;
    }
  }

  record Sku(@JsonValue String code) {
    @JsonCreator
    Sku {}
  }

  record Forgetful(String id, @JsonIgnore String token) {}

  record WithClass(Class<?> type) {}

  static class Bean {
    private String id = "secret";
    private final List<String> notes = new ArrayList<>();

    public boolean isEmpty() {
      return notes.isEmpty();
    }

    Bean note(String note) {
      notes.add(note);
      return this;
    }
  }

  static final class SubBean extends Bean {}

  static final class Immutable {
    private final String id;
    private final int count;

    Immutable(String id, int count) {
      this.id = id;
      this.count = count;
    }
  }

  static final class Session {
    private transient String token;

    Session open() {
      token = "secret";
      return this;
    }
  }

  @SuppressWarnings("serial")
  static final class Page extends ArrayList<String> {
    private int total = 7;
  }

  static Stream<Arguments> faithful() {
    Stream<Object> ofTheirOwnClass =
        Stream.of(
            RECEIPT,
            "text \ud83d\ude00",
            5L,
            'c',
            0.1f,
            -0.0,
            Double.NaN,
            new BigDecimal("10.500"),
            new BigDecimal("1E+3"),
            new byte[] {1, -1},
            new int[] {1},
            new Receipt[] {RECEIPT},
            new UUID(1, 2),
            URI.create("urn:a"),
            Currency.getInstance("EUR"),
            Instant.ofEpochSecond(1, 1),
            OffsetDateTime.parse("2026-11-05T12:00:00.5+05:30"),
            ZonedDateTime.parse("2026-10-25T02:30+01:00[Europe/Paris]"),
            OffsetTime.parse("12:00-03:00"),
            LocalDate.of(2026, 1, 2),
            LocalTime.NOON,
            LocalDateTime.of(2026, 1, 2, 3, 4),
            YearMonth.of(2026, 1),
            Duration.ofNanos(1),
            Period.ofDays(3),
            Date.from(Instant.ofEpochMilli(7)),
            DayOfWeek.MONDAY,
            new Bean().note("n"),
            new Immutable("a", 2),
            new Annotated("a", 0, null),
            new Sku("a"),
            invoice(),
            OptionalLong.of(3),
            JsonMapper.shared().readTree("{\"a\":[1,2.5,null]}"));
    return Stream.concat(
        ofTheirOwnClass.map(value -> arguments(value, forClass(value.getClass()))),
        Stream.of(
            arguments(null, forClass(void.class)),
            arguments(null, forClass(Void.class)),
            arguments(null, forClass(Receipt.class)),
            arguments(null, OPTIONAL),
            arguments(null, ENTITY),
            arguments(5, forClass(int.class)),
            arguments(Optional.empty(), OPTIONAL),
            arguments(Optional.of(RECEIPT), OPTIONAL),
            arguments(new Card(new BigDecimal("1.10")), forClass(Payment.class)),
            arguments(Map.of("a", List.of(1, "b", 2.5, true)), forClass(Object.class)),
            arguments(
                Map.of(7L, List.of(new Box<>(RECEIPT, Optional.empty()))),
                ResolvableType.forType(
                    new ParameterizedTypeReference<Map<Long, List<? extends Box<Receipt>>>>() {})),
            arguments(entity(), ENTITY),
            arguments(ResponseEntity.ok("text"), forClass(ResponseEntity.class)),
            arguments(
                ResponseEntity.noContent().build(),
                forClassWithGenerics(ResponseEntity.class, Void.class))));
  }

  @ParameterizedTest
  @MethodSource("faithful")
  void aResultComesBackAsItWentIn(Object result, ResolvableType declared) {
    Object back = CODEC.read(write(result, declared), declared);

    if (result instanceof Bean || result instanceof Immutable) {
      assertThat(back).hasSameClassAs(result).usingRecursiveComparison().isEqualTo(result);
    } else {
      assertThat(back).isEqualTo(result);
    }
  }

  @Property(seed = "5", tries = 200)
  void anyTextAndDecimalComeBack(
      @ForAll String text, @ForAll BigDecimal amount, @ForAll double rate) {
    Invoice invoice =
        new Invoice(amount, null, null, Set.of(text), text, rate, List.of(new Card(amount)));

    assertThat(CODEC.read(write(invoice, forClass(Invoice.class)), forClass(Invoice.class)))
        .isEqualTo(invoice);
  }

  @ParameterizedTest
  @ValueSource(strings = {"cut \ud83d", "\ud83d cut", "\ude00", "nul \0"})
  void brokenTextSurvivesAStoresEncoding(String text) {
    byte[] stored = write(text, forClass(String.class)).getBytes(StandardCharsets.UTF_8);

    assertThat(stored).doesNotContain(0);
    assertThat(CODEC.read(new String(stored, StandardCharsets.UTF_8), forClass(String.class)))
        .isEqualTo(text);
  }

  static Stream<Arguments> unfaithful() {
    List<Object> cycle = new ArrayList<>();
    cycle.add(cycle);
    return Stream.of(
        arguments(RECEIPT, Object.class),
        arguments(Map.of("receipt", RECEIPT), Map.class),
        arguments(new Plain(5), Untyped.class),
        arguments(new SubBean(), Bean.class),
        arguments(new Cash(5), ByClassName.class),
        arguments(new Forgetful("a", "secret"), Forgetful.class),
        arguments(new Session().open(), Session.class),
        arguments(new Page(), List.class),
        arguments(new WithClass(String.class), WithClass.class),
        arguments(new TreeSet<>(String.CASE_INSENSITIVE_ORDER), TreeSet.class),
        arguments(Optional.of(cycle), Optional.class),
        arguments(ResponseEntity.ok(RECEIPT), ResponseEntity.class),
        arguments("secret", Receipt.class),
        arguments("secret", void.class),
        arguments(null, long.class));
  }

  @ParameterizedTest(name = "{index}: {1}")
  @MethodSource("unfaithful")
  void whatWouldComeBackChangedIsRefused(Object result, Class<?> declared) {
    assertUnfit(() -> write(result, forClass(declared)));
  }

  @Test
  void aStreamIsRefusedAndLeftForTheCaller() {
    InputStream bytes = new ByteArrayInputStream("secret".getBytes(StandardCharsets.UTF_8));
    Stream<String> stream = Stream.of("secret");
    Iterator<String> iterator = List.of("secret").iterator();

    for (Object result :
        List.of(
            bytes,
            stream,
            iterator,
            new Box<>(iterator, Optional.empty()),
            ResponseEntity.ok(new InputStreamResource(bytes)))) {
      assertUnfit(() -> write(result, forClass(result.getClass())));
      assertUnfit(() -> writeGiven(result, forClass(result.getClass())));
    }
    assertThat(bytes).hasContent("secret");
    assertThat(stream).containsExactly("secret");
    assertThat(iterator).hasNext();
  }

  @JsonInclude(JsonInclude.Include.NON_NULL)
  record Added(String id, long cents, String currency) {}

  @JsonIgnoreProperties(ignoreUnknown = true)
  record Removed(String id) {}

  record Renamed(@JsonAlias("id") String reference, long cents) {}

  record Retyped(long id, long cents) {}

  record Widened(String id, BigDecimal cents) {}

  record Unrelated(String reference, long amount) {}

  record Reordered(long cents, String id) {}

  static Stream<Record> afterADeploy() {
    return Stream.of(
        new Added("secret", 5, null),
        new Removed("secret"),
        new Renamed("secret", 5),
        new Widened("secret", new BigDecimal(5)));
  }

  @ParameterizedTest
  @MethodSource("afterADeploy")
  void aDeployMayAddOrRemoveAField(Record expected) {
    String stored = write(RECEIPT, forClass(Receipt.class));

    assertThat(CODEC.read(stored, forClass(expected.getClass()))).isEqualTo(expected);
  }

  @ParameterizedTest
  @ValueSource(classes = {Retyped.class, Unrelated.class, String.class})
  void anotherTypeIsNeverReadSilently(Class<?> changed) {
    String stored = write(RECEIPT, forClass(Receipt.class));
    String nested = write(List.of(RECEIPT), forClassWithGenerics(List.class, Receipt.class));

    assertUnfit(() -> CODEC.read(stored, forClass(changed)));
    assertUnfit(() -> CODEC.read(nested, forClassWithGenerics(List.class, changed)));
  }

  @Test
  void aToolThatReturnedNothingHasNoResultAfterADeploy() {
    assertUnfit(() -> CODEC.read(write(null, forClass(void.class)), forClass(Receipt.class)));
  }

  @Test
  void aClassMayBeRenamedAndItsFieldsReordered() {
    assertThat(CODEC.read(write(RECEIPT, forClass(Receipt.class)), forClass(Reordered.class)))
        .isEqualTo(new Reordered(5, "secret"));
  }

  @Test
  void textOfAnotherVersionOrOriginIsRefused() {
    String stored = write(RECEIPT, forClass(Receipt.class));

    for (String text :
        List.of(
            stored.replace("\"version\":1", "\"version\":3"),
            stored.substring(0, stored.length() - 1),
            "{secret",
            "null",
            "{}",
            "")) {
      assertUnfit(() -> CODEC.read(text, forClass(Receipt.class)));
    }
  }

  @Test
  void noClassIsLoadedByAStoredName() {
    String envelope = "{\"version\":1,\"check\":\"\",\"value\":%s}";

    assertThatThrownBy(
            () ->
                CODEC.read(
                    envelope.formatted("{\"@class\":\"no.Such\"}"), forClass(ByClassName.class)))
        .hasMessageContaining("uses class names");
    assertThatThrownBy(
            () ->
                CODEC.read(envelope.formatted("{\"type\":\"no.Such\"}"), forClass(WithClass.class)))
        .hasMessageContaining("not plain data");
  }

  @Test
  void theStoredFormatStaysAsItIs() throws IOException {
    List<String> fixture =
        new ClassPathResource("effect/results-v1.jsonl")
            .getContentAsString(StandardCharsets.UTF_8)
            .lines()
            .toList();

    assertThat(
            List.of(
                write(invoice(), forClass(Invoice.class)),
                write(entity(), ENTITY),
                write(null, forClass(void.class))))
        .isEqualTo(fixture);
    assertThat(CODEC.read(fixture.get(0), forClass(Invoice.class))).isEqualTo(invoice());
    assertThat(CODEC.read(fixture.get(1), ENTITY)).isEqualTo(entity());
  }

  @Test
  void anOperatorGivesTheTypeOrItsJson() {
    Map<String, Object> json = Map.of("id", "secret", "cents", 5);

    assertThat(given(RECEIPT, forClass(Receipt.class))).isEqualTo(RECEIPT);
    assertThat(given(json, forClass(Receipt.class))).isEqualTo(RECEIPT);
    assertThat(given(List.of(json), forClassWithGenerics(List.class, Receipt.class)))
        .isEqualTo(List.of(RECEIPT));
    assertThat(given(json, OPTIONAL)).isEqualTo(Optional.of(RECEIPT));
    assertThat(given(RECEIPT, OPTIONAL)).isEqualTo(Optional.of(RECEIPT));
    assertThat(given(null, OPTIONAL)).isEqualTo(Optional.empty());
    assertThat(given(null, forClass(void.class))).isNull();
    assertThat(given(null, forClass(Receipt.class))).isNull();
    assertThat(given(5, forClass(long.class))).isEqualTo(5L);
    assertThat(given("10.50", forClass(BigDecimal.class))).isEqualTo(new BigDecimal("10.50"));
    assertThat(given(entity(), ENTITY)).isEqualTo(entity());
    assertThat(given(json, ENTITY)).isEqualTo(ResponseEntity.ok(RECEIPT));
    assertThat(given(RECEIPT, ENTITY)).isEqualTo(ResponseEntity.ok(RECEIPT));
    assertThat(given(Map.of("status", 201, "body", json), ENTITY))
        .isEqualTo(ResponseEntity.status(201).body(RECEIPT));
  }

  @Test
  void anOperatorsResultMustFit() {
    for (Object misfit :
        List.of(
            "secret",
            List.of(),
            Map.of(),
            Map.of("id", "secret"),
            Map.of("id", "secret", "cents", 5, "more", 1),
            Map.of("id", "secret", "cents", 5.5),
            Map.of("id", 1, "cents", 5),
            Map.of("id", "a", "cents", "secret"),
            new Plain(5))) {
      assertUnfit(() -> writeGiven(misfit, forClass(Receipt.class)));
    }
    assertUnfit(() -> writeGiven(Map.of("id", "secret"), forClass(Bean.class)));
    assertUnfit(() -> writeGiven(null, forClass(long.class)));
    assertUnfit(() -> writeGiven("secret", forClass(void.class)));
    assertUnfit(() -> writeGiven(Map.of("status", 500, "body", RECEIPT), ENTITY));
  }

  private static String write(Object value, ResolvableType declared) {
    return CODEC.write(value, declared, 1 << 20);
  }

  private static String writeGiven(Object value, ResolvableType declared) {
    return CODEC.writeFromOperator(value, declared, 1 << 20);
  }

  private static Object given(Object value, ResolvableType declared) {
    return CODEC.read(writeGiven(value, declared), declared);
  }

  private static Invoice invoice() {
    return new Invoice(
        new BigDecimal("10.50"),
        ZonedDateTime.parse("2026-11-05T12:00+01:00[Europe/Paris]"),
        DayOfWeek.FRIDAY,
        new LinkedHashSet<>(List.of("z", "a")),
        null,
        0.25,
        List.of(new Card(new BigDecimal("1.10"))));
  }

  private static ResponseEntity<Receipt> entity() {
    return ResponseEntity.status(201).header("X-Trace", "a", "b").body(RECEIPT);
  }

  private static void assertUnfit(Runnable action) {
    assertThatThrownBy(action::run)
        .isInstanceOf(UnfitResultException.class)
        .hasMessageNotContaining("secret")
        .hasNoCause();
  }
}
