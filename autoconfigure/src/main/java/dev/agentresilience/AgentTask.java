package dev.agentresilience;

import java.lang.annotation.Documented;
import java.lang.annotation.ElementType;
import java.lang.annotation.Retention;
import java.lang.annotation.RetentionPolicy;
import java.lang.annotation.Target;

/**
 * A bean method that runs unattended, by its {@code cron} key or by {@link AgentTasks#submit}. It
 * has no parameter, or one for the payload. Its retries are stored, so they outlive the process,
 * and so is what it returns, for {@link AgentTasks#result}.
 *
 * <p>Each attempt starts the method from the top, inside the durable run of the submitted id. The
 * effects, approved calls, models' answers and {@linkplain AgentRun#step steps} of an earlier
 * attempt are replayed, and all else runs again.
 */
@Target(ElementType.METHOD)
@Retention(RetentionPolicy.RUNTIME)
@Documented
public @interface AgentTask {

  /**
   * The name under {@code agent.resilience.tasks}, by default the method's. Only its letters and
   * digits count, in any case. It is stored, so a renamed task does not take up the old one's runs.
   */
  String name() default "";
}
