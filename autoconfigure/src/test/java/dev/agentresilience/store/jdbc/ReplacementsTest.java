package dev.agentresilience.store.jdbc;

import static java.util.concurrent.TimeUnit.SECONDS;
import static org.assertj.core.api.Assertions.assertThat;

import dev.agentresilience.store.RecordStore.RecordKey;
import dev.agentresilience.store.RecordStore.Reply;
import dev.agentresilience.store.RecordStore.Write;
import dev.agentresilience.store.backend.StoreBreaker;
import dev.agentresilience.testing.ManualTime;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.Semaphore;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;

class ReplacementsTest {
  private final ExecutorService threads = Executors.newCachedThreadPool();
  private final StoreBreaker breaker =
      new StoreBreaker("The database", Duration.ofSeconds(1), new ManualTime(), failed -> {});
  private final BlockingQueue<List<String>> statements = new LinkedBlockingQueue<>();
  private final Semaphore commits = new Semaphore(0);
  private final Replacements replacements =
      new Replacements(
          threads,
          batch -> {
            statements.add(batch.stream().map(each -> each.key().id()).toList());
            commits.acquireUninterruptibly();
          });

  @AfterEach
  void close() {
    commits.release(100);
    threads.shutdown();
    breaker.close();
  }

  @Test
  void aWriteGoesAheadOfASlowOneAndThoseBehindBothShareAStatement() throws InterruptedException {
    breaker.warmUp();
    write("a");
    assertThat(statements.poll(30, SECONDS)).containsExactly("a");
    write("b");
    assertThat(statements.poll(30, SECONDS)).containsExactly("b");

    write("c");
    write("d");
    commits.release();

    assertThat(statements.poll(30, SECONDS)).containsExactly("c", "d");
  }

  private void write(String id) {
    Write write = new Write("next", "{}", null, null);
    breaker.<Reply>call(
        request ->
            replacements.add(new Replacement(new RecordKey("task", id), "seen", write, request)));
  }
}
