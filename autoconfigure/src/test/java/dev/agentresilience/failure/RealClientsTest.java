package dev.agentresilience.failure;

import static java.util.Objects.requireNonNull;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.catchThrowable;

import com.anthropic.client.AnthropicClient;
import com.anthropic.client.okhttp.AnthropicOkHttpClient;
import com.anthropic.models.messages.MessageCreateParams;
import com.openai.client.OpenAIClient;
import com.openai.client.okhttp.OpenAIOkHttpClient;
import com.openai.models.chat.completions.ChatCompletionCreateParams;
import dev.agentresilience.Failure.Kind;
import dev.agentresilience.http.ResponseEntityReader;
import dev.agentresilience.http.RestClientReader;
import dev.agentresilience.http.WebClientReader;
import dev.agentresilience.langchain4j.LangChain4jReader;
import dev.agentresilience.springai.provider.AnthropicReader;
import dev.agentresilience.springai.provider.OpenAiReader;
import dev.agentresilience.testing.ManualTime;
import dev.langchain4j.model.chat.ChatModel;
import dev.langchain4j.model.openai.OpenAiChatModel;
import java.io.IOException;
import java.io.InputStream;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.Socket;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.net.http.HttpResponse.BodyHandlers;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.Semaphore;
import java.util.concurrent.TimeUnit;
import org.assertj.core.api.ThrowableAssert.ThrowingCallable;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestInstance;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.MethodSource;
import org.springframework.core.io.InputStreamResource;
import org.springframework.http.ResponseEntity;
import org.springframework.http.client.JdkClientHttpRequestFactory;
import org.springframework.http.client.reactive.JdkClientHttpConnector;
import org.springframework.web.client.RestClient;
import org.springframework.web.reactive.function.client.WebClient;
import reactor.core.publisher.Flux;

/** What the real clients make of a loopback server's answers. */
@TestInstance(TestInstance.Lifecycle.PER_CLASS)
class RealClientsTest {

  private static final Set<String> LIKE_OPENAI =
      Set.of("openai", "azure-openai", "groq", "deepseek", "gemini", "vertex-ai");
  private static final MessageCreateParams MESSAGE =
      MessageCreateParams.builder().model("any").maxTokens(1).addUserMessage("hello").build();
  private static final ChatCompletionCreateParams COMPLETION =
      ChatCompletionCreateParams.builder().model("any").addUserMessage("hello").build();

  private final FailureRules rules =
      new FailureRules(
          List.of(),
          List.of(
              new RestClientReader(),
              new WebClientReader(),
              new AnthropicReader(),
              new OpenAiReader(),
              new LangChain4jReader()),
          List.of(new ResponseEntityReader()),
          new ManualTime());
  private final HttpClient jdk =
      HttpClient.newBuilder()
          .version(HttpClient.Version.HTTP_1_1)
          .followRedirects(HttpClient.Redirect.NORMAL)
          .build();
  private final RestClient rest =
      RestClient.builder().requestFactory(new JdkClientHttpRequestFactory(jdk)).build();
  private final WebClient web =
      WebClient.builder().clientConnector(new JdkClientHttpConnector(jdk)).build();
  private ScriptedServer server;
  private AnthropicClient anthropic;
  private OpenAIClient openAi;
  private ChatModel langChain;

  @BeforeAll
  void start() throws IOException {
    server = new ScriptedServer();
    anthropic = anthropicAt(server.url());
    openAi = openAiAt(server.url());
    langChain = langChainAt(server.url());
  }

  @AfterAll
  void stop() throws IOException {
    anthropic.close();
    openAi.close();
    server.close();
  }

