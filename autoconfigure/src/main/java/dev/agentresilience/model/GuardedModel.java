package dev.agentresilience.model;

import dev.agentresilience.Effect;
import dev.agentresilience.call.spec.Invocation;
import dev.agentresilience.call.spec.ReturnStyle;
import dev.agentresilience.call.spec.ToolSpec;
import dev.agentresilience.engine.Engine;
import dev.agentresilience.engine.GuardedOperation;
import java.lang.reflect.UndeclaredThrowableException;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import org.springframework.core.ResolvableType;
import org.springframework.util.StringUtils;

/** One model in its domain. A call is one round trip, which is safe to repeat. */
public final class GuardedModel {
  private final ChatSettings.Entry entry;
  private final long maxWaitNanos;
  private final @Nullable Integer maxOutput;
  private final GuardedOperation blocking;
  private final GuardedOperation streaming;
  private final GuardedOperation future;
  private final GuardedOperation callbacks;

  /**
   * The tokens to reserve for a round trip.
   *
   * @param output the request's own maximum, or -1 where it names none
   * @param model the name by which it is priced; empty for that of its bean, and null where it
   *     costs nothing
   * @param credentials a digest of the key that they are counted under, if the request has its own
   */
  public record Tokens(
      long input, long output, @Nullable String model, @Nullable String credentials) {

    /** For a question about the model itself, such as the size of its vectors. */
    public static final Tokens NONE = new Tokens(0, 0, null);

    /** The name of a request's model, which may be left to the model's own options. */
    public static String nameOf(@Nullable String ofRequest, @Nullable String ofModel) {
      return StringUtils.hasText(ofRequest) ? ofRequest : Objects.requireNonNullElse(ofModel, "");
    }

    public Tokens(long input, long output, @Nullable String model) {
      this(input, output, model, null);
    }
  }

  GuardedModel(Engine engine, ChatSettings.Entry entry, long maxWaitNanos) {
    this.entry = entry;
    this.maxWaitNanos = maxWaitNanos;
    maxOutput = engine.spend().maxOutput();
    blocking = engine.guard(spec(ReturnStyle.BLOCKING));
    streaming = engine.guard(spec(ReturnStyle.FLUX));
    future = engine.guard(spec(ReturnStyle.FUTURE));
    callbacks = engine.guard(spec(ReturnStyle.CALLBACKS));
  }

  public ChatSettings.Entry entry() {
    return entry;
  }

  /** The most output to ask for where a request names none; null unless money is limited. */
  public @Nullable Integer maxOutput() {
    return maxOutput;
  }

  /** Invokes the round trip once for each attempt, and returns its result. */
  public <T> T call(Tokens tokens, Supplier<T> roundTrip) {
    return invoke(blocking, tokens, roundTrip);
  }

  /**
   * Returns a {@code Flux} of which each subscription is one call.
   *
   * @param roundTrip makes the publisher of one attempt
   */
  public <P> P stream(Tokens tokens, Supplier<P> roundTrip) {
    return invoke(streaming, tokens, roundTrip);
  }

  /** As {@link #call}, with no thread that waits. */
  public <T> CompletableFuture<T> future(Tokens tokens, Supplier<CompletableFuture<T>> roundTrip) {
    return invoke(future, tokens, roundTrip);
  }

  /**
   * A stream that needs no Reactor: the round trip passes its parts on through {@code
   * CallbackStream}.
   */
  public <T> CompletableFuture<T> callbacks(
      Tokens tokens, Supplier<CompletableFuture<T>> roundTrip) {
    return invoke(callbacks, tokens, roundTrip);
  }

  public ToolSpec spec() {
    return spec(ReturnStyle.BLOCKING);
  }

  private ToolSpec spec(ReturnStyle style) {
    return new ToolSpec(
        entry.name(),
        entry.domain(),
        Effect.NONE,
        style,
        ResolvableType.NONE,
        false,
        true,
        List.of(),
        List.of(),
        null,
        null,
        false,
        false);
  }

  @SuppressWarnings({"unchecked", "NullAway"}) // The tool returns what the work did.
  private <T> T invoke(GuardedOperation operation, Tokens tokens, Supplier<T> roundTrip) {
    String model = "".equals(tokens.model()) ? entry.bean() : tokens.model();
    try {
      return (T) operation.call(new RoundTripInvocation(roundTrip, tokens, model, maxWaitNanos));
    } catch (RuntimeException | Error unchanged) {
      throw unchanged;
    } catch (Throwable undeclared) {
      throw new UndeclaredThrowableException(undeclared);
    }
  }

  private record RoundTripInvocation(
      Supplier<?> roundTrip, Tokens tokens, @Nullable String model, long maxWaitNanos)
      implements Invocation {
    @Override
    public @Nullable Object run() {
      return roundTrip.get();
    }

    @Override
    public long inputTokens(@Nullable String run, @Nullable String scope) {
      return tokens.input();
    }

    @Override
    public long outputTokens() {
      return tokens.output();
    }

    @Override
    public @Nullable String credentials() {
      return tokens.credentials();
    }
  }
}
