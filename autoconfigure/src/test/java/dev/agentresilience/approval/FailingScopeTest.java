package dev.agentresilience.approval;

import static dev.agentresilience.approval.Shop.asked;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatRuntimeException;
import static org.awaitility.Awaitility.await;

import dev.agentresilience.AgentScope;
import dev.agentresilience.AgentTask;
import dev.agentresilience.AgentTasks;
import dev.agentresilience.Approvals;
import dev.agentresilience.testing.App;
import dev.agentresilience.testing.Apps;
import io.micrometer.context.ContextSnapshotFactory;
import java.time.Duration;
import java.util.Objects;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.FutureTask;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.springframework.mock.web.MockHttpServletRequest;
import org.springframework.web.context.request.RequestContextHolder;
import org.springframework.web.context.request.ServletRequestAttributes;

/** An {@link AgentScope} that throws where it finds no tenant. */
class FailingScopeTest {
  @RegisterExtension final Apps apps = new Apps();

  static class Jobs {
    private final CompletableFuture<Callable<?>> work = new CompletableFuture<>();

    @AgentTask
    public void tidy() throws Exception {
      work.get().call();
    }

    void give(Callable<?> next) {
      work.complete(next);
    }
  }

  private static String tenantOfRequest() {
    ServletRequestAttributes request =
        (ServletRequestAttributes) RequestContextHolder.currentRequestAttributes();
    return Objects.requireNonNull(request.getRequest().getHeader("Tenant"), "No tenant header");
  }

  private static void receive(String tenant) {
    MockHttpServletRequest request = new MockHttpServletRequest();
    if (tenant != null) {
      request.addHeader("Tenant", tenant);
    }
    RequestContextHolder.setRequestAttributes(new ServletRequestAttributes(request));
  }

  @AfterEach
  void endRequest() {
    RequestContextHolder.resetRequestAttributes();
  }

  @Test
  void aRequestWithNoTenantSeesNothingAndAThreadWithNoRequestAll() throws Exception {
    App app =
        apps.of(Shop.class, Jobs.class)
            .domain("crm")
            .bean(AgentScope.class, FailingScopeTest::tenantOfRequest)
            .start();
    Approvals approvals = app.get(Approvals.class);
    receive("acme");
    String id = asked(() -> app.get(Shop.class).refund("a", 250));

    receive(null);
    assertThatRuntimeException().isThrownBy(() -> approvals.find(id));
    assertThatRuntimeException().isThrownBy(() -> approvals.approve(id, "eve"));
    assertThatRuntimeException().isThrownBy(() -> app.get(AgentTasks.class).find("t-1"));
    FutureTask<?> handedOver =
        new FutureTask<>(
            app.resilience()
                .call(
                    "crm",
                    () ->
                        ContextSnapshotFactory.builder()
                            .build()
                            .captureAll()
                            .wrap(() -> approvals.find(id))));
    new Thread(handedOver).start();
    assertThat(handedOver).failsWithin(Duration.ofSeconds(30));

    endRequest();
    assertThat(approvals.find(id)).isPresent();
  }

  @Test
  void aTaskOfNoTenantWorksWhateverTheBeanThrowsOnItsWorker() {
    Thread own = Thread.currentThread();
    App app =
        apps.of(Jobs.class)
            .bean(
                AgentScope.class,
                () -> {
                  if (Thread.currentThread().equals(own)) {
                    return null;
                  }
                  throw new IllegalStateException("Nobody has logged in");
                })
            .start();
    AgentTasks tasks = app.get(AgentTasks.class);
    CompletableFuture<Boolean> found = new CompletableFuture<>();
    app.get(Jobs.class).give(() -> found.complete(tasks.find("t-1").isPresent()));

    tasks.submit("tidy", "t-1", null);

    await().until(() -> found.getNow(false));
  }
}
