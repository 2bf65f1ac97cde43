package dev.agentresilience.benchmark;

import dev.agentresilience.fleet.SoakStores;
import dev.agentresilience.fleet.ticket.TicketSoak;
import java.io.IOException;
import java.util.List;
import java.util.concurrent.TimeUnit;

/**
 * Conversations under kills. Arguments: tickets on each store, kills, seed, {@linkplain SoakStores
 * stores}.
 */
public final class ConversationSoak {

  private ConversationSoak() {}

  public static void main(String[] args) throws IOException {
    int tickets = args.length > 0 ? Integer.parseInt(args[0]) : 1_000;
    int kills = args.length > 1 ? Integer.parseInt(args[1]) : 100;
    long seed = args.length > 2 ? Long.parseLong(args[2]) : 1;
    SoakStores stores = SoakStores.of(args, 3);
    if (kills < 1 || tickets < kills) {
      throw new IllegalArgumentException("It takes at least one kill, and a ticket for each");
    }
    System.setProperty("logging.level.root", "error");
    long began = System.nanoTime();
    List<TicketSoak.Result> results;
    // Three are at work at each kill, and the last is not replaced.
    try (TicketSoak soak = new TicketSoak(stores, 2 + kills, seed)) {
      soak.archiveClasses();
      results = soak.run(tickets, kills);
    }
    System.out.printf(
        "%d tickets on %s, %d kills, seed %d, %d s%n",
        tickets, stores, kills, seed, TimeUnit.NANOSECONDS.toSeconds(System.nanoTime() - began));
    results.forEach(System.out::println);
    System.exit(results.stream().allMatch(result -> result.breaches().isEmpty()) ? 0 : 1);
  }
}
