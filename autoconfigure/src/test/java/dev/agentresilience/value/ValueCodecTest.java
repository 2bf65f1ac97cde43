package dev.agentresilience.value;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatExceptionOfType;
import static org.springframework.core.ResolvableType.forClass;
import static org.springframework.core.ResolvableType.forClassWithGenerics;

import com.anthropic.core.JsonValue;
import com.anthropic.models.messages.Message;
import com.anthropic.models.messages.MessageCreateParams;
import com.anthropic.models.messages.MessageParam;
import com.fasterxml.jackson.annotation.JsonAnyGetter;
import com.fasterxml.jackson.annotation.JsonAnySetter;
import com.fasterxml.jackson.annotation.JsonBackReference;
import com.fasterxml.jackson.annotation.JsonFormat;
import com.fasterxml.jackson.annotation.JsonInclude;
import com.fasterxml.jackson.annotation.JsonManagedReference;
import com.fasterxml.jackson.annotation.JsonProperty;
import com.fasterxml.jackson.annotation.JsonSubTypes;
import com.fasterxml.jackson.annotation.JsonTypeInfo;
import com.fasterxml.jackson.annotation.JsonUnwrapped;
import com.openai.models.chat.completions.ChatCompletionCreateParams;
import dev.agentresilience.http.MediaTypeAdapter;
import dev.agentresilience.http.ResponseEntityAdapter;
import dev.agentresilience.value.Ordinary.Card;
import dev.agentresilience.value.Ordinary.Checkout;
import dev.agentresilience.value.Ordinary.Outcome;
import dev.agentresilience.value.Ordinary.Payment;
import dev.agentresilience.value.Ordinary.Refund;
import dev.agentresilience.value.Ordinary.Split;
import dev.agentresilience.value.Ordinary.Voucher;
import io.modelcontextprotocol.spec.McpSchema.CallToolResult;
import java.io.InputStream;
import java.math.BigDecimal;
import java.net.http.HttpResponse;
import java.sql.Timestamp;
import java.time.Instant;
import java.time.LocalDateTime;
import java.time.ZoneOffset;
import java.util.ArrayList;
import java.util.Date;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.UUID;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;
import org.springframework.core.ResolvableType;
import org.springframework.core.io.Resource;
import org.springframework.data.domain.Page;
import org.springframework.data.domain.PageRequest;
import org.springframework.data.domain.Slice;
import org.springframework.data.domain.SliceImpl;
import org.springframework.http.HttpStatus;
import org.springframework.http.HttpStatusCode;
import org.springframework.http.MediaType;
import org.springframework.http.ResponseEntity;
import org.springframework.util.LinkedCaseInsensitiveMap;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.annotation.JsonDeserialize;
import tools.jackson.databind.annotation.JsonPOJOBuilder;
import tools.jackson.databind.node.NullNode;
import tools.jackson.databind.node.ObjectNode;

// Fields are read by reflection, and a later deploy has types of the same names.
@SuppressWarnings({"UnusedVariable", "SameNameButDifferent"})
class ValueCodecTest {
  private static final ValueCodec CODEC =
      new ValueCodec(List.of(new ResponseEntityAdapter(), new MediaTypeAdapter()));
  private static final ResolvableType MAP =
      forClassWithGenerics(Map.class, String.class, Object.class);
  private static final Card CARD = new Card(new BigDecimal("1.10"));

  record Nullable(
      Optional<String> note, JsonNode node, ObjectNode object, Optional<JsonNode> maybe) {}

  @JsonInclude(JsonInclude.Include.NON_EMPTY)
  record Terse(
      String note, List<String> tags, @JsonFormat(pattern = "yyyy-MM-dd HH:mm") LocalDateTime at) {}

  record Vague(Number number, Date date, Slice<String> slice) {}

  record Reply(ResponseEntity<Payment> entity, MediaType type, HttpStatusCode status) {}

