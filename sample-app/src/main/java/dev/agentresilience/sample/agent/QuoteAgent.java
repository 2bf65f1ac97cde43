package dev.agentresilience.sample.agent;

import static java.util.Objects.requireNonNull;

import dev.agentresilience.AgentResilience;
import dev.agentresilience.AgentRun;
import dev.agentresilience.TransientToolException;
import dev.agentresilience.springai.RepairAdvisor;
import java.util.UUID;
import org.springframework.ai.chat.client.ChatClient;
import org.springframework.stereotype.Component;
import reactor.core.publisher.Flux;
import tools.jackson.databind.json.JsonMapper;

/**
 * Has a model check a quote with the tools, and orders it if there is no objection. It has no logic
 * for retries, and does not know that there are two providers.
 */
@Component
public class QuoteAgent {
  private static final String TASK =
      """
      You check a supplier's quote, which the user gives as JSON. Look up each article's list price,
      and the stock of each that is known. Object to an unknown article, to cents above the list
      price, and to a quantity above the stock. If a tool fails, leave that article unchecked.""";

  private static final RepairAdvisor REPAIR = RepairAdvisor.of(Assessment.class);

  private final AgentResilience resilience;
  private final Purchasing purchasing;
  private final ChatClient chat;
  private final JsonMapper json;

  QuoteAgent(
      AgentResilience resilience,
      QuoteTools tools,
      Purchasing purchasing,
      ChatClient.Builder chat,
      JsonMapper json) {
    this.resilience = resilience;
    this.purchasing = purchasing;
    this.chat = chat.defaultSystem(TASK).defaultTools(tools).build();
    this.json = json;
  }

  public Verdict check(Quote quote) {
    // The run is durable, so the console finds all that was done for a quote by the quote's id.
    try (AgentRun ignored = resilience.openDurableRun("quote-" + quote.id())) {
      Assessment found = assess(quote);
      if (!found.unchecked().isEmpty()) {
        throw new TransientToolException("Some articles could not be checked.");
      }
      // The order is for the quote as it came in, not as a model would repeat it.
      Order order = found.objections().isEmpty() ? purchasing.order(quote) : null;
      return new Verdict(found.objections(), found.cachedPrices(), order);
    }
  }

  /** The same check in the model's words, as they come. It orders nothing. */
  public Flux<String> explain(Quote quote) {
    return ask(quote).stream().content();
  }

  /**
   * A durable run replays a conversation that it knows. Prices and stock change and outages end, so
   * each check has a new name, and a quote that is sent again is checked again. The order's key
   * keeps it from being ordered twice.
   */
  private Assessment assess(Quote quote) {
    String name = "check-" + UUID.randomUUID();
    return requireNonNull(
        ask(quote)
            .advisors(advisors -> advisors.param(AgentRun.STEP, name).advisors(REPAIR))
            .call()
            .entity(Assessment.class));
  }

  private ChatClient.ChatClientRequestSpec ask(Quote quote) {
    return chat.prompt().user(json.writeValueAsString(quote));
  }
}
