package dev.agentresilience.springai;

import static dev.agentresilience.springai.ChatApps.toldToModel;
import static dev.agentresilience.springai.ConversationTest.LEAK;
import static dev.agentresilience.testing.ModelReply.text;
import static dev.agentresilience.testing.ModelReply.toolCall;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.agentresilience.AgentRun;
import dev.agentresilience.AgentTool;
import dev.agentresilience.Effect;
import dev.agentresilience.Failure;
import dev.agentresilience.OutcomeUnknownException;
import dev.agentresilience.ResultClassifier;
import dev.agentresilience.testing.App;
import dev.agentresilience.testing.Apps;
import dev.agentresilience.testing.ModelProvider;
import dev.agentresilience.testing.ModelReply;
import io.modelcontextprotocol.client.McpClient;
import io.modelcontextprotocol.client.McpSyncClient;
import io.modelcontextprotocol.client.transport.HttpClientStreamableHttpTransport;
import io.modelcontextprotocol.common.McpTransportContext;
import io.modelcontextprotocol.server.McpServer;
import io.modelcontextprotocol.server.McpServerFeatures.AsyncToolSpecification;
import io.modelcontextprotocol.server.McpServerFeatures.SyncToolSpecification;
import io.modelcontextprotocol.server.McpStatelessServerFeatures;
import io.modelcontextprotocol.server.McpSyncServer;
import io.modelcontextprotocol.server.McpSyncServerExchange;
import io.modelcontextprotocol.server.transport.HttpServletStreamableServerTransportProvider;
import io.modelcontextprotocol.spec.McpSchema.CallToolRequest;
import io.modelcontextprotocol.spec.McpSchema.CallToolResult;
import io.modelcontextprotocol.spec.McpSchema.TextContent;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.InetAddress;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CopyOnWriteArrayList;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.springframework.ai.mcp.McpToolUtils;
import org.springframework.ai.mcp.SyncMcpToolCallbackProvider;
import org.springframework.ai.mcp.annotation.McpMeta;
import org.springframework.ai.mcp.annotation.McpProgressToken;
import org.springframework.ai.mcp.annotation.McpTool;
import org.springframework.ai.mcp.annotation.context.McpSyncRequestContext;
import org.springframework.ai.mcp.annotation.spring.AsyncMcpAnnotationProviders;
import org.springframework.ai.mcp.annotation.spring.SyncMcpAnnotationProviders;
import org.springframework.ai.support.ToolCallbacks;
import org.springframework.ai.tool.annotation.Tool;
import org.springframework.boot.tomcat.servlet.TomcatServletWebServerFactory;
import org.springframework.boot.web.server.WebServer;
import org.springframework.context.annotation.Bean;
import reactor.core.publisher.Mono;

/** A real MCP client and server, over HTTP on loopback. */
class McpTest {
  private static final List<String> arrived = new CopyOnWriteArrayList<>();
  private static final String LATER = " failed (IOException). Try again later.";

  private static App serving;
  private static McpSyncServer server;
  private static WebServer tomcat;
  private static McpSyncClient client;

  @RegisterExtension final Apps apps = new Apps();
  @AutoClose private final ModelProvider provider = new ModelProvider();

  public static class Served {
    @McpTool
    @AgentTool(effect = Effect.NONE)
    public String checked() throws IOException {
      throw new IOException(LEAK);
    }

    @McpTool(name = "unchecked")
    @AgentTool(name = "renamed", effect = Effect.NONE)
    public String wrapped() {
      throw new UncheckedIOException("outer", new IOException(LEAK));
    }

    @Tool
    @AgentTool(effect = Effect.NONE)
    public String callback() throws IOException {
      throw new IOException(LEAK);
    }

    @Tool
    @AgentTool(effect = Effect.NONE)
    public String speechless() throws IOException {
      throw new IOException();
    }

    @McpTool
    @AgentTool(effect = Effect.ONCE, key = "#id")
    public String charge(
        String id,
        McpMeta meta,
        @McpProgressToken String progress,
        McpSyncRequestContext context,
        McpSyncServerExchange exchange,
        McpTransportContext transport) {
      arrived.add(id);
      return "receipt " + arrived.size();
    }

    @McpTool
    @AgentTool(effect = Effect.ONCE, key = "#request.arguments()['id']")
    public String whole(CallToolRequest request) {
      arrived.add("whole");
      return "receipt " + arrived.size();
    }

    @McpTool
    public String listed(String id) {
      arrived.add(id);
      return "receipt " + arrived.size();
    }

    @McpTool
    public CallToolResult ship(String id) {
      arrived.add(id);
      return CallToolResult.builder().isError(id.equals("bad")).addTextContent("No: " + id).build();
    }
  }