  @JsonTypeInfo(use = JsonTypeInfo.Id.NAME, property = "kind")
  @JsonSubTypes(@JsonSubTypes.Type(value = Opened.class, name = "opened"))
  sealed interface Event {}

  record Opened(Map<String, Object> details, Payment payment) implements Event {}

  record Log(List<Event> events, Map<String, Event> byName) {}

  /** With the id among its fields, Jackson buffers all that comes before it. */
  @JsonTypeInfo(
      use = JsonTypeInfo.Id.NAME,
      include = JsonTypeInfo.As.EXISTING_PROPERTY,
      property = "kind",
      visible = true)
  @JsonSubTypes(@JsonSubTypes.Type(value = Late.class, name = "late"))
  interface Buffered {}

  record Late(Map<String, Object> details, Payment payment, String kind) implements Buffered {}

  static sealed class Account permits Savings {
    long id = 1;
  }

  static final class Savings extends Account {
    Object rate = new BigDecimal("0.10");
  }

  record Bank(List<Account> accounts) {}

  static final class Flat {
    @JsonUnwrapped Savings savings = new Savings();
  }

  static final class Open {
    @JsonAnyGetter @JsonAnySetter Map<String, Object> rest = new LinkedHashMap<>();

    Open with(String key, Object value) {
      rest.put(key, value);
      return this;
    }
  }

  /** As Lombok's {@code @SuperBuilder} makes them. */
  abstract static class Document {
    private final UUID id;

    Document(Builder builder) {
      id = builder.id;
    }

    static class Builder {
      UUID id = new UUID(1, 2);
    }
  }

  static final class Invoice extends Document {
    private final Set<Account> payers = new HashSet<>(List.of(new Account(), new Savings()));

    Invoice(Builder builder) {
      super(builder);
    }
  }

  /** As Lombok's {@code @Jacksonized} makes it. */
  @JsonDeserialize(builder = Ticket.Builder.class)
  static final class Ticket {
    private final Object id;

    private Ticket(Object id) {
      this.id = id;
    }

    @JsonPOJOBuilder(withPrefix = "")
    static final class Builder {
      private Object id;

      public Builder id(Object id) {
        this.id = id;
        return this;
      }

      public Ticket build() {
        return new Ticket(id);
      }
    }
  }

  /** As AutoValue and Immutables bind their types, to Jackson 2. */
  @com.fasterxml.jackson.databind.annotation.JsonDeserialize(as = ImmutableUser.class)
  interface User {}

  record ImmutableUser(@JsonProperty("user_id") long id) implements User {}

  record Team(User lead) {}

  static final class Parent {
    @JsonManagedReference List<Child> children = new ArrayList<>();

    Parent withChild() {
      Child child = new Child();
      child.parent = this;
      children.add(child);
      return this;
    }
  }

  static final class Child {
    @JsonBackReference Parent parent;
    String name = "a";
  }

  @SuppressWarnings("UnusedTypeParameter") // A mere marker.
  record Id<T>(long number) {}

  record Owned(Id<InputStream> id, Buffered buffered) {}

  @SuppressWarnings("NullOptional") // Applications leave an Optional null.
  static Stream<Object> values() {
    return Stream.of(
        new Nullable(null, null, null, null),
        new Nullable(Optional.empty(), NullNode.getInstance(), null, Optional.empty()),
        new Terse("", List.of(), LocalDateTime.parse("2026-11-05T12:00:30")),
        new Vague(
            5L,
            Timestamp.from(Instant.ofEpochSecond(1, 123_456_000)),
            new SliceImpl<>(List.of("a"), PageRequest.of(0, 1), true)),
        new Reply(
            ResponseEntity.ok(CARD),
            MediaType.parseMediaType("text/plain;charset=UTF-8"),
            HttpStatus.CREATED),
        new Log(
            List.of(new Opened(Map.of("id", 1L), CARD)),
            Map.of("a", new Opened(Map.of(), Voucher.SORRY))),
        new Owned(new Id<>(1), new Late(Map.of("id", 1L, "sum", CARD.amount()), CARD, "late")),
        new Bank(List.of(new Account(), new Savings())),
        new Flat(),
        new Open().with("id", 42L),
        new Invoice(new Document.Builder()),
        new Ticket(42L),
        new Team(new ImmutableUser(7)),
        new Parent().withChild(),
        CallToolResult.builder()
            .addTextContent("done")
            .structuredContent(Map.of("id", 1L))
            .build());
  }

