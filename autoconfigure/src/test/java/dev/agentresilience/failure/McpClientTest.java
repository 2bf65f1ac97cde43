package dev.agentresilience.failure;

import static dev.agentresilience.testing.CallStyle.inBackground;
import static dev.agentresilience.testing.CallStyle.outcomeOf;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.catchThrowable;
import static org.awaitility.Awaitility.await;

import com.sun.net.httpserver.HttpExchange;
import com.sun.net.httpserver.HttpServer;
import dev.agentresilience.OutcomeUnknownException;
import dev.agentresilience.testing.App;
import dev.agentresilience.testing.Script;
import dev.agentresilience.tool.listed.ModelTools;
import io.modelcontextprotocol.client.McpAsyncClient;
import io.modelcontextprotocol.client.McpClient;
import io.modelcontextprotocol.client.McpSyncClient;
import io.modelcontextprotocol.client.transport.HttpClientStreamableHttpTransport;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.util.List;
import java.util.Queue;
import java.util.UUID;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.Future;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.ai.mcp.AsyncMcpToolCallbackProvider;
import org.springframework.ai.mcp.SyncMcpToolCallbackProvider;
import org.springframework.ai.tool.ToolCallback;
import org.springframework.ai.tool.ToolCallbackProvider;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.json.JsonMapper;

/** Spring AI's callback and the real MCP client, against a scripted Streamable HTTP server. */
class McpClientTest {
  private static final int NO_ANSWER = 0;

  @AutoClose
  private static final App app =
      App.of()
          .settings("defaults.retry.initial-delay=1ms", "defaults.retry.max-attempts=3")
          .settings("defaults.breaker.enabled=false", "defaults.retry.budget.enabled=false")
          .settings("tools.read.effect=none", "tools.ship.effect=once", "tools.ship.key=#id")
          .start();

  /** The answers to the next calls: an HTTP status, or the negative code of a JSON-RPC error. */
  private final Queue<Integer> script = new ConcurrentLinkedQueue<>();

  private final AtomicInteger calls = new AtomicInteger();
  private final AtomicInteger sessions = new AtomicInteger();
  private final String input = "{\"id\":\"" + UUID.randomUUID() + "\"}";
  private final AtomicInteger pings = new AtomicInteger();
  private volatile String forgotten = "";
  private volatile String pong = "'result':{}";
  private HttpServer server;
  private McpSyncClient client;
  private ToolCallback callback;

  @BeforeEach
  void connect() throws IOException {
    server = HttpServer.create(new InetSocketAddress(InetAddress.getLoopbackAddress(), 0), 0);
    server.createContext("/mcp", this::serve);
    server.start();
    client = McpClient.sync(transport()).build();
    callback =
        SyncMcpToolCallbackProvider.builder().mcpClients(client).build().getToolCallbacks()[0];
  }

  private HttpClientStreamableHttpTransport transport() {
    String url = "http://127.0.0.1:" + server.getAddress().getPort();
    return HttpClientStreamableHttpTransport.builder(url).build();
  }

  @AfterEach
  void disconnect() {
    client.close();
    server.stop(0);
  }

  private void serve(HttpExchange exchange) throws IOException {
    JsonNode request = JsonMapper.shared().readTree(exchange.getRequestBody().readAllBytes());
    if (forgotten.equals(exchange.getRequestHeaders().getFirst("Mcp-Session-Id"))) {
      exchange.sendResponseHeaders(404, -1);
      exchange.close();
      return;
    }
    switch (request.path("method").asString("")) {
      case "ping" -> {
        pings.incrementAndGet();
        answer(exchange, request, pong);
      }
      case "initialize" -> {
        exchange.getResponseHeaders().add("Mcp-Session-Id", "s" + sessions.incrementAndGet());
        answer(
            exchange,
            request,
            "'result':{'protocolVersion':'2025-06-18','capabilities':{'tools':{}},"
                + "'serverInfo':{'name':'test','version':'1'}}");
      }
      case "tools/list" ->
          answer(
              exchange,
              request,
              "'result':{'tools':[{'name':'t','inputSchema':{'type':'object'}}]}");
      case "tools/call" -> {
        calls.incrementAndGet();
        Integer next = script.poll();
        if (next == null) {
          answer(exchange, request, "'result':{'content':[{'type':'text','text':'done'}]}");
        } else if (next == NO_ANSWER) {
          return;
        } else if (next < 0) {
          answer(exchange, request, "'error':{'code':" + next + ",'message':'Status code: 429'}");
        } else {
          exchange.sendResponseHeaders(next, -1);
        }
      }
      case "" -> exchange.sendResponseHeaders(405, -1);
      default -> exchange.sendResponseHeaders(202, -1);
    }
    exchange.close();
  }

