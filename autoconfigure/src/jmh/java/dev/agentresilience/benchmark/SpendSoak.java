package dev.agentresilience.benchmark;

import dev.agentresilience.Spending;
import dev.agentresilience.fleet.SoakStores;
import dev.agentresilience.fleet.WorkerImage;
import dev.agentresilience.fleet.spend.BillingProvider;
import dev.agentresilience.fleet.spend.SpendStores;
import dev.agentresilience.fleet.spend.Spender;
import java.io.BufferedReader;
import java.io.IOException;
import java.io.PrintStream;
import java.lang.ProcessBuilder.Redirect;
import java.math.BigDecimal;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.List;
import java.util.Random;
import java.util.concurrent.ThreadLocalRandom;
import java.util.concurrent.TimeUnit;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.springframework.util.FileSystemUtils;

/**
 * Four JVMs with 200 callers on each store spend against limits, first undisturbed and then under
 * kills. Arguments: the application's limit, kills, {@linkplain SoakStores stores}.
 */
public final class SpendSoak implements AutoCloseable {

  private static final int AT_WORK = 4;
  private static final int SPARES = 2;
  private static final int KILLED = 128 + 9;
  private static final BigDecimal OF_A_TENANT = new BigDecimal("1.5");
  private static final String MANY_TENANTS =
      IntStream.range(0, Spender.CALLERS)
          .mapToObj(n -> (n % 2 == 0 ? "claude" : "gpt") + n)
          .collect(Collectors.joining(" "));

  private final BigDecimal limit;
  private final int kills;
  private final SoakStores chosen;
  private final SpendStores stores;
  private final BillingProvider provider = new BillingProvider(this::latency);
  private final Path directory = Files.createTempDirectory("spend-soak");
  private final WorkerImage image =
      new WorkerImage(directory, Spender.class, "langchain4j", "jackson-");
  private final List<String> properties;
  private final List<Jvm> atWork = new ArrayList<>();
  private final Deque<Jvm> spares = new ArrayDeque<>();
  private final List<String> breaches = new ArrayList<>();
  private volatile int killed;

  private SpendSoak(BigDecimal limit, int kills, SoakStores chosen) throws IOException {
    this.chosen = chosen;
    stores = new SpendStores(chosen);
    this.limit = limit;
    this.kills = kills;
    properties =
        stores.properties(
            provider,
            "spend.limit=" + limit + "/month",
            "plans.claude.spend=" + OF_A_TENANT + "/month",
            "plans.gpt.spend=" + OF_A_TENANT + "/month",
            "plans.warm.spend=0.1/month",
            "domains.model.timeout.attempt=20s");
  }

  public static void main(String[] args) throws Exception {
    BigDecimal limit = new BigDecimal(args.length > 0 ? args[0] : "50");
    int kills = args.length > 1 ? Integer.parseInt(args[1]) : 20;
    System.setProperty("logging.level.root", "error");
    long began = System.nanoTime();
    List<String> breaches;
    try (SpendSoak soak = new SpendSoak(limit, kills, SoakStores.of(args, 2))) {
      breaches = soak.breaches;
      soak.countRoundTrips();
      soak.spendUndisturbed();
      soak.spendUnderKills();
    }
    System.out.printf(
        "%d s, breaches: %s%n",
        TimeUnit.NANOSECONDS.toSeconds(System.nanoTime() - began), breaches);
    System.exit(breaches.isEmpty() ? 0 : 1);
  }

  /** Slower while the kills lag, so that all of them come before the money is gone. */
  private Duration latency(String store) {
    boolean isAhead = killed < kills && share(provider.bill(store)) > (killed + 3.0) / (kills + 5);
    return Duration.ofMillis(ThreadLocalRandom.current().nextInt(500, 1_500) * (isAhead ? 6L : 1));
  }

  private double share(BigDecimal amount) {
    return amount.doubleValue() / limit.doubleValue();
  }

  private void countRoundTrips() throws IOException {
    try (SpendStores logging = new SpendStores(chosen, "log_statement=all")) {
      for (String store : chosen.types()) {
        List<Integer> counts = logging.roundTripsBeforeARequest(store, 50);
        int most = counts.stream().mapToInt(Integer::intValue).max().orElseThrow();
        System.out.printf("%s: at most %d round trips before each of 50 requests%n", store, most);
        boolean takesATransaction = store.equals("jdbc") && chosen.names().contains("mariadb");
        require(most == 1 || takesATransaction, store + ": round trips " + counts);
      }
    }
  }

