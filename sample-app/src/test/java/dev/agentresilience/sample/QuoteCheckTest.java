package dev.agentresilience.sample;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.agentresilience.sample.Sample.Answer;
import dev.agentresilience.sample.agent.Order;
import dev.agentresilience.sample.world.Fault;
import dev.agentresilience.sample.world.Service;
import dev.agentresilience.sample.world.World;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.MethodSource;
import org.junit.jupiter.params.provider.ValueSource;

class QuoteCheckTest {
  @TempDir static Path directory;
  private static Sample sample;
  private static World world;

  @BeforeAll
  static void start() {
    // The tests share the application, so one's outage must not open a breaker for the next.
    sample =
        new Sample(
            Sample.storeIn(directory),
            "--management.endpoint.agentresilience.access=unrestricted",
            "--agent.resilience.tasks.report.cron=-",
            "--agent.resilience.tasks.large-order.retry.initial-delay=2s",
            "--agent.resilience.defaults.breaker.enabled=false",
            "--agent.resilience.defaults.retry.initial-delay=1ms",
            "--agent.resilience.domains.claude.retry.initial-delay=1ms",
            "--agent.resilience.domains.gpt.retry.initial-delay=1ms",
            "--agent.resilience.domains.orders.idempotency.settle=50ms");
    world = sample.world();
  }

  @AfterAll
  static void stop() {
    sample.close();
  }

  @AfterEach
  void heal() {
    Stream.of(world.catalog(), world.stock(), world.orders(), world.anthropic(), world.openAi())
        .forEach(Service::heal);
  }

  static String quote(String id, String sku, int quantity, long cents) {
    return "{\"id\":\"%s\",\"lines\":[{\"sku\":\"%s\",\"quantity\":%d,\"cents\":%d}]}"
        .formatted(id, sku, quantity, cents);
  }

  @Test
  void racingCopiesOfAQuoteAreOneOrder() {
    ExecutorService callers = Executors.newFixedThreadPool(4);
    List<CompletableFuture<Answer>> answers =
        IntStream.range(0, 4)
            .mapToObj(
                i ->
                    CompletableFuture.supplyAsync(
                        () -> sample.check(quote("race", "NUT-M8", 1, 12)), callers))
            .toList();
    List<String> numbers =
        answers.stream().map(answer -> answer.join().at("/order/number")).toList();
    callers.shutdown();

    assertThat(world.ordersFor("race")).hasSize(1);
    assertThat(numbers).containsOnly(world.ordersFor("race").get(0).number());
  }

  private static String boltsAndWashers(String id, int washers) {
    return quote(id, "BOLT-M8", 5_000, 40)
        .replace("]", ",{\"sku\":\"WASHER-M8\",\"quantity\":%d,\"cents\":5}]".formatted(washers));
  }

  @Test
  void aLargeOrderIsPlacedOnceApprovedAndOnlyAsItWasShown() {
    assertThat(sample.check(boltsAndWashers("at-the-limit", 10_000)).status()).isEqualTo(200);
    String quote = boltsAndWashers("large", 10_001);
    Answer waiting = sample.check(quote);
    assertThat(waiting.status()).isEqualTo(202);
    assertThat(sample.check(boltsAndWashers("large", 20_000)).status()).isEqualTo(409);
    assertThat(sample.check(quote).at("/approvalId")).isEqualTo(waiting.at("/approvalId"));
    assertThat(world.ordersFor("large")).isEmpty();

    assertThat(sample.decide(waiting.at("/approvalId"), "approve").status()).isEqualTo(204);

    await()
        .atMost(Duration.ofSeconds(60))
        .until(() -> sample.stateOf("order-large").equals("DONE"));
    String number = sample.check(quote).at("/order/number");
    assertThat(world.ordersFor("large")).containsExactly(new Order(number, "large"));
  }

  @Test
  void theSecondModelGoesOnWithAConversationThatTheFirstBegan() {
    String approval = sample.check(boltsAndWashers("handed-over", 10_001)).at("/approvalId");
    long before = count(world.openAi(), "POST 200");
    world.anthropic().fail(Fault.NO_CREDIT, 100);

    sample.decide(approval, "approve");

    await()
        .atMost(Duration.ofSeconds(60))
        .until(() -> sample.stateOf("order-handed-over").equals("DONE"));
    assertThat(count(world.openAi(), "POST 200") - before).isEqualTo(1);
    assertThat(world.ordersFor("handed-over")).hasSize(1);
  }

