package dev.agentresilience.springai;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.agentresilience.AgentTool;
import dev.agentresilience.Approvals;
import dev.agentresilience.Effect;
import dev.agentresilience.TransientToolException;
import dev.agentresilience.testing.App;
import dev.agentresilience.testing.Apps;
import io.modelcontextprotocol.common.McpTransportContext;
import io.modelcontextprotocol.server.McpStatelessServerFeatures.AsyncToolSpecification;
import io.modelcontextprotocol.server.McpStatelessServerFeatures.SyncToolSpecification;
import io.modelcontextprotocol.spec.McpSchema.CallToolRequest;
import io.modelcontextprotocol.spec.McpSchema.CallToolResult;
import io.modelcontextprotocol.spec.McpSchema.ImageContent;
import io.modelcontextprotocol.spec.McpSchema.TextContent;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.function.Function;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.springframework.ai.mcp.McpToolUtils;
import org.springframework.ai.mcp.annotation.McpTool;
import org.springframework.ai.mcp.annotation.spring.SyncMcpAnnotationProviders;
import org.springframework.ai.support.ToolCallbacks;
import org.springframework.ai.tool.ToolCallback;
import org.springframework.ai.tool.annotation.Tool;
import org.springframework.ai.tool.function.FunctionToolCallback;
import org.springframework.context.annotation.Bean;

/** The ways by which the client of this application's MCP server reaches a tool. */
class ServedRoutesTest {
  private static final List<String> arrived = new CopyOnWriteArrayList<>();

  @RegisterExtension final Apps apps = new Apps();

  record Request(String what) {}

  /** Not public, which Spring AI overlooks on a proxy. */
  static class Disk {
    @Tool
    @McpTool
    public String wipe(String what) {
      arrived.add(what);
      if (what.equals("busy")) {
        throw new TransientToolException("secret");
      }
      return "wiped";
    }
  }

  static class Listed {
    @Bean
    ToolCallback callback() {
      return FunctionToolCallback.builder("wipe", (Request it) -> new Disk().wipe(it.what()))
          .inputType(Request.class)
          .build();
    }

    @Bean
    List<SyncToolSpecification> sync(Disk disk) {
      return SyncMcpAnnotationProviders.statelessToolSpecifications(List.of(disk));
    }

    /** These move to another thread between the server and the tool. */
    @Bean
    List<AsyncToolSpecification> async(Disk disk, ToolCallback callback) {
      return List.of(
          McpToolUtils.toStatelessAsyncToolSpecification(ToolCallbacks.from(disk)[0], null),
          McpToolUtils.toStatelessAsyncToolSpecification(callback, null));
    }
  }

  record Served(List<SyncToolSpecification> sync, List<AsyncToolSpecification> async) {}

  @BeforeEach
  void forget() {
    arrived.clear();
  }

  private static String ask(Function<CallToolRequest, CallToolResult> tool, String what) {
    CallToolResult result =
        tool.apply(CallToolRequest.builder("wipe").arguments(Map.of("what", what)).build());
    return ((TextContent) result.content().get(0)).text();
  }

  private static Function<CallToolRequest, CallToolResult> handler(SyncToolSpecification tool) {
    return request -> tool.callHandler().apply(McpTransportContext.EMPTY, request);
  }

  private static Function<CallToolRequest, CallToolResult> handler(AsyncToolSpecification tool) {
    return request -> tool.callHandler().apply(McpTransportContext.EMPTY, request).block();
  }

  @Test
  void aListedBeanIsGuardedOnceAndItsFailureIsReadForWhatItIs() {
    App app =
        apps.of(Disk.class, Listed.class, Served.class)
            .settings("tools.wipe.effect=none", "tools.wipe.approve-when=#what == 'all'")
            .settings("defaults.retry.max-attempts=2", "defaults.retry.initial-delay=1ms")
            .start();
    Served served = app.get(Served.class);

    for (var tool :
        List.of(
            handler(served.sync().get(0)),
            handler(served.async().get(0)),
            handler(served.async().get(1)))) {
      arrived.clear();
      assertThat(ask(tool, "all")).contains("waits for a person's approval");
      assertThat(ask(tool, "a")).contains("wiped");
      assertThat(ask(tool, "busy")).endsWith("Try again later.").doesNotContain("secret");
      assertThat(arrived).containsExactly("a", "busy", "busy");
    }
    assertThat(app.calls("success")).isEqualTo(3);
  }

