package dev.agentresilience.call.spec;

import dev.agentresilience.Effect;
import java.util.List;
import org.jspecify.annotations.Nullable;
import org.springframework.core.ResolvableType;

/**
 * What is known of a tool at start-up.
 *
 * @param resultType the declared result, without its future or {@code Mono}
 * @param reconcile the style of the reconcile method, or null where there is none
 * @param transaction tells whether the body would join a transaction of its caller
 * @param hasApproval whether a call may need approval, which {@link Invocation#needsApproval} tells
 * @param optional whether a model in a task may do without it
 */
public record ToolSpec(
    String name,
    String domain,
    Effect effect,
    ReturnStyle style,
    ResolvableType resultType,
    boolean hasKey,
    boolean hasTokens,
    List<Class<? extends Throwable>> notAppliedOn,
    List<Fallback> fallbacks,
    @Nullable ReturnStyle reconcile,
    @Nullable CallersTransaction transaction,
    boolean hasApproval,
    boolean optional) {

  public boolean hasEffect() {
    return effect != Effect.NONE;
  }

  /** Only a model counts tokens and declares no result. */
  public boolean isModel() {
    return hasTokens && ResolvableType.NONE.equals(resultType);
  }

  /** Work that blocks, is safe to repeat, and has nothing more to it. */
  public static ToolSpec plain(String name, String domain) {
    return new ToolSpec(
        name,
        domain,
        Effect.NONE,
        ReturnStyle.BLOCKING,
        ResolvableType.NONE,
        false,
        false,
        List.of(),
        List.of(),
        null,
        null,
        false,
        false);
  }

  /**
   * One fallback method.
   *
   * @param domain its own domain where it is a tool itself, else null
   */
  public record Fallback(ReturnStyle style, @Nullable String domain) {}

  /** Looks for a transaction around the call. */
  public interface CallersTransaction {
    boolean isOnThisThread();

    /** The key under which a Reactor context holds one. */
    Object reactorContextKey();
  }
}