  @ParameterizedTest
  @MethodSource("dev.agentresilience.failure.Sample#all")
  @SuppressWarnings("removal") // RestTemplate is on its way out, but still in use.
  void everySampleGetsItsKindAndWait(Sample sample) throws Exception {
    server.answer(sample.status(), sample.headers(), sample.body());
    String url = server.url();

    sample.check(rules.ofReturned(jdk.send(post(url), BodyHandlers.ofString()), false));
    sample.check(rules.ofReturned(jdk.send(post(url), BodyHandlers.ofByteArray()), false));
    sample.check(
        rules.ofReturned(
            rest.post()
                .uri(url)
                .retrieve()
                .onStatus(status -> true, (request, response) -> {})
                .toEntity(String.class),
            false));
    sample.check(verdictOf(() -> rest.post().uri(url).retrieve().toBodilessEntity()));
    sample.check(
        verdictOf(
            () ->
                new org.springframework.web.client.RestTemplate(
                        new JdkClientHttpRequestFactory(jdk))
                    .postForObject(url, null, String.class)));
    sample.check(verdictOf(() -> web.post().uri(url).retrieve().bodyToMono(String.class).block()));
    sample.check(verdictOf(() -> anthropic.messages().create(MESSAGE)));
    // OpenAI's SDK keeps only a body's "error" object, and LangChain4j keeps no headers.
    if (sample.body().contains("\"error\"") || !sample.body().startsWith("{")) {
      sample.check(verdictOf(() -> openAi.chat().completions().create(COMPLETION)));
    }
    if (LIKE_OPENAI.contains(sample.service())) {
      sample.check(verdictOf(() -> langChain.chat("hello")));
    } else {
      sample.checkKind(verdictOf(() -> langChain.chat("hello")));
    }
  }

  @ParameterizedTest
  @CsvSource({
    "overloaded_error, TRANSIENT",
    "api_error, TRANSIENT",
    "server_error, TRANSIENT",
    "rate_limit_error, THROTTLED",
    "insufficient_quota, EXHAUSTED",
    "invalid_request_error, PERMANENT",
    "never_seen, TRANSIENT"
  })
  void anErrorInsideAStreamGoesByItsTypeAndIsAmbiguous(String type, Kind kind) {
    server.answer(
        200,
        Map.of("Content-Type", List.of("text/event-stream"), "x-should-retry", List.of("false")),
        "event: error\ndata: {\"type\":\"error\",\"error\":{\"type\":\""
            + type
            + "\",\"message\":\"m\"}}\n\n");
    Verdict expected =
        new Verdict(kind, null, Verdicts.isRetried(kind), false, "error in a stream");

    try (var events = anthropic.messages().createStreaming(MESSAGE);
        var chunks = openAi.chat().completions().createStreaming(COMPLETION)) {
      assertThat(verdictOf(() -> events.stream().forEach(event -> {}))).isEqualTo(expected);
      assertThat(verdictOf(() -> chunks.stream().forEach(chunk -> {}))).isEqualTo(expected);
    }
  }

  @Test
  void aRefusedConnectionIsNotApplied() throws IOException {
    // Bound but not listening, so the port refuses and no one else can take it.
    try (Socket reserved = new Socket()) {
      reserved.bind(new InetSocketAddress(InetAddress.getLoopbackAddress(), 0));
      assertThat(verdictsOfAllClients("http://127.0.0.1:" + reserved.getLocalPort()))
          .allMatch(verdict -> verdict.kind() == Kind.TRANSIENT && verdict.notApplied());
    }
  }

  @Test
  void aDroppedConnectionIsAmbiguous() {
    server.play((request, client) -> client.close());

    assertThat(verdictsOfAllClients(server.url()))
        .allMatch(verdict -> verdict.kind() == Kind.TRANSIENT && !verdict.notApplied());
  }

  @Test
  void aBodyCutShortIsTransientAndAmbiguous() {
    server.answer(
        200,
        Map.of("Content-Length", List.of("500"), "Content-Type", List.of("application/json")),
        "{\"id\":\"a");

    assertThat(verdictsOfAllClients(server.url()))
        .allMatch(verdict -> verdict.kind() == Kind.TRANSIENT && !verdict.notApplied());
  }

  @Test
  void aSuccessThatCannotBeParsedIsPermanentAndAmbiguous() {
    server.answer(200, Map.of("Content-Type", List.of("application/json")), "{not json}");

    assertThat(
            List.of(
                verdictOf(() -> rest.post().uri(server.url()).retrieve().body(Map.class)),
                verdictOf(() -> anthropic.messages().create(MESSAGE)),
                verdictOf(() -> openAi.chat().completions().create(COMPLETION))))
        .allMatch(verdict -> verdict.kind() == Kind.PERMANENT && !verdict.notApplied());
  }

