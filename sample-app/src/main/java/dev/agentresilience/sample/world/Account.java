package dev.agentresilience.sample.world;

import dev.agentresilience.sample.agent.Order;
import dev.agentresilience.sample.agent.Verdict;
import io.micrometer.core.instrument.Counter;
import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.Tags;
import io.micrometer.core.instrument.Timer;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Collectors;

/** Tells what happened, from the library's metrics and from what the services counted. */
final class Account {
  private static final String ROW = "%-13s %5s %7s %9s %8s   %s%n";

  private final World world;
  private final MeterRegistry meters;

  Account(World world, MeterRegistry meters) {
    this.world = world;
    this.meters = meters;
  }

  String of(Verdict verdict) {
    List<String> lines = new ArrayList<>(List.of(table()));
    if (calls(Tags.of("domain", "claude", "outcome", "failure")) > 0) {
      lines.add("While claude was down, gpt carried the conversation on.");
    }
    verdict
        .cachedPrices()
        .forEach(sku -> lines.add("The price of " + sku + " fell back to the cache."));
    Order order = verdict.order();
    lines.add(
        order == null
            ? "The quote was declined: " + String.join("; ", verdict.objections())
            : story(order));
    return String.join(System.lineSeparator(), lines);
  }

  String of(RuntimeException failure) {
    return "%s%nThe check did not finish. %s".formatted(table(), failure.getMessage());
  }

  private String story(Order order) {
    int placed = world.ordersFor(order.quoteId()).size();
    if (placed == 0) {
      return "No new order was placed: %s, from an earlier start, was replayed from the store."
          .formatted(order.number());
    }
    String lost =
        world.orders().counts().containsKey("POST reply lost")
            ? "The order's reply was lost, so it was looked up instead of sent again."
                + System.lineSeparator()
            : "";
    return lost
        + (placed == 1 ? "One order was" : placed + " orders were")
        + " placed: "
        + order.number()
        + ".";
  }

  private String table() {
    return ROW.formatted("tool", "calls", "retried", "fell back", "replayed", "its service counted")
        + row("claude", Tags.of("domain", "claude"), world.anthropic())
        + row("gpt", Tags.of("domain", "gpt"), world.openAi())
        + row("price", world.catalog())
        + row("unitsInStock", world.stock())
        + row("placeOrder", world.orders());
  }

  private String row(String tool, Service service) {
    return row(tool, Tags.of("tool", tool), service);
  }

  private String row(String name, Tags own, Service service) {
    long calls = calls(own);
    long replayed = calls(own.and("outcome", "replayed"));
    long rejected = calls(own.and("outcome", "rejected"));
    long attempts =
        (long)
            meters.find("agent.tool.attempts").tags(own).counters().stream()
                .mapToDouble(Counter::count)
                .sum();
    long retried = Math.max(0, attempts - (calls - replayed - rejected));
    String counted =
        service.counts().entrySet().stream()
            .map(answer -> answer.getValue() + " x " + answer.getKey())
            .collect(Collectors.joining(", "));
    return ROW.formatted(
        name,
        calls,
        retried,
        calls(own.and("outcome", "fallback")),
        replayed,
        counted.isEmpty() ? "no request" : counted);
  }

  private long calls(Tags tags) {
    return meters.find("agent.tool.calls").tags(tags).timers().stream()
        .mapToLong(Timer::count)
        .sum();
  }
}
