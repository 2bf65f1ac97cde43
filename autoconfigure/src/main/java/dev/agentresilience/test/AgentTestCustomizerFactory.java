package dev.agentresilience.test;

import dev.agentresilience.Runs;
import dev.agentresilience.test.harness.TestProcess;
import dev.agentresilience.test.script.ModelReplacer;
import dev.agentresilience.test.script.Script;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import org.springframework.beans.factory.config.ConfigurableListableBeanFactory;
import org.springframework.context.ConfigurableApplicationContext;
import org.springframework.core.env.MapPropertySource;
import org.springframework.test.context.ContextConfigurationAttributes;
import org.springframework.test.context.ContextCustomizer;
import org.springframework.test.context.ContextCustomizerFactory;
import org.springframework.test.context.MergedContextConfiguration;
import org.springframework.test.context.TestContextAnnotationUtils;

/** The only way in for skipped time and faults, and only Spring's test framework loads it. */
final class AgentTestCustomizerFactory implements ContextCustomizerFactory {

  /** A slice has no scheduler, and the process of an {@link AgentTest} starts its own. */
  static final Map<String, Object> SETTINGS =
      Map.of(
          "agent.resilience.enabled", "true",
          "agent.resilience.store.type", "memory",
          "agent.resilience.scheduler.enabled", "false",
          "agent.resilience.shutdown.grace", "0");

  static boolean isAgentTest(Class<?> testClass) {
    return TestContextAnnotationUtils.hasAnnotation(testClass, AgentTest.class);
  }

  @Override
  public @Nullable ContextCustomizer createContextCustomizer(
      Class<?> testClass, List<ContextConfigurationAttributes> attributes) {
    return isAgentTest(testClass) ? new Customizer() : null;
  }

  /** All are equal, so that tests share their contexts. */
  private record Customizer() implements ContextCustomizer {

    @Override
    public void customizeContext(
        ConfigurableApplicationContext context, MergedContextConfiguration configuration) {
      // These name servers and secrets that a test does not have.
      FileSettings.leaveOut(context, "store.jdbc", "store.encryption-keys", "alerts");
      // A guess at why a run has died would take a turn of the script.
      FileSettings.leaveOut(context, "diagnosis");
      context
          .getEnvironment()
          .getPropertySources()
          .addFirst(new MapPropertySource("agentTest", SETTINGS));
      TestProcess process = TestProcess.install(context.getBeanFactory());
      ConfigurableListableBeanFactory beans = context.getBeanFactory();
      Script script = new Script(() -> beans.getBean(Runs.class));
      ModelReplacer.install(beans, context.getEnvironment(), script);
      beans.registerSingleton("scriptedChatModel", new ScriptedChatModel(script));
      beans.registerSingleton("agentTester", new AgentTester(context, process, script));
    }
  }
}
