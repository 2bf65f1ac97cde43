package dev.agentresilience.test;

import org.springframework.context.ApplicationContext;
import org.springframework.test.context.TestContext;
import org.springframework.test.context.support.AbstractTestExecutionListener;

/** Gives each method of an {@link AgentTest} a fresh process, and ends it afterwards. */
final class AgentTestListener extends AbstractTestExecutionListener {

  /** The last of the listeners, so that the process ends before mocks are reset. */
  @Override
  public int getOrder() {
    return LOWEST_PRECEDENCE;
  }

  @Override
  public void beforeTestMethod(TestContext test) {
    if (AgentTestCustomizerFactory.isAgentTest(test.getTestClass())) {
      ApplicationContext context = test.getApplicationContext();
      context.getBean(AgentTester.class).script().clear();
      context.getBean(AgentTester.class).reset();
    }
  }

  @Override
  public void afterTestMethod(TestContext test) {
    if (AgentTestCustomizerFactory.isAgentTest(test.getTestClass())
        && test.hasApplicationContext()) {
      test.getApplicationContext().getBean(AgentTester.class).process().stop();
    }
  }
}