  static class ServedReactively {
    @McpTool
    @AgentTool(effect = Effect.NONE)
    public Mono<String> mono() {
      return Mono.error(new IOException(LEAK));
    }
  }

  /** The beans that Spring AI's server auto-configuration declares. */
  static class Specifications {
    @Bean
    List<SyncToolSpecification> sync(Served tools) {
      List<SyncToolSpecification> all =
          new ArrayList<>(SyncMcpAnnotationProviders.toolSpecifications(List.of(tools)));
      all.addAll(McpToolUtils.toSyncToolSpecifications(ToolCallbacks.from(tools)));
      return all;
    }

    @Bean
    List<AsyncToolSpecification> async(ServedReactively reactive, Served tools) {
      List<AsyncToolSpecification> all =
          new ArrayList<>(AsyncMcpAnnotationProviders.toolSpecifications(List.of(reactive)));
      all.addAll(McpToolUtils.toAsyncToolSpecifications(ToolCallbacks.from(tools)));
      return all;
    }

    @Bean
    List<McpStatelessServerFeatures.SyncToolSpecification> stateless(Served tools) {
      return List.of(
          McpToolUtils.toStatelessSyncToolSpecification(ToolCallbacks.from(tools)[0], null));
    }

    @Bean
    List<McpStatelessServerFeatures.AsyncToolSpecification> statelessAsync(ServedReactively tools) {
      return AsyncMcpAnnotationProviders.statelessToolSpecifications(List.of(tools));
    }
  }

  record Lists(
      List<SyncToolSpecification> sync,
      List<AsyncToolSpecification> async,
      List<McpStatelessServerFeatures.SyncToolSpecification> stateless,
      List<McpStatelessServerFeatures.AsyncToolSpecification> statelessAsync) {}

  static class Shipping {
    @AgentTool(effect = Effect.ONCE, key = "#id")
    public CallToolResult passOn(String id) {
      return call("ship", id);
    }
  }

  @BeforeAll
  static void serve() {
    serving =
        App.of(Served.class, ServedReactively.class, Specifications.class, Lists.class)
            .settings("defaults.retry.max-attempts=1")
            .settings("tools.listed.effect=once", "tools.listed.key=#id")
            .start();
    var transport = HttpServletStreamableServerTransportProvider.builder().build();
    server = McpServer.sync(transport).tools(serving.get(Lists.class).sync()).build();
    TomcatServletWebServerFactory factory = new TomcatServletWebServerFactory(0);
    factory.setAddress(InetAddress.getLoopbackAddress());
    tomcat =
        factory.getWebServer(
            context -> {
              var servlet = context.addServlet("mcp", transport);
              servlet.setAsyncSupported(true);
              servlet.addMapping("/mcp");
            });
    tomcat.start();
    client =
        McpClient.sync(
                HttpClientStreamableHttpTransport.builder("http://127.0.0.1:" + tomcat.getPort())
                    .build())
            .build();
    client.initialize();
  }

  @AfterAll
  static void stop() {
    client.closeGracefully();
    server.closeGracefully();
    tomcat.destroy();
    serving.close();
  }

  @BeforeEach
  void forget() {
    arrived.clear();
  }

  private static CallToolResult call(String tool, String id) {
    return client.callTool(
        CallToolRequest.builder(tool)
            .arguments(id == null ? Map.of() : Map.of("id", id))
            .meta(Map.of("progressToken", "differs at " + System.nanoTime()))
            .build());
  }

  private static String textOf(CallToolResult result) {
    assertThat(result.content()).hasSize(1);
    return (Boolean.TRUE.equals(result.isError()) ? "error: " : "")
        + ((TextContent) result.content().get(0)).text();
  }

  @ParameterizedTest
  @CsvSource({"checked", "unchecked", "callback", "speechless"})
  void ourServerReportsAFailureAsAToolErrorOfOneLine(String tool) {
    assertThat(textOf(call(tool, null)))
        .matches("error: Tool " + tool + " failed \\(\\w*IOException\\)\\. Try again later\\.");
  }

  @Test
  void soDoAsynchronousAndStatelessServers() {
    Lists lists = serving.get(Lists.class);
    McpTransportContext none = McpTransportContext.EMPTY;
    CallToolRequest request = CallToolRequest.builder("any").arguments(Map.of()).build();
    var exchange =
        new io.modelcontextprotocol.server.McpAsyncServerExchange("1", null, null, null, none);

    assertThat(lists.async())
        .hasSize(3)
        .allSatisfy(
            tool ->
                assertThat(textOf(tool.callHandler().apply(exchange, request).block()))
                    .isEqualTo("error: Tool " + tool.tool().name() + LATER));
    assertThat(textOf(lists.stateless().get(0).callHandler().apply(none, request))).endsWith(LATER);
    assertThat(textOf(lists.statelessAsync().get(0).callHandler().apply(none, request).block()))
        .endsWith(LATER);
  }

