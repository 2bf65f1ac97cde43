package dev.agentresilience.http.tracking;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.catchThrowable;
import static org.junit.jupiter.params.provider.EnumSource.Mode.EXCLUDE;

import dev.agentresilience.AgentScope;
import dev.agentresilience.AgentToolException;
import dev.agentresilience.CallRejectedException;
import dev.agentresilience.OutcomeUnknownException;
import dev.agentresilience.ToolCall;
import dev.agentresilience.ToolTimeoutException;
import dev.agentresilience.autoconfigure.AgentResilienceHttpAutoConfiguration;
import dev.agentresilience.testing.App;
import dev.agentresilience.testing.Apps;
import dev.agentresilience.testing.ManualTime;
import io.micrometer.core.instrument.Counter;
import io.micrometer.core.instrument.MeterRegistry;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.net.SocketTimeoutException;
import java.time.Duration;
import java.util.List;
import java.util.UUID;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Future;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.Function;
import java.util.function.Supplier;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.apache.hc.client5.http.impl.DefaultHttpRequestRetryStrategy;
import org.apache.hc.client5.http.impl.classic.HttpClients;
import org.apache.hc.core5.util.TimeValue;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.NullSource;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.boot.autoconfigure.AutoConfigurations;
import org.springframework.boot.http.client.ClientHttpRequestFactoryBuilder;
import org.springframework.boot.test.context.FilteredClassLoader;
import org.springframework.boot.test.context.runner.ApplicationContextRunner;
import org.springframework.boot.test.system.CapturedOutput;
import org.springframework.boot.test.system.OutputCaptureExtension;
import org.springframework.core.io.InputStreamResource;
import org.springframework.http.HttpMethod;
import org.springframework.http.client.HttpComponentsClientHttpRequestFactory;
import org.springframework.http.client.reactive.HttpComponentsClientHttpConnector;
import org.springframework.web.client.HttpClientErrorException;
import org.springframework.web.client.RestClient;
import org.springframework.web.reactive.function.client.WebClient;
import reactor.core.publisher.Mono;

@ExtendWith(OutputCaptureExtension.class)
@Timeout(value = 60, threadMode = Timeout.ThreadMode.SEPARATE_THREAD)
class RequestTrackingTest {
  private static final String KEY = "Idempotency-Key";

  @RegisterExtension final Apps apps = new Apps();
  private CountingServer server;
  private App app;
  private HttpTools tools;
  private Client.Sender http;

  @BeforeEach
  void serve() throws IOException {
    server = new CountingServer();
  }

  @AfterEach
  void stop() throws IOException {
    server.close();
  }

  private App prepare(String... keys) {
    app =
        apps.of(HttpTools.class, HttpTools.Clients.class)
            .domain(
                "service",
                "retry.max-attempts=1",
                "retry.initial-delay=1ms",
                "breaker.enabled=false")
            .domain("service", keys);
    return app;
  }

  private void start(Client client, App prepared) {
    tools = prepared.properties(client.property).start().get(HttpTools.class);
    http = client.in(app);
  }

  private void start(Client client, String... keys) {
    start(client, prepare(keys));
  }

  private long counted(String name) {
    return (long)
        app
            .get(MeterRegistry.class)
            .find("agent.wire." + name)
            .tag("domain", "service")
            .tagKeys("tool")
            .counters()
            .stream()
            .mapToDouble(Counter::count)
            .sum();
  }

  private Throwable failureOfOnce(Callable<String> body) {
    return catchThrowable(() -> tools.once(UUID.randomUUID().toString(), body));
  }

  private void assertUnknown(String what, Callable<String> body) {
    assertThat(failureOfOnce(body)).as(what).isInstanceOf(OutcomeUnknownException.class);
  }

  private void assertNotApplied(String what, Callable<String> body) {
    assertThat(failureOfOnce(body)).as(what).isNotNull().isNotInstanceOf(AgentToolException.class);
  }

  private static void whateverComes(Runnable request) {
    Throwable unused = catchThrowable(request::run);
  }

  private String afterwards(Runnable first, Supplier<String> second) {
    first.run();
    return second.get();
  }

  @ParameterizedTest
  @EnumSource
  void eachAttemptSendsOneRequestAndItIsCounted(Client client, CapturedOutput output) {
    start(client, "retry.max-attempts=2", "retry.budget.enabled=false");
    List<Callable<String>> bodies =
        List.of(
            () -> http.get(server.url("/503")),
            () -> http.post(server.url("/503")),
            () -> http.post(server.url("/drop")),
            () -> http.send(HttpMethod.POST, server.url("/drop"), null),
            () -> http.get(server.url("/429")));
    for (Callable<String> body : bodies) {
      int before = server.arrivals.size();
      assertThat(catchThrowable(() -> tools.read(body))).isNotNull();
      assertThat(server.arrivals).hasSize(before + 2);
    }
    assertThat(catchThrowable(() -> tools.read(() -> http.post(server.refusingUrl())))).isNotNull();
    assertThat(counted("requests")).isEqualTo(10);
    assertThat(output).doesNotContain("multiplies");
  }