  @ParameterizedTest(name = "{index}")
  @MethodSource("values")
  void aValueComesBackAsItWas(Object value) {
    assertThat(roundTrip(value, forClass(value.getClass())))
        .usingRecursiveComparison()
        .withStrictTypeChecking()
        .ignoringCollectionOrder()
        .withEqualsForType(Object::equals, Map.class)
        .withEqualsForType(Object::equals, MediaType.class)
        .isEqualTo(value);
  }

  static Stream<Object> ofSdks() {
    Message message = Ordinary.message(1);
    return Stream.of(
        message,
        message.content().get(2),
        message.toBuilder()
            .putAdditionalProperty("order", JsonValue.from(Map.of("id", 42L)))
            .build(),
        MessageParam.builder().role(MessageParam.Role.USER).content("hello").build(),
        MessageCreateParams.builder()
            .model("m")
            .maxTokens(10)
            .addUserMessage("hello")
            .putAdditionalHeader("X-Trace", "1")
            .build(),
        ChatCompletionCreateParams.builder().model("m").addUserMessage("hello").build());
  }

  @ParameterizedTest(name = "{index}")
  @MethodSource("ofSdks")
  void anSdksObjectComesBackEqual(Object value) {
    assertThat(roundTrip(value, forClass(value.getClass()))).isEqualTo(value);
  }

  /** The SDK leaves raw JSON in a typed field of this one, and its own mapper reads that typed. */
  @Test
  void anSdksObjectWithRawJsonComesBackWithTheSameJson() {
    MessageParam param = Ordinary.message(1).toParam();

    assertThat(JsonValue.from(roundTrip(param, forClass(MessageParam.class))))
        .isEqualTo(JsonValue.from(param));
  }

  @Test
  void aKeyWithHalfASurrogatePairIsRefused() {
    assertThatExceptionOfType(UnfitValueException.class)
        .isThrownBy(() -> CODEC.write(Map.of("cut \ud83d", 1), MAP, 100));
  }

  @Test
  void aDatabasesRowStillIgnoresCase() {
    Map<String, Object> row = new LinkedCaseInsensitiveMap<>();
    row.put("ID", 42L);
    row.put("DAY", java.sql.Date.valueOf("2026-11-05"));
    row.put("HOUR", java.sql.Time.valueOf("12:00:00"));

    Map<?, ?> back = (Map<?, ?>) roundTrip(row, MAP);

    assertThat(back).isEqualTo(row);
    assertThat(back.get("id")).isEqualTo(42L);
  }

  @Test
  void arraysAndTheJdksValuesComeBackWhereOnlyObjectIsDeclared() {
    Object[] values = {
      new byte[] {1},
      new long[] {1},
      new float[] {0.1f},
      new String[] {"a", null},
      (byte) 1,
      Locale.UK,
      ZoneOffset.UTC,
      Map.of(new UUID(1, 2), 'c'),
      -0.0
    };

    assertThat(roundTrip(values, forClass(Object.class))).isEqualTo(values);
  }

  @Test
  void whatTheDeclaredTypeSaysTakesNoTag() {
    record Plain(
        long id, BigDecimal sum, Set<UUID> ids, Card card, Optional<String> note, Object any) {}
    Plain plain =
        new Plain(1, BigDecimal.TEN, Set.of(new UUID(1, 2)), CARD, Optional.empty(), null);

    assertThat(CODEC.write(plain, forClass(Plain.class), 1_000).tags()).isEmpty();
  }

