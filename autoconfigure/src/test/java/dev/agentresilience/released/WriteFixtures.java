package dev.agentresilience.released;

import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.catchThrowableOfType;
import static org.awaitility.Awaitility.await;

import dev.agentresilience.AgentRun;
import dev.agentresilience.AgentTasks;
import dev.agentresilience.ApprovalRequiredException;
import dev.agentresilience.Approvals;
import dev.agentresilience.OutcomeUnknownException;
import dev.agentresilience.TaskState;
import dev.agentresilience.released.Shop.Edition;
import dev.agentresilience.released.Shop.Order;
import dev.agentresilience.released.Shop.Tasks;
import dev.agentresilience.released.Shop.Tools;
import dev.agentresilience.released.Shop.World;
import dev.agentresilience.testing.App;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;

/**
 * Run at a release: saves its API, and a store of each kind with work in every state. The argument
 * names the folder of the stores.
 */
public final class WriteFixtures {
  static final Path RELEASED = Path.of("autoconfigure/src/test/resources/released");

  private WriteFixtures() {}

  public static void main(String[] args) throws Exception {
    Files.write(RELEASED.resolve("api.txt"), ApiSignatures.all());
    Path folder = Files.createDirectories(RELEASED.resolve(args[0]));
    for (StoreImage.Kind kind : StoreImage.Kind.values()) {
      try (StoreImage store = kind.start()) {
        List<App> running = new ArrayList<>();
        for (Edition edition : Edition.values()) {
          World world = new World();
          App app = shop(store, edition, world).startConnected();
          running.add(app);
          call(app, world);
          Files.writeString(
              folder.resolve("idempotency-key-" + edition + ".txt"), world.arrived.get(0));
          submit(app, world);
        }
        // While the applications run, so that the store is what a crash would leave.
        Files.writeString(folder.resolve(kind.file), store.save());
        running.forEach(App::close);
      }
    }
    System.exit(0);
  }

  private static App shop(StoreImage store, Edition edition, World world) {
    return Shop.in(store.connect(App.of(Tools.class, Tasks.class)), edition, world)
        .settings("store.jdbc.initialize-schema=always", "scheduler.workers=1");
  }

  private static void call(App app, World world) throws Exception {
    Tools tools = app.get(Tools.class);
    world.loseReplyTo("refund unanswered");
    assertThatThrownBy(() -> tools.refund("unanswered"))
        .isInstanceOf(OutcomeUnknownException.class);
    tools.charge(Order.of("paid", "12.50"));
    try (AgentRun ignored = app.resilience().openRun("chat")) {
      tools.mail(Shop.letterFor("chat"));
    }
    ask(tools, "pending");
    app.get(Approvals.class).approve(ask(tools, "approved"), "operator");
    app.get(Approvals.class).deny(ask(tools, "denied"), "operator");
  }

  private static String ask(Tools tools, String order) {
    return catchThrowableOfType(
            ApprovalRequiredException.class, () -> tools.charge(Order.of(order, "900")))
        .approvalId();
  }

  private static void submit(App app, World world) {
    world.refuseConnectionFor("ship waiting for 12.50");
    world.loseReplyTo("charge dead");
    world.faults.put("charge running", new CompletableFuture<>()::get);
    AgentTasks tasks = app.get(AgentTasks.class);
    submit(tasks, Order.of("done", "12.50"), TaskState.DONE);
    submit(tasks, Order.of("dead", "12.50"), TaskState.DEAD);
    submit(tasks, Order.of("parked", "900"), TaskState.NEEDS_APPROVAL);
    submit(tasks, Order.of("waiting", "12.50"), TaskState.WAITING);
    await().until(() -> tasks.find("waiting").orElseThrow().lastError() != null);
    submit(tasks, Order.of("running", "12.50"), TaskState.RUNNING);
    await().until(() -> world.arrived.contains("charge running"));
    // The only worker is busy, so this one never starts.
    submit(tasks, Order.of("queued", "12.50"), TaskState.WAITING);
  }

  private static void submit(AgentTasks tasks, Order order, TaskState end) {
    tasks.submit("fulfil", order.id(), order);
    await()
        .atMost(Duration.ofMinutes(1))
        .until(() -> tasks.find(order.id()).orElseThrow().state() == end);
  }
}
