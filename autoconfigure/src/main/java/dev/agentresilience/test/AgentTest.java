package dev.agentresilience.test;

import java.lang.annotation.Documented;
import java.lang.annotation.ElementType;
import java.lang.annotation.Inherited;
import java.lang.annotation.Retention;
import java.lang.annotation.RetentionPolicy;
import java.lang.annotation.Target;
import org.junit.jupiter.api.parallel.ResourceLock;
import org.springframework.boot.test.context.SpringBootTest;
import org.springframework.core.annotation.AliasFor;

/**
 * A {@link SpringBootTest} of the whole application, with an {@link AgentTester} to inject. It
 * needs {@code spring-boot-starter-test}, and may stand beside a {@code @SpringBootTest}.
 *
 * <p>Each test method gets an empty store in memory and new breakers, quotas and budgets, in one
 * shared context. Alerts are kept for the test, and sent nowhere. The library's waits take no time,
 * and its clock stands still while the application's own code works. Such tests never run in
 * parallel.
 */
@Documented
@Inherited
@Retention(RetentionPolicy.RUNTIME)
@Target(ElementType.TYPE)
@SpringBootTest
@ResourceLock("dev.agentresilience.test.AgentTest")
public @interface AgentTest {

  /** As {@link SpringBootTest#properties}. */
  @AliasFor(annotation = SpringBootTest.class)
  String[] properties() default {};

  /** As {@link SpringBootTest#classes}. */
  @AliasFor(annotation = SpringBootTest.class)
  Class<?>[] classes() default {};

  /** As {@link SpringBootTest#webEnvironment}. */
  @AliasFor(annotation = SpringBootTest.class)
  SpringBootTest.WebEnvironment webEnvironment() default SpringBootTest.WebEnvironment.MOCK;
}
