package dev.agentresilience.tool;

import static dev.agentresilience.testing.Rejected.assertRejected;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.agentresilience.AgentResilience;
import dev.agentresilience.AgentTasks;
import dev.agentresilience.AgentTool;
import dev.agentresilience.Approvals;
import dev.agentresilience.Effect;
import dev.agentresilience.Outcomes;
import dev.agentresilience.RejectionReason;
import dev.agentresilience.ToolCall;
import dev.agentresilience.testing.App;
import dev.agentresilience.testing.Apps;
import dev.agentresilience.testing.SkippingTime;
import java.util.List;
import java.util.UUID;
import java.util.function.Function;
import javax.sql.DataSource;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Configuration;
import org.springframework.dao.OptimisticLockingFailureException;
import org.springframework.jdbc.core.JdbcTemplate;
import org.springframework.jdbc.datasource.DataSourceTransactionManager;
import org.springframework.jdbc.datasource.embedded.EmbeddedDatabase;
import org.springframework.jdbc.datasource.embedded.EmbeddedDatabaseBuilder;
import org.springframework.jdbc.datasource.embedded.EmbeddedDatabaseType;
import org.springframework.transaction.PlatformTransactionManager;
import org.springframework.transaction.annotation.EnableTransactionManagement;
import org.springframework.transaction.annotation.Propagation;
import org.springframework.transaction.annotation.Transactional;
import org.springframework.transaction.reactive.TransactionContextManager;
import org.springframework.transaction.support.TransactionTemplate;
import reactor.core.publisher.Mono;
import reactor.util.context.Context;

class TransactionTest {
  @RegisterExtension final Apps apps = new Apps();

  @AutoClose("shutdown")
  private final EmbeddedDatabase database =
      new EmbeddedDatabaseBuilder()
          .setType(EmbeddedDatabaseType.H2)
          .generateUniqueName(true)
          .build();

  private final JdbcTemplate jdbc = new JdbcTemplate(database);
  private final PlatformTransactionManager transactions =
      new DataSourceTransactionManager(database);
  private final TransactionTemplate callers = new TransactionTemplate(transactions);

  @EnableTransactionManagement
  @Configuration(proxyBeanMethods = false)
  static class Transactions {}

  @EnableTransactionManagement(order = 0)
  @Configuration(proxyBeanMethods = false)
  static class TransactionsFirst {}

  @Configuration(proxyBeanMethods = false)
  static class Database {
    @Bean
    JdbcTemplate jdbc(DataSource dataSource) {
      return new JdbcTemplate(dataSource);
    }
  }

  /** Its only way to the database is through the library, which keeps its records there. */
  static class Mailer {
    Mailer(AgentResilience resilience, Outcomes outcomes, Approvals approvals, AgentTasks tasks) {}

    @AgentTool(effect = Effect.ONCE, key = "#id")
    public String send(String id) {
      return UUID.randomUUID().toString();
    }

    @AgentTool(effect = Effect.ONCE, key = "#id")
    public Mono<String> sendLater(String id) {
      return Mono.just("sent");
    }
  }

  static class Stock {
    private final JdbcTemplate jdbc;

    Stock(JdbcTemplate jdbc) {
      this.jdbc = jdbc;
    }

    private int writeAndLoseTheFirstRace() {
      int attempt = ToolCall.current().attempt();
      jdbc.update("insert into written values (?)", attempt);
      if (attempt == 1) {
        throw new OptimisticLockingFailureException("lost");
      }
      return attempt;
    }

    @Transactional
    @AgentTool(effect = Effect.NONE)
    public int joining() {
      return writeAndLoseTheFirstRace();
    }

    @Transactional(propagation = Propagation.REQUIRES_NEW)
    @AgentTool(effect = Effect.NONE)
    public int apart() {
      return writeAndLoseTheFirstRace();
    }

    @AgentTool(effect = Effect.ONCE, key = "#id")
    public void unannounced(String id) {
      jdbc.update("insert into written values (0)");
    }

    @AgentTool(effect = Effect.ONCE, key = "#id")
    public Mono<String> unannouncedLater(String id) {
      return Mono.just("written");
    }

