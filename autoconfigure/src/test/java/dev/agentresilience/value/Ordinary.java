package dev.agentresilience.value;

import com.anthropic.core.ObjectMappers;
import com.anthropic.models.messages.Message;
import com.openai.models.chat.completions.ChatCompletion;
import java.io.IOException;
import java.math.BigDecimal;
import java.util.List;
import java.util.Objects;

/** Types as applications write them, with no thought of being stored. */
public final class Ordinary {
  private Ordinary() {}

  public sealed interface Payment permits Card, Refund, Voucher, Split {}

  public record Card(BigDecimal amount) implements Payment {}

  /** Has the same JSON as a card. */
  public record Refund(BigDecimal amount) implements Payment {}

  public enum Voucher implements Payment {
    WELCOME,
    SORRY {}
  }

  public record Split(List<Payment> parts) implements Payment {}

  public record Checkout(String id, Payment payment) {}

  public sealed interface Outcome<T> {}

  public record Ok<T>(T value) implements Outcome<T> {}

  public record Failed<T>(String reason) implements Outcome<T> {}

  /** As one is written by hand: the only constructor takes the builder. */
  public static final class Parcel<T> {
    private final String label;
    private final T content;

    private Parcel(Builder<T> builder) {
      label = Objects.requireNonNull(builder.text);
      content = builder.content;
    }

    public static <T> Builder<T> builder() {
      return new Builder<>();
    }

    @Override
    public boolean equals(Object other) {
      return other instanceof Parcel<?> parcel
          && label.equals(parcel.label)
          && Objects.equals(content, parcel.content);
    }

    @Override
    public int hashCode() {
      return Objects.hash(label, content);
    }

    public static final class Builder<T> {
      private String text;
      private T content;

      public Builder<T> label(String label) {
        text = label;
        return this;
      }

      public Builder<T> content(T content) {
        this.content = content;
        return this;
      }

      public Parcel<T> build() {
        return new Parcel<>(this);
      }
    }
  }

  /** As Lombok's {@code @Value} and {@code @Builder} make one, but for the parameters' names. */
  public static final class Letter<T> {
    private final long number;
    private final T body;

    Letter(long arg0, T arg1) {
      number = arg0;
      body = arg1;
    }

    public static <T> LetterBuilder<T> builder() {
      return new LetterBuilder<>();
    }

    @Override
    public boolean equals(Object other) {
      return other instanceof Letter<?> letter
          && number == letter.number
          && Objects.equals(body, letter.body);
    }

    @Override
    public int hashCode() {
      return Objects.hash(number, body);
    }

    public static class LetterBuilder<T> {
      private long number;
      private T body;

      public LetterBuilder<T> number(long number) {
        this.number = number;
        return this;
      }

      public LetterBuilder<T> body(T body) {
        this.body = body;
        return this;
      }

      public Letter<T> build() {
        return new Letter<>(number, body);
      }
    }
  }

  public static <T> Parcel<T> parcel(String label, T content) {
    return Parcel.<T>builder().label(label).content(content).build();
  }

  /** As the SDK reads it from the wire, with a field that it does not know. */
  public static Message message(long tokens) {
    try {
      return ObjectMappers.jsonMapper()
          .readValue(
              """
              {"id":"msg_1","type":"message","role":"assistant","model":"m","later":{"a":[1.5]},
               "content":[{"type":"thinking","thinking":"hm","signature":"sig"},
                          {"type":"text","text":"Refunded","citations":null},
                          {"type":"tool_use","id":"t1","name":"refund","input":{"order":42}}],
               "stop_reason":"tool_use","stop_sequence":null,
               "usage":{"input_tokens":%d,"output_tokens":7}}"""
                  .formatted(tokens),
              Message.class);
    } catch (IOException malformed) {
      throw new AssertionError(malformed);
    }
  }

  public static ChatCompletion completion(long created) {
    try {
      return com.openai.core.ObjectMappers.jsonMapper()
          .readValue(
              """
              {"id":"c1","object":"chat.completion","created":%d,"model":"m",
               "choices":[{"index":0,"finish_reason":"stop","logprobs":null,
                           "message":{"role":"assistant","content":"Done","refusal":null}}]}"""
                  .formatted(created),
              ChatCompletion.class);
    } catch (IOException malformed) {
      throw new AssertionError(malformed);
    }
  }
}