  static final class Later {
    sealed interface Payment {}

    record Card(BigDecimal amount, String holder) implements Payment {}

    record Cash(BigDecimal amount) implements Payment {}
  }

  @Test
  void aVariantMayMoveAndGainAFieldButIsNeverTakenForAnother() {
    ResolvableType later = forClass(Later.Payment.class);
    StoredValue refund = CODEC.write(new Refund(BigDecimal.ONE), forClass(Payment.class), 100);

    assertThat(CODEC.read(CODEC.write(CARD, forClass(Payment.class), 100), later))
        .isEqualTo(new Later.Card(CARD.amount(), null));
    assertThatExceptionOfType(UnfitValueException.class)
        .isThrownBy(() -> CODEC.read(refund, later));
  }

  @Test
  void aStoredNameChoosesOnlyAmongThePermittedClasses() {
    StoredValue forged =
        new StoredValue("{}", Map.of("variant:" + Account.class.getName(), List.of(0)));

    assertThatExceptionOfType(UnfitValueException.class)
        .isThrownBy(() -> CODEC.read(forged, forClass(Payment.class)));
    assertThat(CODEC.read(forged, forClass(Object.class))).isEqualTo(Map.of());
  }

  @Test
  void anOperatorNamesAVariantWhereItsFieldsDoNot() {
    Map<String, Object> refund = Map.of("@type", "Refund", "amount", "1.10");
    Object given = Map.of("id", "c-1", "payment", Map.of("parts", List.of(refund, "WELCOME")));
    ResolvableType type = forClass(Checkout.class);

    assertThat(CODEC.read(CODEC.writeFromOperator(given, type, 1_000), type))
        .isEqualTo(
            new Checkout("c-1", new Split(List.of(new Refund(CARD.amount()), Voucher.WELCOME))));
    assertThatExceptionOfType(UnfitValueException.class)
        .isThrownBy(
            () -> CODEC.writeFromOperator(Map.of("amount", 1), forClass(Payment.class), 1_000))
        .withMessageContainingAll("Card", "Refund", "@type");
  }

  interface Shape {}

  record Box<T>(List<T> content) {}

  record Keyed(Map<Card, String> notes) {}

  record Lazy(Supplier<String> text) {}

  sealed interface Answer {}

  record Download(InputStream body) implements Answer {}

  @JsonTypeInfo(use = JsonTypeInfo.Id.CLASS)
  interface ByClass {}

  @SuppressWarnings("ClassCanBeStatic")
  class Inner {}

  static Stream<ResolvableType> unstorable() {
    return Stream.concat(
        Stream.of(
                Shape.class,
                Shape[].class,
                Keyed.class,
                Lazy.class,
                Answer.class,
                ByClass.class,
                Inner.class,
                Class.class,
                HttpResponse.class,
                Exception.class)
            .map(ResolvableType::forClass),
        Stream.of(
            forClassWithGenerics(Box.class, Shape.class),
            forClassWithGenerics(Page.class, Shape.class),
            forClassWithGenerics(Outcome.class, Shape.class),
            forClassWithGenerics(Optional.class, Shape.class),
            forClassWithGenerics(Map.class, String.class, Shape.class),
            forClassWithGenerics(ResponseEntity.class, Resource.class)));
  }

  @ParameterizedTest
  @MethodSource("unstorable")
  void aTypeThatShowsItIsRefusedBeforeAnyValue(ResolvableType type) {
    assertThatExceptionOfType(UnfitValueException.class).isThrownBy(() -> CODEC.check(type));
  }

  private static Object roundTrip(Object value, ResolvableType type) {
    CODEC.check(type);
    return CODEC.read(CODEC.write(value, type, 1 << 20), type);
  }
}
