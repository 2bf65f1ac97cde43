package dev.agentresilience.actuate;

import static dev.agentresilience.actuate.ConsoleTab.SOON;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.agentresilience.AgentRun;
import dev.agentresilience.AgentTasks;
import dev.agentresilience.Approvals;
import dev.agentresilience.approval.ApprovalService;
import dev.agentresilience.journal.Journals;
import dev.agentresilience.store.Visibility;
import dev.agentresilience.task.Scheduler;
import dev.agentresilience.task.TaskSearch;
import dev.agentresilience.testing.App;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;

class RunSearchTest {
  private static App app;
  private static RunRoutes routes;
  private static AgentTasks tasks;

  @BeforeAll
  static void start() {
    app = App.of(Shop.class).properties(Shop.SETTINGS).start();
    tasks = app.get(AgentTasks.class);
    routes =
        new RunRoutes(
            app.get(Scheduler.class).agentTasks(Visibility.ALL).search(),
            app.get(Journals.class).runs(Visibility.ALL),
            app.get(Approvals.class));
  }

  @AfterAll
  static void stop() {
    app.close();
  }

  private static List<RunSearch.Page> pages(RunFilter filter) {
    return Stream.iterate(
            routes.search(filter, null),
            Objects::nonNull,
            page -> page.next() == null ? null : routes.search(filter, page.next()))
        .toList();
  }

  private static List<String> found(String id, String task, String scope, String state) {
    return pages(new RunFilter(id, task, scope, state)).stream()
        .flatMap(page -> page.runs().stream())
        .map(run -> run.id() + " " + run.state())
        .toList();
  }

  @Test
  void aRunIsFoundByIdTaskTenantOrStateBehindAnyNumberOfOthers() {
    Shop.as(
        "globex",
        () -> {
          tasks.submit("restock", "done", "");
          tasks.submit("restock", "dead", "No shelf");
          tasks.submit("reorder", "asks", "");
          tasks.submit("reorder", "denied", "");
          tasks.submit("reorder", "cancelled", "", Instant.now().plusSeconds(60));
          tasks.cancel("cancelled", "ada");
          tasks.submit("reorder", "later", "", Instant.now().plusSeconds(60));
          try (AgentRun ignored = app.resilience().openDurableRun("chat")) {
            app.get(Shop.Orders.class).placeOrder("chat", new Shop.Line("", 1), "");
          }
        });
    SOON.until(() -> found(null, null, null, "NEEDS_APPROVAL").size() == 2);
    Approvals approvals = app.get(ApprovalService.class).approvals(Visibility.ALL);
    approvals.pending().stream()
        .filter(request -> "denied".equals(request.runId()))
        .forEach(request -> approvals.deny(request.id(), "ada"));
    int others = RunSearch.MOST_READ + 30;
    for (int i = 0; i < others; i++) {
      tasks.submit("restock", i == 0 ? "done" : "other-" + i, "", Instant.now().plusSeconds(3_600));
    }

    SOON.untilAsserted(
        () ->
            assertThat(found(null, null, "globex", null))
                .containsExactlyInAnyOrder(
                    "done DONE",
                    "dead DEAD",
                    "asks NEEDS_APPROVAL",
                    "denied DENIED",
                    "cancelled CANCELLED",
                    "later WAITING",
                    "chat NO_TASK"));
    assertThat(found(null, null, null, null)).hasSize(others + 7).doesNotHaveDuplicates();
    assertThat(found(null, "Reorder", null, null)).hasSize(4);
    assertThat(found(null, "restock", null, "DEAD")).containsExactly("dead DEAD");
    assertThat(found(null, null, null, "DENIED")).containsExactly("denied DENIED");
    assertThat(found(null, null, null, "NO_TASK")).containsExactly("chat NO_TASK");
    assertThat(found("done", null, null, null)).containsExactly("done DONE", "done WAITING");
    assertThat(found("done", null, "acme", null)).containsExactly("done WAITING");
    assertThat(found("chat", null, null, null)).containsExactly("chat NO_TASK");
    assertThat(found("asks", "restock", null, null)).isEmpty();
    assertThat(pages(new RunFilter(null, "reorder", null, "WAITING")))
        .as("one request reads only so many")
        .extracting(page -> page.runs().size())
        .containsExactly(0, 1);
  }

  @Test
  void aRefusalCountsAsDeniedOnlyAfterADenial() {
    try (App own = App.of(Shop.class).properties(Shop.SETTINGS).start()) {
      AgentTasks agent = own.get(AgentTasks.class);
      Map.of("denied", 200_000, "give up", 1)
          .forEach(
              (id, cents) ->
                  agent.submit(
                      "negotiate",
                      id,
                      Map.of("quote", id, "line", Map.of("sku", "", "cents", cents), "note", "")));
      Approvals approvals = own.get(Approvals.class);
      SOON.until(() -> !approvals.pending().isEmpty());
      approvals.deny(approvals.pending().get(0).id(), "ada", "Please give up");
      SOON.until(() -> agent.deadLetters().size() == 2);

      TaskSearch search = own.get(Scheduler.class).agentTasks(Visibility.ALL).search();
      assertThat(search.find("acme", "denied").orElseThrow().denied()).isTrue();
      assertThat(search.find("acme", "give up").orElseThrow().denied()).isFalse();
    }
  }

  @Test
  void whatIsNoStateOrPositionIsRefused() {
    assertThatThrownBy(() -> new RunFilter(null, null, null, "asleep"))
        .hasMessage("There is no such state");
    assertThatThrownBy(() -> routes.search(new RunFilter(null, null, null, null), "1.a|b"))
        .hasMessageContaining("next of the page before");
  }
}
