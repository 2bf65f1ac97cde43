package dev.agentresilience;

import java.lang.annotation.Documented;
import java.lang.annotation.ElementType;
import java.lang.annotation.Retention;
import java.lang.annotation.RetentionPolicy;
import java.lang.annotation.Target;

/**
 * Guards a bean method that an agent calls: retries, breaker, bulkhead, quota and timeouts come
 * from its {@link #domain()}, and its {@link #effect()} decides what may be repeated.
 *
 * <p>The method may block, or return {@code CompletionStage}, {@code CompletableFuture}, {@code
 * Mono} or {@code Flux}. As with any Spring advice, only calls that go through the bean's proxy are
 * guarded.
 *
 * <p>Write one effect a tool, and do it last. A refusal such as a 400 frees the key for another
 * run, which would repeat whatever the method did before it.
 */
@Documented
@Retention(RetentionPolicy.RUNTIME)
@Target({ElementType.METHOD, ElementType.ANNOTATION_TYPE})
public @interface AgentTool {

  /**
   * The tool's unique name. By default the name in {@code @Tool} or {@code @McpTool}, else the
   * method's. It is stored with effects, so a renamed tool no longer finds its records.
   */
  String name() default "";

  /**
   * A domain under {@code agent.resilience.domains}. By default a domain of its own, named as the
   * tool, with the default settings.
   */
  String domain() default "";

  /** What a repeat would do. It has no default: a forgotten attribute must not repeat a payment. */
  Effect effect();

  /**
   * SpEL for the key of the effect, over the parameters, {@code #run} (the run's id) and {@code
   * #scope}. By default the open run's id and a hash of the arguments.
   */
  String key() default "";

  /** Parameters that a repeat may word differently, and that are not compared. */
  String[] ignoreArguments() default {};

  /**
   * A method of this bean that looks up whether the effect happened. It has the same parameters and
   * returns {@link Reconciliation} of the tool's result.
   */
  String reconcile() default "";

  /**
   * A method of this bean that undoes the effect, for {@link AgentRun#undo} and {@link
   * AgentTasks#undo}. It has the same parameters, optionally plus the tool's result.
   */
  String undo() default "";

  /** Exceptions that prove that nothing happened. */
  Class<? extends Throwable>[] notAppliedOn() default {};

  /**
   * Methods of this bean to try in order when the call fails other than permanently. Each has the
   * same parameters, optionally plus a last {@code Throwable}.
   */
  String[] fallback() default {};

  /** SpEL for the input tokens to reserve, as a number or as text to estimate from. */
  String tokens() default "";

  /**
   * SpEL over the parameters, {@code #run} and {@code #scope}. Unless it is false, the call throws
   * {@link ApprovalRequiredException} until a person has approved these exact arguments. On a tool
   * that is another's last fallback, {@code "true"} hands that tool's failure over to a person.
   */
  String approveWhen() default "";

  /**
   * Whether a model may do without it. In a task, a failure that may pass ends the attempt, so that
   * the work is done later. For an optional tool the model is told instead, and goes on.
   */
  boolean optional() default false;
}