  private static void answer(HttpExchange exchange, JsonNode request, String member)
      throws IOException {
    byte[] body =
        ("{'jsonrpc':'2.0','id':" + request.path("id") + "," + member + "}")
            .replace('\'', '"')
            .getBytes(UTF_8);
    exchange.getResponseHeaders().add("Content-Type", "application/json");
    exchange.sendResponseHeaders(200, body.length);
    exchange.getResponseBody().write(body);
  }

  private String call(String tool) throws Throwable {
    return app.get(ModelTools.class).call(tool, "{}", input, () -> callback.call(input));
  }

  @ParameterizedTest
  @CsvSource({"503, transient", "502, transient", "429, throttled", "404, transient"})
  void aReadIsRetried(int status, String kind) throws Throwable {
    long before = app.attempts(kind);
    script.add(status);

    assertThat(call("read")).contains("done");
    assertThat(calls).hasValue(2);
    assertThat(app.attempts(kind)).isEqualTo(before + 1);
  }

  @Test
  void anEffectIsRetriedAfterAThrottle() throws Throwable {
    script.add(429);

    assertThat(call("ship")).contains("done");
    assertThat(calls).hasValue(2);
  }

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void anEffectRunsOnceOnAServerThatHasRestarted(boolean async) {
    McpAsyncClient other = McpClient.async(transport()).build();
    ToolCallback target =
        async
            ? AsyncMcpToolCallbackProvider.builder().mcpClients(other).build().getToolCallbacks()[0]
            : callback;
    try (App app = withBean(target, "tools.t.effect=once", "tools.t.key=#id")) {
      forgotten = "s" + sessions.get();

      assertThat(toolOf(app).call(input)).contains("done");
      assertThat(calls).hasValue(1);
      assertThat(app.outcomes().unknown()).isEmpty();
    } finally {
      other.close();
    }
  }

  @Test
  void aServerThatKnowsNoPingStillGetsTheEffect() {
    pong = "'error':{'code':-32601,'message':'No such method'}";
    try (App app = withBean(callback, "tools.t.effect=once", "tools.t.key=#id")) {
      assertThat(toolOf(app).call(input)).contains("done");
      assertThat(pings).hasValue(1);
    }
  }

  @Test
  void aReadNeedsNoPing() {
    try (App app = withBean(callback, "tools.t.effect=none")) {
      assertThat(toolOf(app).call(input)).contains("done");
      assertThat(pings).hasValue(0);
    }
  }

  private static App withBean(ToolCallback tool, String... settings) {
    return App.of()
        .bean("tools", ToolCallbackProvider.class, ToolCallbackProvider.from(tool))
        .settings(settings)
        .start();
  }

  private static ToolCallback toolOf(App app) {
    return app.get(ToolCallbackProvider.class).getToolCallbacks()[0];
  }

  /** The client ends all calls of a lost session alike, also one that the server is working on. */
  @Test
  void aLostSessionIsNoProofForAnEffect() throws Throwable {
    script.addAll(List.of(NO_ANSWER, 404));
    Future<Throwable> running = inBackground(() -> catchThrowable(() -> call("ship")));
    await().until(() -> script.size() == 1);

    assertThat(call("read")).contains("done");
    assertThat(outcomeOf(running)).isInstanceOf(OutcomeUnknownException.class);
    assertThat(calls).hasValue(3);
    assertThat(sessions).hasValue(2);
  }

  @ParameterizedTest
  @ValueSource(ints = {401, 422, -32601})
  void aRefusalIsNotRetriedAndLeavesAnEffectFree(int answer) throws Throwable {
    script.add(answer);

    assertThatThrownBy(() -> call("ship")).isNotInstanceOf(OutcomeUnknownException.class);
    assertThat(calls).hasValue(1);
    assertThat(call("ship")).contains("done");
  }

  @ParameterizedTest
  @ValueSource(ints = {503, -32602, -32603})
  void anEffectThatMayHaveRunIsNotRunAgain(int answer) {
    script.add(answer);

    assertThatThrownBy(() -> call("ship")).isInstanceOf(OutcomeUnknownException.class);
    assertThatThrownBy(() -> call("ship")).isInstanceOf(OutcomeUnknownException.class);
    assertThat(calls).hasValue(1);
  }

  @Test
  void theSameWordsFromOtherCodeMeanNothing() {
    for (String words : List.of("Failed to send message: no", "Bad Request. Status code:429")) {
      Script body = Script.of(new RuntimeException(words));
      assertThatThrownBy(() -> app.get(ModelTools.class).call("read", "{}", "{}", body::call))
          .hasMessage(words);
      assertThat(body.runs()).isOne();
    }
  }
}
