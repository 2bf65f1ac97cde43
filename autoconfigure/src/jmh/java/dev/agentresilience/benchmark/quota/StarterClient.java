package dev.agentresilience.benchmark.quota;

import dev.agentresilience.AgentResilience;
import dev.agentresilience.AgentTool;
import dev.agentresilience.Effect;
import dev.agentresilience.ToolCall;
import dev.agentresilience.autoconfigure.AgentResilienceAutoConfiguration;
import java.io.IOException;
import org.springframework.boot.Banner;
import org.springframework.boot.WebApplicationType;
import org.springframework.boot.autoconfigure.ImportAutoConfiguration;
import org.springframework.boot.builder.SpringApplicationBuilder;
import org.springframework.boot.data.redis.autoconfigure.DataRedisAutoConfiguration;
import org.springframework.context.ConfigurableApplicationContext;

/** A Spring Boot application with the starter, which sets only its rates. */
final class StarterClient implements Client {

  /** An annotation names its domain as a constant, so each server needs a method. */
  public static class TokenTools {

    @AgentTool(domain = "tokens-token-bucket", effect = Effect.NONE, tokens = "#estimate")
    public void askTokenBucket(Request request, long estimate) throws IOException {
      ToolCall.current().recordUsage(request.send(), 0);
    }

    @AgentTool(domain = "tokens-sliding-window", effect = Effect.NONE, tokens = "#estimate")
    public void askSlidingWindow(Request request, long estimate) throws IOException {
      ToolCall.current().recordUsage(request.send(), 0);
    }

    @AgentTool(domain = "tokens-fixed-window", effect = Effect.NONE, tokens = "#estimate")
    public void askFixedWindow(Request request, long estimate) throws IOException {
      ToolCall.current().recordUsage(request.send(), 0);
    }
  }

  @ImportAutoConfiguration({
    DataRedisAutoConfiguration.class,
    AgentResilienceAutoConfiguration.class
  })
  static class Application {}

  private final ConfigurableApplicationContext context;
  private final AgentResilience resilience;
  private final TokenTools tools;

  StarterClient(int redisPort, String keyPrefix) {
    SpringApplicationBuilder application =
        new SpringApplicationBuilder(Application.class, TokenTools.class)
            .web(WebApplicationType.NONE)
            .bannerMode(Banner.Mode.OFF)
            .properties(
                "logging.level.root=error",
                "spring.application.name=" + keyPrefix,
                "spring.data.redis.host=127.0.0.1",
                "spring.data.redis.port=" + redisPort,
                // The server's tokens are all input.
                "agent.resilience.defaults.rate-limit.output-reserve=0");
    for (Cell cell : Cell.ALL) {
      String key = cell.situation() == Situation.TOKENS ? "tokens" : "requests";
      application.properties(
          "agent.resilience.domains."
              + cell.name()
              + ".rate-limit."
              + key
              + "="
              + cell.situation().configured
              + "/s");
    }
    context = application.run();
    resilience = context.getBean(AgentResilience.class);
    tools = context.getBean(TokenTools.class);
  }

  @Override
  public void call(Cell cell, Request request) throws Exception {
    if (cell.situation() != Situation.TOKENS) {
      resilience.call(cell.name(), request::send);
      return;
    }
    switch (cell.server()) {
      case TOKEN_BUCKET -> tools.askTokenBucket(request, request.estimate());
      case SLIDING_WINDOW -> tools.askSlidingWindow(request, request.estimate());
      case FIXED_WINDOW -> tools.askFixedWindow(request, request.estimate());
    }
  }

  @Override
  public void close() {
    context.close();
  }
}
