package dev.agentresilience.released;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.catchThrowableOfType;
import static org.awaitility.Awaitility.await;

import dev.agentresilience.AgentTask;
import dev.agentresilience.AgentTasks;
import dev.agentresilience.AgentTool;
import dev.agentresilience.ApprovalRequiredException;
import dev.agentresilience.Approvals;
import dev.agentresilience.Effect;
import dev.agentresilience.IdempotencyConflictException;
import dev.agentresilience.TaskRun;
import dev.agentresilience.TaskState;
import dev.agentresilience.released.Shop.Edition;
import dev.agentresilience.released.Shop.World;
import dev.agentresilience.testing.App;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.function.Consumer;
import org.junit.jupiter.api.Test;
import org.springframework.beans.factory.annotation.Autowired;
import org.springframework.core.io.ClassPathResource;
import org.springframework.http.MediaType;

/** Opens saved stores with an application whose arguments have other caches and other fields. */
class StoredArgumentsTest {
  record Note(String to, int copies) {}

  record WithFlag(String to, int copies, boolean urgent) {}

  record WithoutCopies(String to) {}

  abstract static class Office<N> {
    @Autowired private World world;

    @AgentTool(effect = Effect.ONCE)
    public void print(MediaType type) throws Exception {
      world.receive("print");
    }

    @AgentTool(effect = Effect.ONCE, key = "#id", approveWhen = "#id == 'approved'")
    public void upload(String id, MediaType type) throws Exception {
      world.receive("upload " + id);
    }

    @AgentTool(effect = Effect.ONCE)
    public void post(N note) throws Exception {
      world.receive("post");
    }

    @AgentTool(effect = Effect.ONCE, key = "#id")
    public void file(String id, N note) throws Exception {
      world.receive("file " + id);
    }
  }

  static class First extends Office<Note> {}

  static class AddsAField extends Office<WithFlag> {}

  static class RemovesAField extends Office<WithoutCopies> {}

  interface Calls {
    void make() throws Exception;
  }

  static class Job {
    private volatile Calls calls;

    void use(Calls next) {
      calls = next;
    }

    @AgentTask
    public void send() throws Exception {
      calls.make();
    }
  }

  private final World world = new World();

  /** Saves a dead letter and an approval. The argument names the folder of the format. */
  public static void main(String[] args) throws Exception {
    try (StoreImage store = StoreImage.Kind.H2.start();
        App app = start(store, First.class, new World())) {
      First office = app.get(First.class);
      MediaType used = pdf();
      assertThat(used).hasToString("application/pdf");
      app.get(Job.class)
          .use(
              () -> {
                call(office, used, new Note("ada", 1));
                throw new IllegalArgumentException("a mistake");
              });
      app.get(AgentTasks.class).submit("send", "s-1", null);
      assertThat(end(app).state()).isEqualTo(TaskState.DEAD);
      String request =
          catchThrowableOfType(
                  ApprovalRequiredException.class, () -> office.upload("approved", used))
              .approvalId();
      app.get(Approvals.class).approve(request, "operator");
      Path folder = Files.createDirectories(WriteFixtures.RELEASED.resolve(args[0]));
      Files.writeString(folder.resolve("arguments-h2.sql"), store.save());
    }
  }

  @Test
  void hashesOfVersion1AreKnownDespiteCachesAndANewField() throws Exception {
    open(
        "v1",
        AddsAField.class,
        new WithFlag("ada", 1, true),
        run -> assertThat(run.state()).as(run.lastError()).isEqualTo(TaskState.DONE));
  }

  @Test
  void aHashOfVersion1ThatCoversARemovedFieldStopsTheRun() throws Exception {
    open(
        "v1",
        RemovesAField.class,
        new WithoutCopies("ada"),
        run -> assertThat(run.lastError()).contains("cannot be told from"));
  }

  @Test
  void storedFingerprintsAreKnownDespiteCachesAndARemovedField() throws Exception {
    open(
        "fingerprints",
        RemovesAField.class,
        new WithoutCopies("ada"),
        run -> assertThat(run.state()).as(run.lastError()).isEqualTo(TaskState.DONE));
  }

  private <N> void open(
      String format, Class<? extends Office<N>> version, N note, Consumer<TaskRun> check)
      throws Exception {
    try (StoreImage store = StoreImage.Kind.H2.start()) {
      store.restore(
          new ClassPathResource("released/" + format + "/arguments-h2.sql")
              .getContentAsString(StandardCharsets.UTF_8),
          Duration.ofMinutes(20));
      try (App app = start(store, version, world)) {
        Office<N> office = app.get(version);
        app.get(Job.class).use(() -> call(office, pdf(), note));
        app.get(AgentTasks.class).replay("s-1");
        check.accept(end(app));
        assertThat(world.arrived).isEmpty();

        assertThatThrownBy(() -> office.upload("u-1", MediaType.TEXT_PLAIN))
            .isInstanceOf(IdempotencyConflictException.class);
        office.upload("approved", pdf());
        assertThat(world.arrived).containsExactly("upload approved");
      }
    }
  }

  private static <N> void call(Office<N> office, MediaType type, N note) throws Exception {
    office.print(type);
    office.upload("u-1", type);
    office.post(note);
    office.file("f-1", note);
  }

  private static MediaType pdf() {
    return new MediaType("application", "pdf");
  }

  private static App start(StoreImage store, Class<?> version, World world) {
    return Shop.in(store.connect(App.of(version, Job.class)), Edition.SINGLE, world)
        .settings("store.jdbc.initialize-schema=always", "tasks.send.retry.max-attempts=1")
        .startConnected();
  }

  private static TaskRun end(App app) {
    return await()
        .until(
            () -> app.get(AgentTasks.class).find("s-1").orElseThrow(),
            run -> run.state() == TaskState.DONE || run.state() == TaskState.DEAD);
  }
}
