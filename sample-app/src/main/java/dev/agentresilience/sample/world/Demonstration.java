package dev.agentresilience.sample.world;

import com.anthropic.errors.AnthropicException;
import com.openai.errors.OpenAIException;
import dev.agentresilience.AgentToolException;
import dev.agentresilience.sample.agent.Quote;
import dev.agentresilience.sample.agent.QuoteAgent;
import io.micrometer.core.instrument.MeterRegistry;
import java.io.IOException;
import org.springframework.boot.ApplicationArguments;
import org.springframework.boot.ApplicationRunner;
import org.springframework.core.env.Environment;
import org.springframework.core.io.ClassPathResource;
import org.springframework.stereotype.Component;
import org.springframework.web.client.RestClientException;
import tools.jackson.databind.json.JsonMapper;

/** Checks the bundled quote at start-up while every service fails, and prints the account. */
@Component
class Demonstration implements ApplicationRunner {
  private final World world;
  private final QuoteAgent agent;
  private final LargeOrder largeOrder;
  private final Account account;
  private final Environment environment;

  Demonstration(
      World world,
      QuoteAgent agent,
      LargeOrder largeOrder,
      MeterRegistry meters,
      Environment environment) {
    this.world = world;
    this.agent = agent;
    this.largeOrder = largeOrder;
    this.environment = environment;
    account = new Account(world, meters);
  }

  @Override
  public void run(ApplicationArguments arguments) throws IOException {
    Quote quote =
        JsonMapper.shared()
            .readValue(new ClassPathResource("quote.json").getContentAsByteArray(), Quote.class);
    System.out.printf(
        "%nChecking quote %s. The catalog will fail 4 requests, the stock service will%nthrottle 1, and the order service will lose 1 reply.%n%s%n%n",
        quote.id(),
        environment.matchesProfiles("anthropic", "openai")
            ? "The model is a real provider's."
            : "The two models are scripted, on loopback, and the first will fail 4 requests.");
    world.anthropic().fail(Fault.DOWN, 4);
    world.catalog().fail(Fault.DOWN, 4);
    world.stock().fail(Fault.THROTTLE, 1);
    world.orders().fail(Fault.LOSE_REPLY, 1);
    String text;
    try {
      text = account.of(agent.check(quote));
    } catch (AgentToolException
        | RestClientException
        | AnthropicException
        | OpenAIException failure) {
      text = account.of(failure);
    } finally {
      world.services().values().forEach(Service::heal);
    }
    String address = "http://127.0.0.1:" + environment.getProperty("local.server.port");
    System.out.printf(
        "%n%s%n%n%s%nThe operator's console: %s/actuator/agentresilience/console%n%nServing %s until Ctrl-C:%n  POST /quotes/{check,explain}   GET /world   GET /actuator/{health,metrics,agentresilience}%n",
        text, largeOrder.leaveWaiting(), address, address);
  }
}
