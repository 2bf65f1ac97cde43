package dev.agentresilience.test.shop;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.mockito.Mockito.times;
import static org.mockito.Mockito.verify;
import static org.mockito.Mockito.when;

import dev.agentresilience.AgentTask;
import dev.agentresilience.AgentTasks;
import dev.agentresilience.TaskRun;
import dev.agentresilience.TaskState;
import dev.agentresilience.store.StoreSettings.StoreType;
import dev.agentresilience.store.setup.Stores;
import dev.agentresilience.test.AgentToolTest;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import javax.sql.DataSource;
import org.junit.jupiter.api.Nested;
import org.junit.jupiter.api.Test;
import org.springframework.beans.factory.annotation.Autowired;
import org.springframework.context.ApplicationContext;
import org.springframework.data.redis.connection.RedisConnectionFactory;
import org.springframework.test.context.bean.override.mockito.MockitoBean;
import org.springframework.util.ClassUtils;
import org.springframework.web.client.RestClient;
import org.springframework.web.reactive.function.client.WebClient;

/** The slice on the settings of production, whose servers, secrets and other beans are missing. */
@AgentToolTest(properties = "spring.config.name=shop")
class SliceTest {
  @Autowired ApplicationContext context;
  @MockitoBean Bank bank;

  @Test
  void hasAllToolsAndTheHttpClientsAndNothingElse() {
    assertThat(context.getBean(Stock.class).attemptSeen()).isEqualTo(1);
    assertThat(context.getBean(Stores.class).type()).isEqualTo(StoreType.MEMORY);
    assertThat(context.getEnvironment().getProperty("agent.resilience.scheduler.enabled"))
        .isEqualTo("false");
    assertThat(List.of(PaymentTools.class, RestClient.Builder.class, WebClient.Builder.class))
        .allSatisfy(type -> assertThat(context.getBeanNamesForType(type)).hasSize(1));
    assertThat(List.of(Newsletter.class, DataSource.class, RedisConnectionFactory.class))
        .allSatisfy(type -> assertThat(context.getBeanNamesForType(type)).isEmpty());
  }

  @Test
  void usesTheDomainsAndTheClassifierOfTheApplication() {
    when(bank.charge("order-1", 500)).thenThrow(new Bank.BusyException());

    assertThatThrownBy(() -> context.getBean(PaymentTools.class).charge("order-1", 500))
        .isInstanceOf(Bank.BusyException.class);
    verify(bank, times(7)).charge("order-1", 500);
  }

  static class Mailing {
    @AgentTask
    public void sendNewsletter() {}
  }

  @Nested
  @AgentToolTest(
      value = {Stock.Warehouse.class, BankFailures.class, Mailing.class},
      properties = {"spring.config.name=shop", "agent.resilience.shutdown.grace=1s"})
  class WithListedBeans {
    @Test
    void hasNoOtherToolsAndTakesItsOwnProperties(@Autowired ApplicationContext listed) {
      assertThat(listed.getBean(Stock.class).attemptSeen()).isEqualTo(1);
      assertThat(listed.getBeanNamesForType(PaymentTools.class)).isEmpty();
      assertThat(listed.getBeanNamesForType(BankFailures.class)).containsExactly("bankFailures");
      assertThat(listed.getEnvironment().getProperty("agent.resilience.shutdown.grace"))
          .isEqualTo("1s");
    }

    @Test
    void storesATaskThatIsSubmitted(@Autowired AgentTasks tasks) {
      tasks.submit("sendNewsletter", "december", null);

      assertThat(tasks.find("december")).map(TaskRun::state).contains(TaskState.WAITING);
    }
  }

  @Test
  void importsEveryAutoConfigurationOfOursAndNoneThatIsMisspelt() throws Exception {
    Path lists = Path.of("src/main/resources/META-INF/spring");
    List<String> slice =
        Files.readAllLines(lists.resolve(AgentToolTest.class.getName() + ".imports"));

    assertThat(slice)
        .containsAll(
            Files.readAllLines(
                lists.resolve("org.springframework.boot.autoconfigure.AutoConfiguration.imports")))
        .allMatch(line -> ClassUtils.isPresent(line.replace("optional:", ""), null));
  }
}