  /** The manual states these. */
  @ParameterizedTest
  @CsvSource({
    "JDK,2",
    "APACHE,1",
    "JETTY,1",
    "REACTOR,1",
    "SIMPLE,2",
    "WEB_REACTOR,1",
    "WEB_APACHE,1",
    "WEB_JDK,2",
    "WEB_JETTY,1"
  })
  void onlyTheJdkResendsAGetWhoseConnectionDrops(Client client, int requests) {
    start(client);
    assertThat(catchThrowable(() -> tools.read(() -> http.get(server.url("/drop"))))).isNotNull();
    assertThat(server.arrivals).hasSize(requests);
  }

  @ParameterizedTest
  @EnumSource
  void aRefusalIsBelievedUnlessAWriteCameBeforeIt(Client client) {
    start(client);
    for (String body : new String[] {"order", null}) {
      assertNotApplied("refused", () -> http.send(HttpMethod.POST, server.url("/400"), body));
      assertNotApplied(
          "never connected", () -> http.send(HttpMethod.POST, server.refusingUrl(), body));
    }
    assertNotApplied(
        "after a read",
        () -> afterwards(() -> http.get(server.url("/200")), () -> http.post(server.url("/400"))));
    for (String status : List.of("/200", "/408", "/409", "/500", "/drop")) {
      assertUnknown(
          status,
          () ->
              afterwards(
                  () -> whateverComes(() -> http.post(server.url(status))),
                  () -> http.get(server.url("/404"))));
    }
    assertUnknown(
        "follow-up",
        () ->
            afterwards(() -> http.post(server.url("/200")), () -> http.get(server.refusingUrl())));
    assertUnknown(
        "nested",
        () -> {
          tools.read(() -> http.post(server.url("/200")));
          return http.get(server.url("/404"));
        });
  }

  @ParameterizedTest
  @EnumSource(mode = EXCLUDE, names = "SIMPLE")
  void aRefusalAfterARedirectProvesNothing(Client client) {
    start(client);
    for (String body : new String[] {"order", null}) {
      assertUnknown("404 " + body, () -> http.send(HttpMethod.POST, server.url("/then404"), body));
      assertUnknown(
          "refused " + body, () -> http.send(HttpMethod.POST, server.url("/thenRefused"), body));
    }
    assertThat(server.arrivals).hasSize(6);
    assertThat(counted("requests")).isEqualTo(6);
  }

  @ParameterizedTest
  @EnumSource
  void aServerThatNeverAnswersDoesNotOutlastTheAttempt(Client client) {
    start(client, "timeout.attempt=300ms");
    assertThatThrownBy(() -> tools.read(() -> http.post(server.url("/hang"))))
        .isInstanceOf(ToolTimeoutException.class);
    assertThatThrownBy(() -> tools.read(() -> http.get(server.url("/half"))))
        .isInstanceOf(ToolTimeoutException.class);
  }

  @ParameterizedTest
  @EnumSource(names = {"APACHE", "SIMPLE"})
  void aShorterTimeoutOfTheApplicationStands(Client client) {
    start(
        client, prepare("timeout.attempt=2m").properties("spring.http.clients.read-timeout=100ms"));
    assertThatThrownBy(() -> tools.read(() -> http.get(server.url("/hang"))))
        .hasRootCauseInstanceOf(SocketTimeoutException.class);
  }

  @ParameterizedTest
  @EnumSource(names = {"APACHE", "WEB_REACTOR"})
  void nothingLeavesAfterTheTimeout(Client client) {
    ManualTime time = new ManualTime();
    start(client, prepare().time(time));
    assertThatThrownBy(
            () ->
                tools.read(
                    () -> {
                      time.advance(Duration.ofSeconds(31));
                      Thread.interrupted();
                      return http.post(server.url("/200"));
                    }))
        .isInstanceOf(ToolTimeoutException.class)
        .hasStackTraceContaining("was not sent");
    assertThat(server.arrivals).isEmpty();
  }

