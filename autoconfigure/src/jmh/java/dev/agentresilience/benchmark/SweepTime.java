package dev.agentresilience.benchmark;

import dev.agentresilience.AgentTask;
import dev.agentresilience.AgentTool;
import dev.agentresilience.Effect;
import dev.agentresilience.Reconciliation;
import dev.agentresilience.ToolCall;
import dev.agentresilience.autoconfigure.AgentResilienceAutoConfiguration;
import dev.agentresilience.test.AgentTest;
import dev.agentresilience.test.AgentTester;
import dev.agentresilience.test.ScriptedChatModel;
import dev.agentresilience.test.Sweep;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CopyOnWriteArrayList;
import org.springframework.ai.chat.client.ChatClient;
import org.springframework.ai.model.chat.client.autoconfigure.ChatClientAutoConfiguration;
import org.springframework.ai.model.tool.autoconfigure.ToolCallingAutoConfiguration;
import org.springframework.ai.tool.annotation.Tool;
import org.springframework.beans.factory.annotation.Autowired;
import org.springframework.boot.autoconfigure.ImportAutoConfiguration;
import org.springframework.context.annotation.Configuration;
import org.springframework.context.annotation.Import;
import org.springframework.test.context.TestContextManager;

/**
 * Sweeps one agent again and again with default settings, and compares what each case ends with.
 * Arguments: sweeps, and the agent's tool calls, each of which follows an answer of its model.
 */
@AgentTest(
    properties = {
      "spring.main.web-application-type=none",
      "spring.ai.chat.client.enabled=true",
      "logging.level.root=off"
    })
public final class SweepTime {

  private static final List<String> TOOLS = List.of("lookup", "charge", "credit");

  @Autowired AgentTester agent;
  @Autowired ScriptedChatModel model;
  @Autowired Shop shop;

  public static void main(String[] args) throws Exception {
    int sweeps = args.length > 0 ? Integer.parseInt(args[0]) : 20;
    int calls = args.length > 1 ? Integer.parseInt(args[1]) : 5;
    SweepTime test = new SweepTime();
    new TestContextManager(SweepTime.class).prepareTestInstance(test);
    System.exit(test.measure(sweeps, calls) ? 0 : 1);
  }

  private boolean measure(int sweeps, int calls) {
    List<String> effects = new ArrayList<>();
    for (int i = 0; i < calls; i++) {
      String tool = TOOLS.get(i % TOOLS.size());
      model.callTool(tool, Map.of("order", "o-" + i));
      if (!tool.equals("lookup")) {
        effects.add("o-" + i);
      }
    }
    model.answer("Done.");
    Set<List<Object>> results = new HashSet<>();
    for (int i = 1; i <= sweeps; i++) {
      List<Object> result = new ArrayList<>();
      long began = System.nanoTime();
      Duration cpu = cpuTime();
      Sweep.Summary summary =
          agent
              .sweep("ticket", "Settle these orders")
              .beforeEach(shop::reset)
              .verify(
                  run -> {
                    if (!shop.booked().equals(effects)) {
                      throw new AssertionError("Booked: " + shop.booked());
                    }
                    result.add(List.of(run.state(), run.attempts(), model.requests()));
                  });
      System.out.printf(
          "%2d  %5.2f s, %5.2f s of CPU  %s%n",
          i, (System.nanoTime() - began) / 1e9, cpuTime().minus(cpu).toMillis() / 1e3, summary);
      result.add(summary);
      results.add(result);
    }
    System.out.printf("%d different result(s) in %d sweeps%n", results.size(), sweeps);
    return results.size() == 1;
  }

  private static Duration cpuTime() {
    return ProcessHandle.current().info().totalCpuDuration().orElseThrow();
  }

  @Configuration(proxyBeanMethods = false)
  @ImportAutoConfiguration({
    AgentResilienceAutoConfiguration.class,
    ChatClientAutoConfiguration.class,
    ToolCallingAutoConfiguration.class
  })
  @Import({Shop.class, Desk.class})
  static class Application {}

  static class Desk {
    private final ChatClient chat;

    Desk(ChatClient.Builder chat, Shop shop) {
      this.chat = chat.defaultTools(shop).build();
    }

    @AgentTask
    void ticket(String text) {
      chat.prompt(text).call().content();
    }
  }

  static class Shop {
    private final List<String> booked = new CopyOnWriteArrayList<>();
    private final Set<String> keys = ConcurrentHashMap.newKeySet();

    @Tool
    @AgentTool(effect = Effect.NONE)
    public long lookup(String order) {
      return 900;
    }

    @Tool
    @AgentTool(effect = Effect.ONCE, key = "#order", reconcile = "find")
    public String charge(String order) {
      booked.add(order);
      return "charged";
    }

    Reconciliation<String> find(String order) {
      return booked.contains(order)
          ? Reconciliation.applied("charged")
          : Reconciliation.notApplied();
    }

    @Tool
    @AgentTool(effect = Effect.KEYED, key = "#order")
    public void credit(String order) {
      if (keys.add(ToolCall.current().idempotencyKey())) {
        booked.add(order);
      }
    }

    List<String> booked() {
      return booked;
    }

    void reset() {
      booked.clear();
      keys.clear();
    }
  }
}