  private void spendUndisturbed() throws IOException {
    Jvm archiver = new Jvm(image.archivingCommand());
    archiver.expect("ready");
    archiver.spend("warm");
    archiver.expect("done");
    archiver.input.close();
    archiver.process.onExit().join();
    for (int jvm = 0; jvm < AT_WORK; jvm++) {
      atWork.add(new Jvm(image.command()));
    }
    for (Jvm jvm : atWork) {
      jvm.expect("ready");
    }
    atWork.forEach(jvm -> jvm.spend("claude gpt"));
    for (int spare = 0; spare < SPARES; spare++) {
      spares.add(new Jvm(image.command()));
    }
    for (Jvm jvm : atWork) {
      jvm.expect("done");
    }
    for (String store : chosen.types()) {
      try (Spender reader = new Spender(store, store, properties)) {
        Spending spending = reader.spending();
        for (String tenant : List.of("claude", "gpt")) {
          BigDecimal bill = provider.bill(store + "/" + tenant);
          BigDecimal spent = spending.thisMonth(tenant);
          System.out.printf(
              "%s, no kills, %s: limit %s, bill %s, Spending %s%n",
              store, tenant, OF_A_TENANT, bill, spent);
          require(bill.compareTo(spent) == 0, store + "/" + tenant + ": Spending is not the bill");
          requireWithin(OF_A_TENANT, bill, store + "/" + tenant);
        }
      }
    }
  }

  private void spendUnderKills() throws IOException, InterruptedException {
    Random random = new Random(15);
    atWork.forEach(jvm -> jvm.spend(MANY_TENANTS));
    long giveUpAt = System.nanoTime() + TimeUnit.MINUTES.toNanos(30);
    for (int kill = 1; kill <= kills; kill++) {
      Jvm spare = spares.remove();
      spare.expect("ready");
      while (leastShare() < (kill + 1.0) / (kills + 5) && System.nanoTime() < giveUpAt) {
        Thread.sleep(20);
      }
      Process victim = atWork.remove(random.nextInt(AT_WORK)).process;
      victim.toHandle().destroyForcibly();
      require(victim.onExit().join().exitValue() == KILLED, "a JVM had ended before its kill");
      killed = kill;
      spare.spend(MANY_TENANTS);
      atWork.add(spare);
      if (kill + spares.size() < kills) {
        spares.add(new Jvm(image.command()));
      }
    }
    System.out.printf("%d kills, the last with %.0f%% billed%n", kills, 100 * leastShare());
    for (Jvm jvm : atWork) {
      jvm.expect("done");
    }
    for (String store : chosen.types()) {
      try (Spender reader = new Spender(store, store, properties)) {
        BigDecimal bill = provider.bill(store);
        BigDecimal spent = reader.spending().thisMonth(null);
        System.out.printf(
            "%s, under kills: limit %s, bill %s (%.2f%%), Spending %s%n",
            store, limit, bill, 100 * share(bill), spent);
        require(spent.compareTo(bill) >= 0, store + ": some of the bill was not charged");
        requireWithin(limit, bill, store);
      }
    }
    System.out.printf("%d requests in all%n", provider.provider.requests().size());
  }

  private double leastShare() {
    return chosen.types().stream()
        .mapToDouble(store -> share(provider.bill(store)))
        .min()
        .orElseThrow();
  }

  private void requireWithin(BigDecimal limit, BigDecimal bill, String whose) {
    BigDecimal inFlight = BigDecimal.valueOf((long) AT_WORK * Spender.CALLERS);
    BigDecimal most = limit.add(BillingProvider.MOST_INPUT_ERROR.multiply(inFlight));
    require(bill.compareTo(most) <= 0, whose + ": the bill has passed the limit");
    require(bill.doubleValue() >= 0.95 * limit.doubleValue(), whose + ": under 95% was used");
  }

  private void require(boolean holds, String breach) {
    if (!holds) {
      breaches.add(breach);
    }
  }

  @Override
  public void close() throws IOException {
    spares.addAll(atWork);
    spares.forEach(jvm -> jvm.process.destroyForcibly().onExit().join());
    provider.close();
    stores.close();
    FileSystemUtils.deleteRecursively(directory);
  }

  private final class Jvm {

    final Process process;
    final PrintStream input;
    final BufferedReader output;

    Jvm(List<String> java) throws IOException {
      List<String> command = new ArrayList<>(java);
      command.addAll(1, List.of("-Dlogging.level.root=error", "-Dslf4j.internal.verbosity=ERROR"));
      command.add(String.join(",", chosen.types()));
      command.addAll(properties);
      process = new ProcessBuilder(command).redirectError(Redirect.INHERIT).start();
      input = new PrintStream(process.getOutputStream(), true, StandardCharsets.UTF_8);
      output = process.inputReader(StandardCharsets.UTF_8);
    }

    void spend(String tenants) {
      input.println(tenants);
    }

    void expect(String word) throws IOException {
      for (String line = output.readLine(); !word.equals(line); line = output.readLine()) {
        if (line == null) {
          throw new IllegalStateException("A JVM has ended before it said " + word);
        }
        System.out.println(line);
      }
    }
  }
}