  @Test
  void aLargeOrderOfUnknownOutcomeIsLookedUpByItsTask() {
    String quote = boltsAndWashers("large-dark", 10_001);
    String approval = sample.check(quote).at("/approvalId");
    world.orders().fail(Fault.LOSE_REPLY, 1_000);
    sample.decide(approval, "approve");
    await()
        .atMost(Duration.ofSeconds(60))
        .until(
            () ->
                !world.ordersFor("large-dark").isEmpty()
                    && sample.stateOf("order-large-dark").equals("WAITING"));

    world.orders().heal();

    await()
        .atMost(Duration.ofSeconds(60))
        .until(() -> sample.stateOf("order-large-dark").equals("DONE"));
    String number = sample.check(quote).at("/order/number");

    assertThat(world.ordersFor("large-dark")).containsExactly(new Order(number, "large-dark"));
  }

  @Test
  void aDeniedOrderIsRefusedAndIsADeadLetter() {
    String quote = boltsAndWashers("denied", 10_001);

    sample.decide(sample.check(quote).at("/approvalId"), "deny");

    await()
        .atMost(Duration.ofSeconds(60))
        .until(() -> sample.stateOf("order-denied").equals("DEAD"));
    assertThat(sample.check(quote).status()).isEqualTo(403);
    assertThat(world.ordersFor("denied")).isEmpty();
  }

  @Test
  void anOrderedIdWithOtherLinesIsAConflict() {
    assertThat(sample.check(quote("Q-1001", "NUT-M8", 1, 12)).status()).isEqualTo(409);
    assertThat(sample.check(boltsAndWashers("Q-1001", 10_001)).status()).isEqualTo(409);
    assertThat(world.ordersFor("Q-1001")).hasSize(1);
  }

  @ParameterizedTest
  @CsvSource({
    "NUT-M8, 1, 13, above its list price",
    "NUT-M8, 8001, 12, short in stock",
    "GEAR-1, 1, 1, not a known article"
  })
  void aPoorQuoteIsDeclined(String sku, int quantity, long cents, String objection) {
    assertThat(sample.check(quote("poor", sku, quantity, cents)).at("/objections/0"))
        .contains(objection);
    assertThat(world.ordersFor("poor")).isEmpty();
  }

  @Test
  void anOutageWithNoCachedPriceIsUnavailableAfterThreeRequests() {
    long before = world.catalog().counts().get("GET 503");
    assertThat(sample.send("PUT", "/world/catalog?fault=DOWN&requests=100", "").status())
        .isEqualTo(200);

    assertThat(sample.check(quote("uncached", "HINGE-80", 1, 350)).status()).isEqualTo(503);

    assertThat(sample.get("/world").json().at("/catalog/GET 503").asLong()).isEqualTo(before + 3);
    assertThat(world.ordersFor("uncached")).isEmpty();
  }

  @Test
  void aQuoteThatIsSentAgainAfterAnOutageIsCheckedAgain() {
    String quote = quote("resent", "NUT-M8", 1, 12);
    world.stock().fail(Fault.DOWN, 100);
    assertThat(sample.check(quote).status()).isEqualTo(503);

    world.stock().heal();

    assertThat(sample.check(quote).status()).isEqualTo(200);
    assertThat(world.ordersFor("resent")).hasSize(1);
  }

  @Test
  void anOrderThatProvesNotPlacedIsSentAgain() {
    world.orders().fail(Fault.DOWN, 1);

    assertThat(sample.check(quote("again", "NUT-M8", 1, 12)).status()).isEqualTo(200);
    assertThat(world.ordersFor("again")).hasSize(1);
  }

  @Test
  void anOrderThatCannotBeLookedUpStaysUnknownUntilItCan() {
    String quote = quote("dark", "NUT-M8", 1, 12);
    world.orders().fail(Fault.LOSE_REPLY, 1_000);
    assertThat(sample.check(quote).status()).isEqualTo(502);
    assertThat(sample.get("/actuator/agentresilience").at("/unknownOutcomes/0/key"))
        .isEqualTo("dark");

    world.orders().heal();
    String number = sample.check(quote).at("/order/number");

    assertThat(world.ordersFor("dark")).containsExactly(new Order(number, "dark"));
  }