  @ParameterizedTest
  @CsvSource({"charge", "whole", "listed"})
  void aServedEffectIsReplayedWhateverTheFrameworkPasses(String tool) {
    assertThat(textOf(call(tool, "7"))).isEqualTo("receipt 1");
    assertThat(textOf(call(tool, "7"))).isEqualTo("receipt 1");
    assertThat(arrived).hasSize(1);
  }

  @Test
  void anErrorThatAToolWordsItselfIsLeftAlone() {
    assertThat(textOf(call("ship", "bad"))).isEqualTo("error: No: bad");
  }

  private List<String> converse(App app, String... ids) {
    for (String id : ids) {
      provider.answer(toolCall("ship", "{\"id\":\"" + id + "\"}"));
    }
    provider.answer(text("Done"));
    ChatApps.client(app)
        .prompt("Go")
        .tools(SyncMcpToolCallbackProvider.builder().mcpClients(client).build())
        .call()
        .content();
    return toldToModel(provider);
  }

  @Test
  void aDurableRunReplaysWhatAClientsToolsSaid() {
    App app = apps.of(ChatApps.class).properties(provider.properties()).start();
    provider.answer(toolCall("ship", "{\"id\":\"good\"}").andToolCall("ship", "{\"id\":\"bad\"}"));

    try (AgentRun ignored = app.resilience().openDurableRun("r")) {
      provider.answer(ModelReply.error(400));
      assertThatThrownBy(() -> converse(app)).hasMessageContaining("400");
    }
    try (AgentRun ignored = app.resilience().openDurableRun("r")) {
      assertThat(converse(app)).hasSize(2);
    }

    assertThat(arrived).containsExactly("good", "bad");
    assertThat(provider.requests()).hasSize(3);
    assertThat(provider.requests().get(2).body()).isEqualTo(provider.requests().get(1).body());
  }

  @Test
  void aResultClassifierReadsTheTextOfAClientsToolAndNoAnswerOfAModel() {
    List<Object> shown = new CopyOnWriteArrayList<>();
    ResultClassifier firstIsBusy =
        result -> shown.add(result) && shown.size() == 1 ? Failure.temporary().notApplied() : null;
    App app =
        apps.of(ChatApps.class)
            .bean(ResultClassifier.class, firstIsBusy)
            .properties(provider.properties())
            .settings("tools.ship.effect=once", "tools.ship.key=#id")
            .settings("defaults.retry.initial-delay=1ms")
            .start();

    List<String> told = converse(app, "good", "good");

    assertThat(arrived).hasSize(2);
    assertThat(told).hasSize(2).allMatch(text -> text.contains("No: good"));
    assertThat(shown).containsExactlyElementsOf(told);
  }

  @Test
  void aClientsToolErrorIsPermanent() {
    App app =
        apps.of(ChatApps.class)
            .properties(provider.properties())
            .settings("tools.ship.effect=none")
            .start();

    assertThat(converse(app, "bad")).singleElement().asString().contains("Do not repeat it");
    assertThat(arrived).hasSize(1);
    assertThat(app.attempts("permanent")).isEqualTo(1);
  }

  @Test
  void aClientsToolErrorIsAmbiguousForAnEffectAndNeverStoredAsASuccess() {
    App app =
        apps.of(ChatApps.class)
            .properties(provider.properties())
            .settings("tools.ship.effect=once", "tools.ship.key=#id")
            .start();

    List<String> told = converse(app, "bad", "bad", "good", "good");

    assertThat(arrived).containsExactly("bad", "good");
    assertThat(told.subList(0, 2)).allMatch(line -> line.contains("may or may not"));
    assertThat(told.get(3)).isEqualTo(told.get(2)).contains("No: good");
    assertThat(app.outcomes().unknown()).hasSize(1);
  }

  @Test
  void soIsOneThatAnAnnotatedToolReturns() {
    Shipping shipping = apps.of(Shipping.class).start().get(Shipping.class);

    for (int round = 0; round < 2; round++) {
      assertThatThrownBy(() -> shipping.passOn("bad")).isInstanceOf(OutcomeUnknownException.class);
      assertThat(textOf(shipping.passOn("good"))).isEqualTo("No: good");
    }
    assertThat(arrived).containsExactly("bad", "good");
  }
}
