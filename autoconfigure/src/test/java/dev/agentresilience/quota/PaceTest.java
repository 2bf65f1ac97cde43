package dev.agentresilience.quota;

import static org.assertj.core.api.Assertions.assertThat;

import dev.agentresilience.quota.ServerLimit.Kind;
import dev.agentresilience.quota.Simulation.Advice;
import dev.agentresilience.quota.Simulation.Result;
import java.util.Random;
import java.util.stream.Stream;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.MethodSource;

/** A minute of saturated workers against each kind of server, in simulated time. */
class PaceTest extends QuotaFixture {

  static Stream<Arguments> servers() {
    return Stream.of(Kind.values())
        .flatMap(kind -> Stream.of(Advice.values()).map(advice -> Arguments.of(kind, advice)));
  }

  private Simulation workers(Settings settings, Advice advice) {
    Quota quota =
        new Quotas(time, new Random(1)::nextDouble, meters, null).create("api", settings.build());
    return new Simulation(time, quota, advice);
  }

  private static void assertMeets(Result result, double mostThrottled, double leastUsed) {
    assertThat(result.throttledPercent()).isLessThanOrEqualTo(mostThrottled);
    assertThat(result.usedPercent()).isGreaterThanOrEqualTo(leastUsed);
  }

  @ParameterizedTest
  @MethodSource("servers")
  void theConfiguredQuotaIsUsedUp(Kind kind, Advice advice) {
    assertMeets(workers(Settings.requests("100/s"), advice).run(kind, 100, 60), 0.5, 98);
  }

  @ParameterizedTest
  @MethodSource("servers")
  void aLowerRealQuotaIsFoundAndLeftBehindWhenItRises(Kind kind, Advice advice) {
    Simulation workers = workers(Settings.requests("100/s"), advice);
    assertMeets(workers.run(kind, 70, 60), 2, 90);
    workers.run(kind, 100, 40);
    assertMeets(workers.run(kind, 100, 20), 0.5, 97);
  }

  @ParameterizedTest
  @MethodSource("servers")
  void aQuotaThatNobodyConfiguredIsFound(Kind kind, Advice advice) {
    assertMeets(workers(Settings.none(), advice).run(kind, 70, 60), 3, 90);
  }

  @ParameterizedTest
  @EnumSource(names = {"TOKEN_BUCKET", "FIXED_WINDOW"})
  void headersLeaveAlmostNothingUnused(Kind kind) {
    Simulation workers = workers(Settings.none(), Advice.WHOLE_SECONDS);
    workers.sendsHeaders = true;
    assertMeets(workers.run(kind, 70, 60), 0.6, 97);
  }

  @ParameterizedTest
  @MethodSource("servers")
  void estimatesThatAreAlwaysTooLowAreMadeUpFor(Kind kind, Advice advice) {
    Simulation workers = workers(Settings.tokens("100000/s"), advice);
    workers.leastUsage = 1;
    workers.mostUsage = 1.5;
    assertMeets(workers.run(kind, 100_000, 60), 1, 90);
  }
}
