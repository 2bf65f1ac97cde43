package dev.agentresilience.engine;

import dev.agentresilience.AgentResilience;
import dev.agentresilience.AgentRun;
import dev.agentresilience.call.context.OpenRun;
import dev.agentresilience.call.spec.Domain;
import dev.agentresilience.call.spec.ToolSpec;
import java.lang.reflect.UndeclaredThrowableException;
import java.util.Map;
import java.util.concurrent.Callable;
import java.util.concurrent.ConcurrentHashMap;
import org.jspecify.annotations.Nullable;
import org.springframework.util.StringUtils;

/** Opens runs, and guards work that has no annotation. */
final class DefaultAgentResilience implements AgentResilience {
  private final Engine engine;
  private final Map<Domain, GuardedOperation> tools = new ConcurrentHashMap<>();

  DefaultAgentResilience(Engine engine) {
    this.engine = engine;
  }

  @Override
  public AgentRun openRun(String id) {
    return OpenRun.open(engine.contexts(), checked(id));
  }

  @Override
  public AgentRun openDurableRun(String id) {
    return OpenRun.openDurable(engine.contexts(), checked(id), engine.journals());
  }

  private static String checked(String id) {
    if (!StringUtils.hasText(id)) {
      throw new IllegalArgumentException(
          "A run needs an id: runs with the same id share their effects");
    }
    return id;
  }

  @Override
  @SuppressWarnings({"unchecked", "NullAway"}) // The tool returns what the work did.
  public <T extends @Nullable Object> T call(String domain, Callable<T> work) throws Exception {
    GuardedOperation operation =
        tools.computeIfAbsent(
            engine.domain(domain), found -> engine.guard(ToolSpec.plain("call", found.name())));
    try {
      return (T) operation.call(work::call);
    } catch (Exception | Error unchanged) {
      throw unchanged;
    } catch (Throwable neither) {
      throw new UndeclaredThrowableException(neither);
    }
  }
}