    @Transactional(propagation = Propagation.NOT_SUPPORTED)
    @AgentTool(effect = Effect.ONCE, key = "#id")
    public void outside(String id) {
      jdbc.update("insert into written values (0)");
    }

    @Transactional
    @AgentTool(effect = Effect.KEYED, key = "#id")
    public int joiningEffect(String id) {
      return writeAndLoseTheFirstRace();
    }
  }

  private App app(Class<?> configuration) {
    jdbc.execute("create table written (attempt int)");
    return apps.of(configuration, Database.class, Stock.class, Mailer.class)
        .time(new SkippingTime())
        .bean(DataSource.class, database)
        .settings(
            "store.type=jdbc",
            "store.jdbc.initialize-schema=always",
            "store.timeout=30s",
            "store.key-prefix=shop")
        .bean(PlatformTransactionManager.class, transactions);
  }

  private Stock stock() {
    return app(Transactions.class).start().get(Stock.class);
  }

  private List<Integer> written() {
    return jdbc.queryForList("select attempt from written", Integer.class);
  }

  @Test
  void eachAttemptIsATransaction() {
    Stock stock = stock();
    assertThat(stock.joining()).isEqualTo(2);
    assertThat(stock.joiningEffect("a")).isEqualTo(2);
    assertThat(written()).containsExactly(2, 2);
  }

  @Test
  void insideItsCallersTransactionAToolGetsOneAttempt() {
    Stock stock = stock();
    assertThatThrownBy(() -> callers.execute(status -> stock.joining()))
        .isInstanceOf(OptimisticLockingFailureException.class);
    assertThat(written()).isEmpty();
  }

  @Test
  void withRequiresNewItIsRetried() {
    Stock stock = stock();
    assertThat(callers.<Integer>execute(status -> stock.apart())).isEqualTo(2);
    assertThat(written()).containsExactly(2);
  }

  @Test
  void anEffectThatWouldJoinIsRejected() {
    Stock stock = stock();
    assertThat(
            assertRejected(
                RejectionReason.IN_TRANSACTION,
                () -> callers.execute(status -> stock.joiningEffect("a"))))
        .hasMessageContaining("REQUIRES_NEW");
  }

  @Test
  void transactionAdviceOutsideOursFailsStartUp() {
    assertThatThrownBy(app(TransactionsFirst.class)::start)
        .isInstanceOf(MistakesException.class)
        .hasMessageContaining("@EnableTransactionManagement");
  }

  @Test
  void anEffectThatNamesNoPropagationCannotBeRolledBackUnderItsRecord() {
    Stock stock = stock();
    assertRejected(
        RejectionReason.IN_TRANSACTION,
        () -> callers.executeWithoutResult(status -> stock.unannounced("a")));
    stock.unannounced("a");
    assertThat(written()).containsExactly(0);
  }

  @Test
  void anEffectOfABeanWithoutADatabaseRunsInItsCallersTransaction() {
    Mailer mailer = app(Transactions.class).start().get(Mailer.class);
    String receipt =
        callers.execute(
            status -> {
              status.setRollbackOnly();
              return mailer.send("a");
            });
    assertThat(mailer.send("a")).isEqualTo(receipt);
  }

  @Test
  void aReactiveTransactionRejectsOnlyTheEffectOfABeanWithADatabase() {
    App app = app(Transactions.class).start();
    Function<Context, Context> transaction = TransactionContextManager.createTransactionContext();
    assertThat(app.get(Mailer.class).sendLater("a").contextWrite(transaction).block())
        .isEqualTo("sent");
    assertRejected(
        RejectionReason.IN_TRANSACTION,
        () -> app.get(Stock.class).unannouncedLater("a").contextWrite(transaction).block());
  }

  @Test
  void anEffectThatKeepsOutOfTheTransactionOutlastsItsRollback() {
    Stock stock = stock();
    callers.executeWithoutResult(
        status -> {
          stock.outside("a");
          status.setRollbackOnly();
        });
    assertThat(written()).containsExactly(0);
  }
}
