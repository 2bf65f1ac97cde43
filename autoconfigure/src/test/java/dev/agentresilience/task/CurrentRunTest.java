package dev.agentresilience.task;

import static dev.agentresilience.TaskState.DEAD;
import static dev.agentresilience.TaskState.DONE;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalStateException;

import dev.agentresilience.AgentRun;
import dev.agentresilience.AgentScope;
import dev.agentresilience.AgentTasks;
import dev.agentresilience.testing.App;
import dev.agentresilience.testing.Apps;
import java.io.IOException;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.FutureTask;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** What the application's own code knows of its run and its tenant. */
class CurrentRunTest {
  @RegisterExtension final Site site = new Site();
  @RegisterExtension final Apps apps = new Apps();
  private final ThreadLocal<String> tenant = new ThreadLocal<>();
  private final List<String> seen = new CopyOnWriteArrayList<>();

  private final class Tenants implements AgentScope {
    @Override
    public String current() {
      return tenant.get();
    }

    @Override
    public AutoCloseable open(String scope) {
      if (scope.equals("gone")) {
        throw new IllegalStateException("No such tenant");
      }
      tenant.set(scope);
      return () -> {
        tenant.remove();
        seen.add("closed");
      };
    }
  }

  private App start(AgentScope scope, Callable<Object> body) {
    App app =
        site.app(Jobs.class)
            .bean(AgentScope.class, scope)
            .settings("tasks.nightly.retry.max-attempts=1", "scheduler.workers=1")
            .start();
    app.get(Jobs.class).body(body);
    return app;
  }

  private void submit(App app, String scope, String id) {
    tenant.set(scope);
    app.get(AgentTasks.class).submit("nightly", id, null);
    tenant.remove();
  }

  private static <T> T onAnotherThread(Callable<T> work) throws Exception {
    FutureTask<T> task = new FutureTask<>(work);
    new Thread(task).start();
    return task.get();
  }

  @Test
  void theApplicationsOwnScopeIsTheSubmittersForTheAttemptAndNoLonger() {
    App app =
        start(
            new Tenants(),
            () -> {
              seen.add(String.valueOf(tenant.get()));
              throw new IOException("failed");
            });

    for (String scope : new String[] {"acme", null, "gone"}) {
      submit(app, scope, "of-" + scope);
      site.await("of-" + scope, DEAD, 1);
    }

    assertThat(seen).containsExactly("acme", "closed", "null");
    assertThat(site.find("of-gone").lastError()).contains("No such tenant");
  }

  @Test
  void aTaskKnowsItsRunAndCannotCloseIt() {
    Callable<Object> note =
        () -> seen.add(AgentRun.current().id() + "/" + AgentRun.current().scope());
    App app =
        start(
            tenant::get,
            () -> {
              AgentRun.current().close();
              note.call();
              return onAnotherThread(AgentRun.current().wrap(note));
            });

    submit(app, "acme", "n-1");

    site.await("n-1", DONE, 1);
    assertThat(seen).containsExactly("n-1/acme", "n-1/acme");
  }

  @ParameterizedTest
  @ValueSource(booleans = {true, false})
  void theCurrentRunIsTheInnermostThatIsOpen(boolean enabled) throws Exception {
    App app = apps.of().settings("enabled=" + enabled).start();
    assertThatIllegalStateException().isThrownBy(AgentRun::current);
    try (AgentRun outer = app.resilience().openRun("outer")) {
      try (AgentRun ignored = app.resilience().openRun("inner")) {
        AgentRun.current().close();
        assertThat(AgentRun.current().id()).isEqualTo("inner");
      }
      assertThat(AgentRun.current().id()).isEqualTo("outer");
      assertThat(onAnotherThread(outer.wrap(() -> AgentRun.current().id()))).isEqualTo("outer");
    }
    assertThatIllegalStateException().isThrownBy(AgentRun::current);
  }
}
