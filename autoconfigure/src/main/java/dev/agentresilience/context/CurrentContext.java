package dev.agentresilience.context;

import org.jspecify.annotations.Nullable;

/** What the current thread works for. */
public final class CurrentContext {
  private static final ThreadLocal<@Nullable Binding> VALUE = new ThreadLocal<>();

  private CurrentContext() {}

  public static @Nullable Binding get() {
    return VALUE.get();
  }

  /** Binds a value and returns the one that it replaces, which the caller must restore. */
  public static @Nullable Binding bind(@Nullable Binding value) {
    Binding previous = VALUE.get();
    VALUE.set(value);
    return previous;
  }

  /** Binds a value again, and spares each attempt the look-up of the one that it replaces. */
  public static void restore(@Nullable Binding value) {
    VALUE.set(value);
  }

  /** A run, an attempt or both. */
  public interface Binding {
    /** The attempt. It is untyped because the API reads it, and this package sits below the API. */
    @Nullable Object toolCall();

    /** The run, untyped for the same reason. */
    default @Nullable Object agentRun() {
      return null;
    }
  }
}
