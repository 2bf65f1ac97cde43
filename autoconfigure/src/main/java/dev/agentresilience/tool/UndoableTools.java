package dev.agentresilience.tool;

import dev.agentresilience.call.spec.DomainDefinition;
import dev.agentresilience.call.spec.ToolSpec;
import dev.agentresilience.engine.Engine;
import dev.agentresilience.engine.GuardedOperation;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** The tools that have an undo, by name. A worker may undo a tool that it has never called. */
final class UndoableTools {

  /** The guard is null where the method has its own. */
  record Tool(UndoMethod method, @Nullable GuardedOperation guard) {}

  private final Map<String, Tool> tools = new ConcurrentHashMap<>();
  private final Map<String, Supplier<Object>> beans = new ConcurrentHashMap<>();

  void add(String tool, UndoMethod method, Engine engine, DomainDefinition defaults) {
    ToolSpec guard = method.guard();
    if (guard != null) {
      engine.define(guard.domain(), defaults);
    }
    tools.put(tool, new Tool(method, guard == null ? null : engine.guard(guard)));
  }

  void noteBean(String tool, Supplier<Object> bean) {
    beans.putIfAbsent(tool, bean);
  }

  Tool get(String tool) {
    Tool found = tools.get(tool);
    if (found == null) {
      throw missing(tool);
    }
    return found;
  }

  Object beanOf(String tool) {
    Supplier<Object> bean = beans.get(tool);
    if (bean == null) {
      throw missing(tool);
    }
    return bean.get();
  }

  private static IllegalStateException missing(String tool) {
    return new IllegalStateException(
        "Tool %s had an undo when it was called, but this process has none for it. Deploy it again."
            .formatted(tool));
  }
}
