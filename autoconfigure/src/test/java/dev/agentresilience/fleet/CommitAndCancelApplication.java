package dev.agentresilience.fleet;

import com.zaxxer.hikari.HikariDataSource;
import dev.agentresilience.AgentTask;
import dev.agentresilience.AgentTasks;
import dev.agentresilience.AgentTool;
import dev.agentresilience.Effect;
import java.io.IOException;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Semaphore;
import javax.sql.DataSource;
import org.springframework.beans.factory.annotation.Value;
import org.springframework.context.ConfigurableApplicationContext;
import org.springframework.context.annotation.Bean;
import org.springframework.jdbc.core.JdbcTemplate;
import org.springframework.jdbc.support.JdbcTransactionManager;
import org.springframework.transaction.support.TransactionSynchronization;
import org.springframework.transaction.support.TransactionSynchronizationManager;
import org.springframework.transaction.support.TransactionTemplate;
import org.springframework.util.ObjectUtils;
import org.springframework.util.StringUtils;

/**
 * A child JVM with one application for each store, all of which have their orders in a database. It
 * does what the lines on its standard input say, and ends when that closes.
 */
final class CommitAndCancelApplication {

  static final List<String> STORES = List.of("redis", "postgres", "h2");

  private static final Semaphore bankAnswers = new Semaphore(0);

  private CommitAndCancelApplication() {}

  public static void main(String[] properties) throws IOException {
    List<ConfigurableApplicationContext> apps =
        STORES.stream().map(store -> start(store, properties, Bank.class, Checkout.class)).toList();
    for (int order = System.in.read(); order >= 0; order = System.in.read()) {
      if (order == 'a') {
        bankAnswers.release();
      } else {
        for (ConfigurableApplicationContext app : apps) {
          new Thread(() -> stopAroundCommit(app, "before")).start();
          new Thread(() -> stopAroundCommit(app, "after")).start();
        }
      }
    }
    Runtime.getRuntime().halt(0);
  }

  static ConfigurableApplicationContext start(String store, String[] shared, Class<?>... beans) {
    String[] properties =
        StringUtils.concatenateStringArrays(shared, new String[] {"shop=" + store});
    Class<?>[] all = ObjectUtils.addObjectToArray(beans, Orders.class);
    return TaskApplication.start(store.equals("redis") ? "redis" : "jdbc", properties, all);
  }

  private static void stopAroundCommit(ConfigurableApplicationContext app, String when) {
    DataSource database = app.getBean(DataSource.class);
    String id = app.getEnvironment().getProperty("shop") + "-" + when;
    Runnable stop =
        () -> {
          System.out.println("stopped " + id);
          new CompletableFuture<>().join();
        };
    new TransactionTemplate(new JdbcTransactionManager(database))
        .executeWithoutResult(
            status -> {
              TransactionSynchronizationManager.registerSynchronization(
                  new TransactionSynchronization() {
                    @Override
                    public void beforeCompletion() {
                      if (when.equals("before")) {
                        stop.run();
                      }
                    }

                    @Override
                    public void afterCommit() {
                      stop.run();
                    }
                  });
              new JdbcTemplate(database).update("INSERT INTO orders VALUES (?)", id);
              app.getBean(AgentTasks.class).submit("ship", id, id);
            });
  }

  static class Orders {
    @Bean
    DataSource dataSource(
        @Value("${shop}") String store,
        @Value("${h2}") String h2,
        @Value("${postgres}") String postgres) {
      HikariDataSource pool = new HikariDataSource();
      pool.setJdbcUrl(store.equals("h2") ? h2 : postgres);
      pool.setMinimumIdle(1);
      new JdbcTemplate(pool).execute("CREATE TABLE IF NOT EXISTS orders (id VARCHAR(40))");
      return pool;
    }
  }

  static class Bank {
    @AgentTool(effect = Effect.ONCE, key = "#id")
    public String charge(String id) throws InterruptedException {
      System.out.println("charging " + id);
      bankAnswers.acquire();
      return "charged by the child";
    }
  }

  static class Checkout {
    private final Bank bank;

    Checkout(Bank bank) {
      this.bank = bank;
    }

    @AgentTask
    public void checkout(String id) throws InterruptedException {
      try {
        bank.charge(id + "/1");
        Thread.interrupted();
        bank.charge(id + "/2");
      } finally {
        System.out.println("left " + id);
      }
    }
  }
}
