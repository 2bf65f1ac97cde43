package dev.agentresilience.autoconfigure;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.agentresilience.AgentResilience;
import dev.agentresilience.AgentScope;
import dev.agentresilience.AgentTool;
import dev.agentresilience.Effect;
import dev.agentresilience.Failure;
import dev.agentresilience.FailureClassifier;
import dev.agentresilience.testing.App;
import dev.agentresilience.testing.Apps;
import dev.agentresilience.testing.Payments;
import dev.agentresilience.testing.Script;
import dev.agentresilience.testing.Tools;
import dev.agentresilience.tool.MistakesException;
import java.io.IOException;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.springframework.boot.LazyInitializationBeanFactoryPostProcessor;
import org.springframework.boot.autoconfigure.AutoConfigurations;
import org.springframework.boot.autoconfigure.aop.AopAutoConfiguration;
import org.springframework.boot.test.context.runner.ApplicationContextRunner;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Configuration;

/** Ways in which applications arrange their beans. */
class ContextShapesTest {
  @RegisterExtension final Apps apps = new Apps();

  private final ApplicationContextRunner runner =
      new ApplicationContextRunner()
          .withConfiguration(
              AutoConfigurations.of(
                  AgentResilienceAutoConfiguration.class, AopAutoConfiguration.class))
          .withPropertyValues("agent.resilience.domains.service.retry.initial-delay=0");

  /** As a main class that both uses the library and declares its extensions. */
  @Configuration(proxyBeanMethods = false)
  static class Main {
    String tenant = "acme";

    Main(AgentResilience resilience) {}

    @Bean
    FailureClassifier classifier() {
      return thrown -> thrown instanceof IllegalStateException ? Failure.temporary() : null;
    }

    @Bean
    AgentScope scope() {
      return () -> tenant;
    }
  }

  static class Stock {
    @AgentTool(domain = "service", effect = Effect.NONE)
    public Object count(Script body) throws Exception {
      return body.call();
    }
  }

  @Test
  void aClassifierAndAScopeMayDependOnTheLibrarysBeans() throws Exception {
    App app =
        apps.of(Main.class, Tools.class, Payments.class)
            .domain("service", "retry.initial-delay=0")
            .domain("payments")
            .start();

    assertThat(app.get(Tools.class).blocking(Script.of(new IllegalStateException(), "second")))
        .isEqualTo("second");
    Payments payments = app.get(Payments.class);
    Script charge = payments.body(Script.of(Payments.RECEIPT));
    payments.keyed("o-1");
    payments.keyed("o-1");
    app.get(Main.class).tenant = "other";
    payments.keyed("o-1");
    assertThat(charge.runs()).isEqualTo(2);
  }

  @Test
  void lazyInitializationGuardsToolsAndStillFindsMistakesAtStartUp() throws Exception {
    App app =
        apps.of(LazyInitializationBeanFactoryPostProcessor.class, Tools.class)
            .domain("service", "retry.initial-delay=0")
            .start();
    assertThat(app.get(Tools.class).blocking(Script.of(new IOException(), "second")))
        .isEqualTo("second");

    assertThatThrownBy(
            apps.of(LazyInitializationBeanFactoryPostProcessor.class, Tools.class)::start)
        .isInstanceOf(MistakesException.class);
  }

  @Test
  void aParentAndItsChildEachGuardTheirToolsOnce() {
    runner
        .withBean(Stock.class)
        .run(
            parent -> {
              runner
                  .withParent(parent)
                  .withBean(Tools.class)
                  .run(
                      child -> {
                        Script own = Script.outage();
                        assertThatThrownBy(() -> child.getBean(Tools.class).blocking(own))
                            .isInstanceOf(IOException.class);
                        assertThat(own.runs()).isEqualTo(4);
                      });
              assertThat(parent.getBean(Stock.class).count(Script.of(new IOException(), 7)))
                  .as("after the child has closed")
                  .isEqualTo(7);
            });
  }
}