  @ParameterizedTest
  @EnumSource(names = {"JDK", "APACHE"})
  void aResponseThatOutlivesItsAttemptStaysReadable(Client client) throws Exception {
    ManualTime time = new ManualTime();
    start(client, prepare().time(time));
    RestClient rest = app.get(RestClient.Builder.class).build();
    try (InputStream open =
        app.resilience()
            .call(
                "service",
                () ->
                    rest.get()
                        .uri(server.url("/half"))
                        .exchange((request, response) -> response.getBody(), false))) {
      time.advance(Duration.ofMinutes(1));
      server.finish.countDown();
      assertThat(open).hasContent("ok");
    }
  }

  @ParameterizedTest
  @EnumSource(names = {"JDK", "WEB_REACTOR"})
  void rateLimitHeadersOfASuccessReachTheQuota(Client client) throws Exception {
    start(client);
    tools.read(() -> http.get(server.url("/spent")));
    assertThatThrownBy(() -> tools.read(() -> http.get(server.url("/200"))))
        .isInstanceOf(CallRejectedException.class);
    assertThat(server.arrivals).hasSize(1);
  }

  @ParameterizedTest
  @EnumSource(names = {"JDK", "TEMPLATE", "WEB_REACTOR"})
  void onlyTheWritesOfAKeyedBodyCarryTheKey(Client client) throws Exception {
    start(client, "idempotency.header=" + KEY, "retry.max-attempts=2");
    AtomicReference<String> key = new AtomicReference<>();
    tools.keyed(
        "1",
        () -> {
          key.set(ToolCall.current().idempotencyKey());
          http.get(server.url("/200"));
          return http.post(server.url("/503"));
        },
        () -> http.post(server.url("/200")));
    tools.once("1", () -> http.post(server.url("/200")));
    tools.read(() -> http.post(server.url("/200")));
    assertThat(server.header(KEY))
        .containsExactly(null, key.get(), null, key.get(), null, null, null);
  }

  @ParameterizedTest
  @EnumSource(names = {"JDK", "WEB_REACTOR"})
  void oneServerNeverGetsOneKeyOnTwoWrites(Client client) throws Exception {
    start(client, "idempotency.header=" + KEY);
    for (String[] paths : new String[][] {{"/200", "/201"}, {"/200", "/200"}, {"/503", "/201"}}) {
      server.arrivals.clear();
      assertThatThrownBy(() -> writeTwice(server.url(paths[0]), server.url(paths[1])))
          .isInstanceOf(OutcomeUnknownException.class)
          .cause()
          .hasMessageContaining("Give each write a tool of its own");
      assertThat(server.arrivals).hasSize(1);
    }
    assertThat(counted("requests")).isEqualTo(3);

    server.arrivals.clear();
    assertThat(catchThrowable(() -> writeTwice(server.url("/503"), server.url("/503"))))
        .cause()
        .hasMessageStartingWith("503");
    writeTwice(server.url("/400"), server.url("/201"));
    try (CountingServer login = new CountingServer()) {
      writeTwice(login.url("/200"), server.url("/201"));
    }
    assertThat(server.header(KEY)).hasSize(5).doesNotContainNull();
  }

  private void writeTwice(String first, String second) throws Exception {
    tools.keyed(
        UUID.randomUUID().toString(),
        () -> afterwards(() -> whateverComes(() -> http.post(first)), () -> http.post(second)),
        () -> {
          throw new IllegalStateException("It cannot be looked up");
        });
  }

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void aChainOfRequestsInABlockingToolIsWatchedToItsEnd(boolean asFuture) {
    start(Client.WEB_REACTOR);
    WebClient web = app.get(WebClient.Builder.class).build();
    Function<String, Mono<?>> get =
        path -> web.get().uri(server.url(path)).retrieve().toBodilessEntity();
    Mono<String> chain =
        get.apply("/200")
            .delayElement(Duration.ofMillis(1))
            .flatMap(read -> web.post().uri(server.url("/200")).retrieve().toBodilessEntity())
            .flatMap(written -> get.apply("/404"))
            .thenReturn("");

    assertUnknown("the write", () -> asFuture ? chain.toFuture().get() : chain.block());
    assertThat(counted("requests")).isEqualTo(3);
  }

  @Test
  void aSubscriptionThatOutlivesItsAttemptIsNotBoundByIt() throws Exception {
    ManualTime time = new ManualTime();
    start(Client.WEB_REACTOR, prepare().time(time));
    WebClient web = app.get(WebClient.Builder.class).build();
    CompletableFuture<String> later = new CompletableFuture<>();
    Mono<?> chain =
        Mono.fromFuture(later)
            .flatMap(path -> web.get().uri(server.url(path)).retrieve().toBodilessEntity());
    Future<?> left = app.resilience().call("service", chain::toFuture);

    time.advance(Duration.ofMinutes(1));
    later.complete("/200");

    assertThat(left.get()).isNotNull();
    assertThat(counted("requests")).isZero();
  }

