package dev.agentresilience.store;

import java.util.List;
import java.util.function.Function;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** Whose records a caller may see and change: its tenant's, or with no tenant all. */
public final class Visibility {
  /** For operators and the library's own work, whatever tenant their thread has. */
  public static final Visibility ALL = new Visibility(() -> null);

  private final Supplier<@Nullable String> callersScope;

  public Visibility(Supplier<@Nullable String> callersScope) {
    this.callersScope = callersScope;
  }

  public @Nullable String scope() {
    return callersScope.get();
  }

  public boolean includes(@Nullable String owner) {
    String own = scope();
    return own == null || own.equals(owner);
  }

  /**
   * Reads as much of a list as the caller may see.
   *
   * @param asked the tenant that the caller asks for, or null for all
   * @param read is given the tenant to read, or null for all
   */
  public <T> List<T> list(@Nullable String asked, Function<@Nullable String, List<T>> read) {
    if (asked == null) {
      return read.apply(scope());
    }
    return includes(asked) ? read.apply(asked) : List.of();
  }
}
