package dev.agentresilience.fleet;

import dev.agentresilience.testing.DatabaseServer;
import dev.agentresilience.testing.RedisServer;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import org.springframework.util.FileSystemUtils;

/** A Redis, a database, a ledger, and the workers that share them. */
public final class Fleet implements AutoCloseable {
  private final RedisServer redis = RedisServer.start();
  private final DatabaseServer database;
  private final List<Variant> variants;
  private final Ledger ledger = new Ledger();
  private final Path directory = Files.createTempDirectory("fleet");
  private final WorkerImage image = new WorkerImage(directory, WorkerApplication.class);
  private final List<Worker> workers = new CopyOnWriteArrayList<>();
  private final ExecutorService starters = Executors.newCachedThreadPool();

  public Fleet(SoakStores stores) throws IOException {
    database = stores.startDatabase();
    variants = Variant.on(stores);
    int exit = launch(image.archivingCommand(), "defaults.timeout.attempt=30s").dismiss();
    if (exit != 0) {
      throw new IllegalStateException("A worker whose input closed ended with " + exit);
    }
  }

  List<Variant> variants() {
    return variants;
  }

  /** The styles take turns, and the recipe goes with each. */
  List<Variant> variantsFor(int operation) {
    List<Variant.Style> styles = List.of(Variant.Style.values());
    Variant.Style style = styles.get(operation % styles.size());
    return variants.stream()
        .filter(one -> one.style() == style || one.equals(Variant.RECIPE))
        .toList();
  }

  Ledger ledger() {
    return ledger;
  }

  /** Starts a worker with these keys under {@code agent.resilience}, and has it warm up. */
  CompletableFuture<Worker> start(String... settings) {
    return CompletableFuture.supplyAsync(() -> launch(image.command(), settings), starters);
  }

  private Worker launch(List<String> java, String... settings) {
    String name = "worker-" + UUID.randomUUID();
    Path log = directory.resolve(name + ".log");
    List<String> command = new ArrayList<>(java);
    command.addAll(List.of(redis.properties()));
    command.add("spring.application.name=fleet");
    command.add("database.url=" + database.url());
    command.add("ledger.port=" + ledger.port());
    Arrays.stream(settings).forEach(setting -> command.add("agent.resilience." + setting));
    try {
      Worker worker = new Worker(new ProcessBuilder(command).redirectError(log.toFile()).start());
      workers.add(worker);
      for (Variant variant : variants) {
        if (worker.charge(variant, name).join().equals(Answer.SILENCE)) {
          throw new IllegalStateException("A worker did not start: " + Files.readString(log));
        }
      }
      return worker;
    } catch (IOException failure) {
      throw new UncheckedIOException(failure);
    }
  }

  void freezeStores() {
    redis.freeze();
    database.freeze();
  }

  void thawStores() {
    redis.thaw();
    database.thaw();
  }

  @Override
  public void close() throws IOException {
    starters.shutdown();
    workers.forEach(Worker::destroy);
    ledger.close();
    database.close();
    redis.close();
    FileSystemUtils.deleteRecursively(directory);
  }
}