  @Test
  void aRefusalAfterARedirectProvesNothing() throws Exception {
    server.play(
        (request, client) ->
            ScriptedServer.send(
                client,
                request.startsWith("POST") ? 303 : 404,
                Map.of("Location", List.of("/receipt")),
                ""));

    assertThat(rules.ofReturned(jdk.send(post(server.url()), BodyHandlers.ofString()), false))
        .isEqualTo(new Verdict(Kind.PERMANENT, null, false, false, "HTTP 404"));
  }

  @Test
  void urlConnectionGoesByTheStatusInItsMessage() {
    server.answer(400, Map.of(), "");

    assertThat(verdictOf(() -> URI.create(server.url()).toURL().openStream().close()))
        .isEqualTo(new Verdict(Kind.PERMANENT, null, false, true, "HTTP 400"));
  }

  @Test
  void aStreamingBodyIsLeftForTheCaller() throws Exception {
    server.answer(503, Map.of("Retry-After", List.of("3")), "busy");
    HttpResponse<InputStream> response = jdk.send(post(server.url()), BodyHandlers.ofInputStream());

    assertThat(rules.ofReturned(response, false).serverWait()).hasSeconds(3);
    assertThat(response.body()).hasContent("busy");
  }

  @Test
  void discardingHangsUp() throws Exception {
    Semaphore hungUp = new Semaphore(0);
    server.play(
        (request, client) -> {
          ScriptedServer.send(client, 503, Map.of("Content-Length", List.of("500")), "unfinished");
          try {
            client.getInputStream().readAllBytes();
          } finally {
            hungUp.release();
          }
        });
    HttpRequest request = post(server.url());

    rules.discard(jdk.send(request, BodyHandlers.ofInputStream()));
    rules.discard(jdk.send(request, BodyHandlers.ofLines()));
    rules.discard(jdk.send(request, BodyHandlers.ofPublisher()));
    rules.discard(
        ResponseEntity.status(503)
            .body(new InputStreamResource(jdk.send(request, BodyHandlers.ofInputStream()).body())));
    rules.discard(ResponseEntity.status(503).body(Flux.never().doOnCancel(hungUp::release)));

    assertThat(hungUp.tryAcquire(5, 20, TimeUnit.SECONDS)).isTrue();
  }

  @Test
  void successesAndOtherValuesHaveNoVerdict() throws Exception {
    server.answer(304, Map.of(), "");

    assertThat(rules.ofReturned(jdk.send(post(server.url()), BodyHandlers.ofString()), false))
        .isNull();
    assertThat(rules.ofReturned(ResponseEntity.ok("insufficient_quota"), false)).isNull();
    assertThat(rules.ofReturned("text", false)).isNull();
  }

  private List<Verdict> verdictsOfAllClients(String url) {
    AnthropicClient anthropicThere = anthropicAt(url);
    OpenAIClient openAiThere = openAiAt(url);
    try {
      return List.of(
          verdictOf(() -> jdk.send(post(url), BodyHandlers.ofString())),
          verdictOf(() -> jdk.sendAsync(post(url), BodyHandlers.ofString()).join()),
          verdictOf(() -> rest.post().uri(url).retrieve().body(Map.class)),
          verdictOf(() -> web.post().uri(url).retrieve().bodyToMono(String.class).block()),
          verdictOf(() -> anthropicThere.messages().create(MESSAGE)),
          verdictOf(() -> openAiThere.chat().completions().create(COMPLETION)),
          verdictOf(() -> langChainAt(url).chat("hello")));
    } finally {
      anthropicThere.close();
      openAiThere.close();
    }
  }

  private Verdict verdictOf(ThrowingCallable call) {
    return rules.ofThrown(requireNonNull(catchThrowable(call), "the call did not fail"), List.of());
  }

  private static HttpRequest post(String url) {
    return HttpRequest.newBuilder(URI.create(url))
        .POST(HttpRequest.BodyPublishers.noBody())
        .build();
  }

  private static AnthropicClient anthropicAt(String url) {
    return AnthropicOkHttpClient.builder().baseUrl(url).apiKey("test").maxRetries(0).build();
  }

  private static OpenAIClient openAiAt(String url) {
    return OpenAIOkHttpClient.builder().baseUrl(url).apiKey("test").maxRetries(0).build();
  }

  private static ChatModel langChainAt(String url) {
    return OpenAiChatModel.builder()
        .baseUrl(url)
        .apiKey("test")
        .modelName("any")
        .maxRetries(0)
        .build();
  }
}
