package dev.agentresilience.tool.listed;

import dev.agentresilience.call.spec.Invocation;
import dev.agentresilience.store.DomainNames;
import java.util.HashSet;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * Keeps one call of a tool from being guarded twice. It can pass a conversation's callback, a
 * callback bean and a bean's proxy, any of which may be the only one. The outermost guards it.
 */
public final class NestedGuards {
  private static final ThreadLocal<@Nullable NestedGuards> CURRENT = new ThreadLocal<>();

  private final String tool;
  private final Set<Class<?>> passed = new HashSet<>();

  private NestedGuards(String tool) {
    this.tool = DomainNames.canonical(tool);
  }

  /** Invokes what a guard has admitted, on the thread of its attempt. */
  static @Nullable Object inside(String tool, Invocation body) throws Throwable {
    return with(new NestedGuards(tool), body);
  }

  /** The same for a layer that the body may reach again, by calling the tool itself. */
  public static @Nullable Object inside(String tool, Class<?> layer, Invocation body)
      throws Throwable {
    NestedGuards call = new NestedGuards(tool);
    call.passed.add(layer);
    return with(call, body);
  }

  /** Invokes the tool's own method, whose calls are all new ones. */
  static @Nullable Object innermost(Invocation body) throws Throwable {
    return with(null, body);
  }

  /** Whether an outer layer guards this call. One that meets a layer again is a new call. */
  public static boolean isGuardedOutside(String tool, Class<?> layer) {
    NestedGuards call = CURRENT.get();
    return call != null && call.tool.equals(DomainNames.canonical(tool)) && call.passed.add(layer);
  }

  private static @Nullable Object with(@Nullable NestedGuards call, Invocation body)
      throws Throwable {
    NestedGuards outer = CURRENT.get();
    CURRENT.set(call);
    try {
      return body.run();
    } finally {
      CURRENT.set(outer);
    }
  }
}
