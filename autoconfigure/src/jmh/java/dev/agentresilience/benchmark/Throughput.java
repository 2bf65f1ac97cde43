package dev.agentresilience.benchmark;

import java.time.Duration;
import java.util.Arrays;
import java.util.List;
import java.util.Locale;
import java.util.concurrent.Callable;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.function.IntPredicate;
import java.util.stream.IntStream;

/** Operations a second from threads that each start the next when the last has ended. */
final class Throughput {
  private static final int ROUNDS = 7;
  private static final Duration ROUND = Duration.ofSeconds(2);

  /** On two busy cores the JIT compiler is still at work after 10 seconds. */
  private static final Duration WARM_UP = Duration.ofSeconds(20);

  /** Does one operation on the thread of this number, and says whether it was the intended one. */
  record Contender(String name, int threads, IntPredicate operation) {}

  private Throughput() {}

  /** Contenders take turns, so that a slow spell of the machine hits them alike. */
  static void compare(String title, List<Contender> contenders) throws Exception {
    compare(title, contenders, WARM_UP, ROUNDS, 1);
  }

  /** Each operation counts as so many units. */
  static void compare(
      String title, List<Contender> contenders, Duration warmUp, int rounds, int units)
      throws Exception {
    for (Contender contender : contenders) {
      measure(contender, warmUp);
    }
    double[][] rates = new double[contenders.size()][rounds];
    for (int round = 0; round < rounds; round++) {
      for (int index = 0; index < rates.length; index++) {
        rates[index][round] = units * measure(contenders.get(index), ROUND);
      }
    }
    System.out.printf("%n%s, median of %d rounds%n", title, rounds);
    for (int index = 0; index < rates.length; index++) {
      Arrays.sort(rates[index]);
      System.out.printf(
          Locale.ROOT,
          "  %-20s %,10.0f  (%,.0f to %,.0f)%n",
          contenders.get(index).name(),
          rates[index][rounds / 2],
          rates[index][0],
          rates[index][rounds - 1]);
    }
  }

  private static double measure(Contender contender, Duration length) throws Exception {
    ExecutorService pool = Executors.newFixedThreadPool(contender.threads());
    try {
      long start = System.nanoTime();
      List<Callable<Long>> loops =
          IntStream.range(0, contender.threads())
              .<Callable<Long>>mapToObj(
                  thread -> () -> repeat(contender, thread, start + length.toNanos()))
              .toList();
      long total = 0;
      for (Future<Long> thread : pool.invokeAll(loops)) {
        total += thread.get();
      }
      return total * 1e9 / (System.nanoTime() - start);
    } finally {
      pool.shutdown();
    }
  }

  private static long repeat(Contender contender, int thread, long until) {
    long operations = 0;
    for (; System.nanoTime() - until < 0; operations++) {
      if (!contender.operation().test(thread)) {
        throw new IllegalStateException("An operation of " + contender.name() + " failed");
      }
    }
    return operations;
  }
}