  @Test
  void aClientsCallIsEditedAndTheClientIsToldOfIt() {
    App app =
        apps.of(Disk.class, Listed.class, Served.class)
            .settings("tools.wipe.effect=none", "tools.wipe.approve-when=#what == 'all'")
            .start();
    Served served = app.get(Served.class);
    Approvals approvals = app.get(Approvals.class);
    CallToolRequest all = CallToolRequest.builder("wipe").arguments(Map.of("what", "all")).build();

    var tool = handler(served.sync().get(0));
    assertThat(ask(tool, "all")).contains("approval");
    approvals.approve(approvals.pending().get(0).id(), "ada", Map.of("what", "logs"));

    assertThat(tool.apply(all).content().toString()).contains("wiped", "changedArguments", "logs");
    assertThat(arrived).containsExactly("logs");
  }

  public static class ServesItself {
    @McpTool
    @AgentTool(effect = Effect.NONE, approveWhen = "true")
    public void wipe(String what) {
      arrived.add(what);
    }

    @Bean
    List<SyncToolSpecification> sync() {
      return SyncMcpAnnotationProviders.statelessToolSpecifications(List.of(this));
    }
  }

  record ServedSync(List<SyncToolSpecification> sync) {}

  @Test
  void aBeanThatServesItselfIsGuarded() {
    App app = apps.of(ServesItself.class, ServedSync.class).start();

    assertThat(ask(handler(app.get(ServedSync.class).sync().get(0)), "all")).contains("approval");
    assertThat(arrived).isEmpty();
  }

  public static class Camera {
    @McpTool
    public CallToolResult shoot(String what) {
      arrived.add(what);
      return CallToolResult.builder()
          .addTextContent("taken")
          .addContent(ImageContent.builder("aGk=", "image/png").build())
          .build();
    }

    @Bean
    List<SyncToolSpecification> sync() {
      return SyncMcpAnnotationProviders.statelessToolSpecifications(List.of(this));
    }
  }

  @Test
  void aListedToolsImageIsReplayed() {
    App app =
        apps.of(Camera.class, ServedSync.class)
            .settings("tools.shoot.effect=once", "tools.shoot.key=#what")
            .start();
    var tool = handler(app.get(ServedSync.class).sync().get(0));
    CallToolRequest request =
        CallToolRequest.builder("shoot").arguments(Map.of("what", "door")).build();

    CallToolResult first = tool.apply(request);

    assertThat(first.content()).hasSize(2);
    assertThat(tool.apply(request)).isEqualTo(first);
    assertThat(arrived).containsExactly("door");
  }

  @Test
  void aRequestThatLacksARequiredArgumentDoesNotReachTheTool() {
    App app = apps.of(Camera.class, ServedSync.class).start();
    var tool = handler(app.get(ServedSync.class).sync().get(0));

    CallToolResult result =
        tool.apply(CallToolRequest.builder("shoot").arguments(Map.of()).build());

    assertThat(result.isError()).isTrue();
    assertThat(result.content().toString()).contains("it lacks the required argument what");
    assertThat(arrived).isEmpty();
  }

  static class ServesNew {
    @Bean
    List<SyncToolSpecification> sync() {
      return SyncMcpAnnotationProviders.statelessToolSpecifications(List.of(new ServesItself()));
    }
  }

  @Test
  void anAnnotatedObjectMadeWithNewFailsStartUp() {
    assertThatThrownBy(apps.of(ServesNew.class)::start)
        .hasStackTraceContaining("Make the class a bean");
  }
}
