package dev.agentresilience.context;

import org.jspecify.annotations.Nullable;

/**
 * What the current thread works for. The value is untyped because the API package reads it, and
 * this package sits below the API.
 */
public final class Current {

  private static final ThreadLocal<@Nullable Object> VALUE = new ThreadLocal<>();

  private Current() {}

  public static @Nullable Object get() {
    return VALUE.get();
  }

  /** Binds a value and returns the one that it replaces, which the caller must bind again. */
  public static @Nullable Object bind(@Nullable Object value) {
    Object previous = VALUE.get();
    VALUE.set(value);
    return previous;
  }
}
