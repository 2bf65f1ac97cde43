package dev.agentresilience.call.context;

import dev.agentresilience.AgentScope;
import dev.agentresilience.run.Run;
import dev.agentresilience.run.RunFactory;
import dev.agentresilience.run.RunSettings;
import dev.agentresilience.time.Timekeeper;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** Finds and makes the contexts of one application's callers. */
public final class CallerContexts {
  private final Timekeeper time;
  private final RunFactory runs;
  private final Tenants tenants;
  private volatile Consumer<Run> undo = run -> {};
  private volatile CodeInterceptor interceptor = CodeInterceptor.NONE;

  /**
   * Creates them for an application.
   *
   * @param scope null where the application has no tenants
   */
  public CallerContexts(Timekeeper time, RunSettings runSettings, @Nullable AgentScope scope) {
    this.time = time;
    runs = new RunFactory(time, runSettings);
    tenants = new Tenants(scope);
    CallerContextAccessor.register();
  }

  /** This thread's. Another application has its own clock and domains, so its context is none. */
  public @Nullable CallerContext current() {
    CallerContext context = CallerContext.onThisThread();
    return context != null && context.contexts() == this ? context : null;
  }

  /** This thread's, with its tenant, ready to be bound to another thread. */
  public PropagatedContext propagate() {
    return PropagatedContext.from(this, current());
  }

  /** This thread's tenant. */
  public @Nullable String tenant() {
    return tenants.current(current());
  }

  public Tenants tenants() {
    return tenants;
  }

  public RunFactory runs() {
    return runs;
  }

  public long now() {
    return time.nanos();
  }

  /** Sets what undoes a durable run, which needs the application's tools. */
  public void undoBy(Consumer<Run> undoer) {
    undo = undoer;
  }

  void undo(Run run) {
    undo.accept(run);
  }

  public CodeInterceptor interceptor() {
    return interceptor;
  }

  /** For a test. */
  public void interceptWith(CodeInterceptor replacement) {
    interceptor = replacement;
  }
}
