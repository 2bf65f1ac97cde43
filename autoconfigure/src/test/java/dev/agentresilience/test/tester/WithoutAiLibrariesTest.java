package dev.agentresilience.test.tester;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.agentresilience.AgentTask;
import dev.agentresilience.AgentTool;
import dev.agentresilience.Effect;
import dev.agentresilience.TaskRun;
import dev.agentresilience.autoconfigure.AgentResilienceAutoConfiguration;
import dev.agentresilience.test.AgentTest;
import dev.agentresilience.test.AgentTester;
import dev.agentresilience.testing.WithoutJars;
import java.util.concurrent.Callable;
import org.junit.jupiter.api.Test;
import org.springframework.beans.BeanUtils;
import org.springframework.beans.factory.annotation.Autowired;
import org.springframework.boot.autoconfigure.ImportAutoConfiguration;
import org.springframework.boot.test.context.SpringBootTest;
import org.springframework.context.annotation.Import;
import org.springframework.test.annotation.DirtiesContext;
import org.springframework.test.context.TestContextManager;

class WithoutAiLibrariesTest {

  @Test
  void aTaskSurvivesItsFaultsWithNeitherAnAiLibraryNorReactor() throws Exception {
    try (WithoutJars loader =
        new WithoutJars(".*(spring-ai|langchain4j|react|webflux|webclient).*jar")) {
      assertThatThrownBy(() -> loader.loadClass("org.springframework.ai.chat.model.ChatModel"))
          .isInstanceOf(ClassNotFoundException.class);

      Object test = BeanUtils.instantiateClass(loader.loadClass(UsersCase.class.getName()));

      assertThat(((Callable<?>) test).call()).isEqualTo("DONE in 2 attempts");
    }
  }

  @DirtiesContext
  @AgentTest(classes = Application.class, webEnvironment = SpringBootTest.WebEnvironment.NONE)
  static class UsersCase implements Callable<String> {
    @Autowired AgentTester agent;

    @Override
    public String call() throws Exception {
      TestContextManager spring = new TestContextManager(UsersCase.class);
      spring.prepareTestInstance(this);
      spring.beforeTestMethod(this, UsersCase.class.getMethod("call"));
      try {
        agent.faults().on("look").timeOut();
        agent.faults().on("look").crashAfter();
        TaskRun run = agent.run("job", null);
        return run.state() + " in " + run.attempts() + " attempts";
      } finally {
        spring.afterTestClass();
      }
    }
  }

  @ImportAutoConfiguration(AgentResilienceAutoConfiguration.class)
  @Import({Tools.class, Tasks.class})
  static class Application {}

  static class Tools {
    @AgentTool(effect = Effect.NONE)
    public String look() {
      return "seen";
    }
  }

  record Tasks(Tools tools) {
    @AgentTask
    public void job() {
      tools.look();
    }
  }
}