  @ParameterizedTest
  @CsvSource({
    "NO_CREDIT, 100, POST 400, 3, 3",
    "DOWN, 100, POST 503, 9, 3",
    "LOSE_REPLY, 2, POST reply lost, 2, 0",
    "BAD_ANSWER, 3, POST 200, 4, 0"
  })
  void aQuoteIsOrderedOnceWhateverTheFirstModelDoes(
      Fault fault, int requests, String answer, long answers, long toTheSecond) {
    String id = fault.name().replace('_', '-');
    long first = count(world.anthropic(), answer);
    long second = count(world.openAi(), "POST 200");
    long prices = count(world.catalog(), "GET 200");
    world.anthropic().fail(fault, requests);

    assertThat(sample.check(quote(id, "NUT-M8", 1, 12)).status()).isEqualTo(200);

    assertThat(count(world.anthropic(), answer) - first).isEqualTo(answers);
    assertThat(count(world.openAi(), "POST 200") - second).isEqualTo(toTheSecond);
    assertThat(count(world.catalog(), "GET 200") - prices).isEqualTo(1);
    assertThat(world.ordersFor(id)).hasSize(1);
  }

  private static long count(Service service, String answer) {
    return service.counts().getOrDefault(answer, 0L);
  }

  @ParameterizedTest
  @ValueSource(strings = {"/quotes/check", "/quotes/explain"})
  void withNoModelLeftItIsUnavailableAndOrdersNothing(String path) {
    world.anthropic().fail(Fault.NO_CREDIT, 100);
    world.openAi().fail(Fault.NO_CREDIT, 100);

    assertThat(sample.send("POST", path, quote("broke", "NUT-M8", 1, 12)).status()).isEqualTo(503);
    assertThat(world.ordersFor("broke")).isEmpty();
  }

  @ParameterizedTest
  @ValueSource(ints = {0, 100})
  void eitherProviderStreamsAnExplanation(int requestsWithNoCredit) {
    long before = count(world.openAi(), "POST 200");
    world.anthropic().fail(Fault.NO_CREDIT, requestsWithNoCredit);

    assertThat(sample.send("POST", "/quotes/explain", quote("words", "NUT-M8", 1, 13)).text())
        .isEqualTo("NUT-M8 is above its list price of 12 cents.");
    assertThat(count(world.openAi(), "POST 200") - before)
        .isEqualTo(Math.min(3, requestsWithNoCredit));
  }

  static Stream<String> badQuotes() {
    String line = "{\"sku\":\"NUT-M8\",\"quantity\":1,\"cents\":1}";
    String many =
        IntStream.range(0, 21)
            .mapToObj(i -> line.replace("M8", "M" + i))
            .collect(Collectors.joining(","));
    String good = quote("bad", "NUT-M8", 7, 12);
    return Stream.of(
        "",
        "null",
        "{",
        "[]",
        "{}",
        "{\"id\":\"bad\"}",
        "{\"id\":\"bad\",\"lines\":[]}",
        "{\"id\":\"bad\",\"lines\":[null]}",
        "{\"id\":\"bad\",\"lines\":[{\"sku\":\"NUT-M8\"}]}",
        "{\"lines\":[" + line + "]}",
        "{\"id\":\"bad\",\"lines\":[" + line + "," + line + "]}",
        "{\"id\":\"bad\",\"lines\":[" + many + "]}",
        quote(" ", "NUT-M8", 1, 1),
        quote("x".repeat(41), "NUT-M8", 1, 1),
        quote("bad", "../orders", 1, 1),
        quote("bad", "NUT-M8", 0, 1),
        quote("bad", "NUT-M8", 1, -1),
        good.replace("7", "7.5"),
        good.replace("7", "99999999999"),
        good.replace("[", "[" + " ".repeat(100_000)));
  }

  @ParameterizedTest(name = "{index}")
  @MethodSource("badQuotes")
  void aBadQuoteIsRefusedBeforeAnyServiceIsAsked(String body) {
    String before = sample.get("/world").text();

    Answer answer = sample.check(body);

    assertThat(answer.status()).isEqualTo(400);
    assertThat(answer.at("/detail"))
        .isNotBlank()
        .doesNotContain("Exception", "dev.agentresilience");
    assertThat(sample.get("/world").text()).isEqualTo(before);
  }

  @Test
  void aRefusalNamesTheField() {
    assertThat(sample.check(quote("bad", "NUT-M8", 0, 1)).at("/detail"))
        .isEqualTo("The quantity must be above 0");
  }

  @ParameterizedTest
  @CsvSource({
    "bank?fault=DOWN&requests=1, 404",
    "stock?fault=NO_CREDIT&requests=1, 400",
    "stock?fault=FIRE&requests=1, 400",
    "stock?fault=DOWN&requests=-1, 400"
  })
  void aBadFaultIsRefused(String path, int status) {
    assertThat(sample.send("PUT", "/world/" + path, "").status()).isEqualTo(status);
  }
}
