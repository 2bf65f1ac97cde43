package dev.agentresilience.test;

import java.lang.annotation.Documented;
import java.lang.annotation.ElementType;
import java.lang.annotation.Inherited;
import java.lang.annotation.Retention;
import java.lang.annotation.RetentionPolicy;
import java.lang.annotation.Target;
import org.junit.jupiter.api.extension.ExtendWith;
import org.springframework.boot.autoconfigure.ImportAutoConfiguration;
import org.springframework.boot.test.autoconfigure.OverrideAutoConfiguration;
import org.springframework.boot.test.context.filter.annotation.TypeExcludeFilters;
import org.springframework.test.annotation.DirtiesContext;
import org.springframework.test.context.BootstrapWith;
import org.springframework.test.context.junit.jupiter.SpringExtension;

/**
 * A test slice with an application's tools behind the real guard, the memory store and no
 * scheduler. It needs {@code spring-boot-starter-test}.
 *
 * <p>Besides the tools it has the application's {@link dev.agentresilience.FailureClassifier},
 * {@link dev.agentresilience.ResultClassifier} and {@link dev.agentresilience.AgentScope}
 * components, and Boot's HTTP client builders. The application's files give the domains; their
 * {@code store}, {@code alerts}, {@code chat}, {@code tasks} and {@code tools} keys are left out,
 * since those name what the slice does not have.
 *
 * <p>Each test method gets a new context, so no stored result, open breaker or spent budget reaches
 * the next one. Time is real. Shorten a wait on the domain itself, since its own keys and its
 * preset win over {@code defaults}.
 *
 * <p>A {@code @MockitoSpyBean} tool is guarded, so stub and verify {@code
 * AopTestUtils.getUltimateTargetObject(spy)}. Another slice, such as {@code @WebMvcTest}, guards
 * tools only with {@code @ImportAutoConfiguration(AgentResilienceAutoConfiguration.class)}.
 */
@Documented
@Inherited
@Retention(RetentionPolicy.RUNTIME)
@Target(ElementType.TYPE)
@BootstrapWith(SliceBootstrapper.class)
@ExtendWith(SpringExtension.class)
@OverrideAutoConfiguration(enabled = false)
@TypeExcludeFilters(SliceFilter.class)
@ImportAutoConfiguration
@DirtiesContext(classMode = DirtiesContext.ClassMode.AFTER_EACH_TEST_METHOD)
public @interface AgentToolTest {

  /**
   * The beans under test, and other beans or configurations that they need. By default every
   * component that has an {@link dev.agentresilience.AgentTool} method.
   */
  Class<?>[] value() default {};

  /** Properties as {@code key=value}. They win over the application's and the slice's own. */
  String[] properties() default {};
}