  @Test
  void aClientThatIsABeanIsWatchedHoweverItWasMade() {
    start(
        Client.JDK,
        prepare()
            .bean(RestClient.class, RestClient.create(server.url("")))
            .bean(WebClient.class, WebClient.create(server.url(""))));
    for (Client.Sender bean :
        List.of(Client.of(app.get(RestClient.class)), Client.of(app.get(WebClient.class)))) {
      assertUnknown("earlier", () -> afterwards(() -> bean.post("/200"), () -> bean.get("/404")));
      assertNotApplied("refused", () -> bean.post("/400"));
    }
  }

  @Test
  void aRedirectOrRetryOfAnApacheConnectorThatTheApplicationBuiltIsSeen() throws IOException {
    start(Client.JDK);
    try (var connector = new HttpComponentsClientHttpConnector()) {
      http = Client.of(app.get(WebClient.Builder.class).clientConnector(connector).build());
      assertUnknown("retried", () -> http.send(HttpMethod.POST, server.url("/503then400"), null));
      assertUnknown("404", () -> http.post(server.url("/then404")));
      assertUnknown("refused", () -> http.post(server.url("/thenRefused")));
      assertNotApplied("400", () -> http.post(server.url("/400")));
      assertNotApplied("never connected", () -> http.post(server.refusingUrl()));
    }
  }

  @Test
  void theApplicationsOwnKeyStands() throws Exception {
    start(Client.JDK, "idempotency.header=" + KEY);
    Client.Sender own =
        Client.of(
            app.get(RestClient.Builder.class).defaultHeader("idempotency-key", "mine").build());
    tools.keyed("1", () -> own.post(server.url("/200")), () -> "");
    assertThat(server.arrivals.get(0).headers().get(KEY)).containsExactly("mine");
  }

  private void sendToAnOutage(String... bodies) throws Exception {
    tools.read(
        () -> {
          for (String body : bodies) {
            whateverComes(() -> http.send(HttpMethod.POST, server.url("/503?token=secret"), body));
          }
          return "";
        });
  }

  @ParameterizedTest
  @EnumSource(names = {"JDK", "WEB_REACTOR"})
  void onlyTheSameRequestBeyondTheDeclaredLayersIsNamedAndOnlyOnce(
      Client client, CapturedOutput output) throws Exception {
    start(client, "inner-layers.sdk=2");
    sendToAnOutage("a", "b", "c", "a");
    tools.read(
        () ->
            IntStream.range(0, 3)
                .mapToObj(poll -> "" + http.get(server.url("/200")))
                .collect(Collectors.joining()));
    assertThat(output).doesNotContain("multiplies");
    sendToAnOutage("a", "a", "a", "a");
    assertThat(output)
        .containsOnlyOnce("multiplies")
        .contains("POST request to 127.0.0.1 3 times")
        .doesNotContain("secret");
    assertThat(counted("resends")).isEqualTo(4);
  }

  @Test
  void soItIsWhereTenantsHaveShares(CapturedOutput output) throws Exception {
    start(
        Client.JDK,
        prepare("per-scope.bulkhead.max-concurrent=5").bean(AgentScope.class, () -> "acme"));

    sendToAnOutage("a", "a");
    sendToAnOutage("a", "a");

    assertThat(output).containsOnlyOnce("multiplies");
  }

  @Test
  void anInterceptorOrFilterThatRetriesIsSeen() {
    start(Client.JDK);
    Client.Sender rest =
        Client.of(
            app.get(RestClient.Builder.class)
                .clone()
                .requestInterceptor(
                    (request, body, next) -> {
                      next.execute(request, body).close();
                      return next.execute(request, body);
                    })
                .build());
    WebClient web =
        app.get(WebClient.Builder.class)
            .filter(
                (request, next) ->
                    next.exchange(request)
                        .flatMap(first -> first.releaseBody().then(next.exchange(request))))
            .build();
    assertThat(catchThrowable(() -> tools.read(() -> rest.post(server.url("/503"))))).isNotNull();
    assertThat(
            catchThrowable(
                () ->
                    tools.read(
                        () ->
                            web.get()
                                .uri(server.url("/503"))
                                .retrieve()
                                .bodyToMono(String.class)
                                .block())))
        .isNotNull();
    assertThat(counted("requests")).isEqualTo(4);
    assertThat(counted("resends")).isEqualTo(2);
  }

