package dev.agentresilience.benchmark;

import dev.agentresilience.failure.FailureRules;
import dev.agentresilience.failure.Verdict;
import dev.agentresilience.http.ResponseEntityReader;
import dev.agentresilience.testing.ManualTime;
import java.util.List;
import java.util.Map;
import java.util.concurrent.TimeUnit;
import org.openjdk.jmh.annotations.Benchmark;
import org.openjdk.jmh.annotations.BenchmarkMode;
import org.openjdk.jmh.annotations.Fork;
import org.openjdk.jmh.annotations.Measurement;
import org.openjdk.jmh.annotations.Mode;
import org.openjdk.jmh.annotations.OutputTimeUnit;
import org.openjdk.jmh.annotations.Scope;
import org.openjdk.jmh.annotations.State;
import org.openjdk.jmh.annotations.Warmup;
import org.openjdk.jmh.runner.Runner;
import org.openjdk.jmh.runner.RunnerException;
import org.openjdk.jmh.runner.options.OptionsBuilder;

/** What it costs every successful call to find that its result is no error response. */
@State(Scope.Thread)
@BenchmarkMode(Mode.AverageTime)
@OutputTimeUnit(TimeUnit.NANOSECONDS)
@Warmup(iterations = 3, time = 1)
@Measurement(iterations = 4, time = 1)
@Fork(1)
public class ReturnedValueBenchmark {

  private final FailureRules rules =
      new FailureRules(List.of(), List.of(), List.of(new ResponseEntityReader()), new ManualTime());

  // Several classes, so that the compiler cannot specialise the check for one.
  private final Object[] results = {"text", 5L, List.of(1), Map.of()};
  private int next;

  public static void main(String[] args) throws RunnerException {
    new Runner(
            new OptionsBuilder()
                .include(ReturnedValueBenchmark.class.getName())
                .addProfiler("gc")
                .build())
        .run();
  }

  @Benchmark
  public Verdict ordinaryValue() {
    return rules.ofReturned(results[next++ & 3], false);
  }
}