  @Test
  void aReactiveToolsAttemptIsFoundOnAnotherThread() {
    start(Client.WEB_REACTOR);
    WebClient web = app.get(WebClient.Builder.class).build();
    Mono<String> body =
        web.post()
            .uri(server.url("/200"))
            .retrieve()
            .toBodilessEntity()
            .then(web.get().uri(server.url("/404")).retrieve().bodyToMono(String.class));
    assertThatThrownBy(() -> tools.onceLater("1", () -> body).block())
        .isInstanceOf(OutcomeUnknownException.class);
    assertThat(counted("requests")).isEqualTo(2);
  }

  @Test
  void theApplicationsFactoryBuilderKeepsItsRetriesOutsideAnAttempt(CapturedOutput output) {
    start(
        Client.APACHE,
        prepare()
            .bean(
                ClientHttpRequestFactoryBuilder.class,
                ClientHttpRequestFactoryBuilder.httpComponents()
                    .withHttpClientCustomizer(
                        client ->
                            client
                                .setUserAgent("mine")
                                .setRetryStrategy(
                                    new DefaultHttpRequestRetryStrategy(
                                        2, TimeValue.ofMilliseconds(1))))));
    assertThat(catchThrowable(() -> tools.read(() -> http.get(server.url("/503"))))).isNotNull();
    assertThat(server.header("User-Agent")).containsExactly("mine");
    assertThat(catchThrowable(() -> http.get(server.url("/503")))).isNotNull();
    assertThat(server.arrivals).hasSize(4);
    assertThat(counted("requests")).isEqualTo(1);
    assertThat(output).doesNotContain("multiplies");
  }

  @ParameterizedTest
  @NullSource
  @ValueSource(strings = "order")
  void anApacheClientThatTheApplicationBuiltIsNamedAndNotBelieved(
      String body, CapturedOutput output) throws IOException {
    start(Client.JDK);
    try (var quiet = HttpClients.custom().disableAutomaticRetries().build();
        var retrying = HttpClients.createDefault()) {
      http =
          Client.of(
              app.get(RestClient.Builder.class)
                  .requestFactory(new HttpComponentsClientHttpRequestFactory(quiet))
                  .build());
      assertThat(failureOfOnce(() -> http.send(HttpMethod.POST, server.url("/400"), body)))
          .isInstanceOf(HttpClientErrorException.class);
      assertThat(output).doesNotContain("multiplies");
      server.arrivals.clear();

      RestClient own =
          app.get(RestClient.Builder.class)
              .requestFactory(new HttpComponentsClientHttpRequestFactory(retrying))
              .build();
      assertUnknown(
          "resent",
          () -> {
            RestClient.RequestBodySpec request = own.post().uri(server.url("/503then400"));
            return (body == null ? request : request.body(body)).retrieve().body(String.class);
          });
      assertThat(server.arrivals).hasSize(2);
      assertThat(output).containsOnlyOnce("disableAutomaticRetries");
    }
  }

  @Test
  void aBodyOfUnknownLengthIsStillStreamed() throws Exception {
    start(Client.APACHE);
    RestClient rest = app.get(RestClient.Builder.class).build();
    Callable<String> upload =
        () ->
            rest.post()
                .uri(server.url("/200"))
                .body(new InputStreamResource(new ByteArrayInputStream(new byte[] {'a'})))
                .retrieve()
                .body(String.class);
    upload.call();
    tools.read(upload);
    assertThat(server.header("Transfer-Encoding")).containsExactly("chunked", "chunked");
    assertThat(server.arrivals).extracting(CountingServer.Arrival::body).containsExactly("a", "a");
  }

  @Test
  void eachPartIsOptional() {
    ApplicationContextRunner runner =
        new ApplicationContextRunner()
            .withConfiguration(AutoConfigurations.of(AgentResilienceHttpAutoConfiguration.class));
    runner
        .withPropertyValues("agent.resilience.enabled=false")
        .run(
            context ->
                assertThat(context)
                    .doesNotHaveBean(RestClientTracking.class)
                    .doesNotHaveBean(WebClientTracking.class));
    runner
        .withClassLoader(
            new FilteredClassLoader("org.apache.hc", "org.springframework.boot.webclient"))
        .run(
            context ->
                assertThat(context)
                    .hasSingleBean(RestClientTracking.class)
                    .doesNotHaveBean(WebClientTracking.class)
                    .doesNotHaveBean(ApacheRetryDisabler.class));
    runner
        .withClassLoader(new FilteredClassLoader("org.springframework.boot.restclient"))
        .run(
            context ->
                assertThat(context)
                    .hasSingleBean(WebClientTracking.class)
                    .doesNotHaveBean(RestClientTracking.class));
  }
}
