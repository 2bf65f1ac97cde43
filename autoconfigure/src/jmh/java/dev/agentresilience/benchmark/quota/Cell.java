package dev.agentresilience.benchmark.quota;

import dev.agentresilience.quota.ServerLimit;
import java.util.List;
import java.util.Locale;
import java.util.stream.Stream;

/** One situation against one kind of server. Each has its own quota and its own workers. */
public record Cell(Situation situation, ServerLimit.Kind server) {

  public static final List<Cell> ALL =
      Stream.of(Situation.values())
          .flatMap(
              situation ->
                  Stream.of(ServerLimit.Kind.values()).map(server -> new Cell(situation, server)))

          // Only a sliding window checks every second.
          .filter(
              cell ->
                  cell.situation != Situation.PAIR
                      || cell.server == ServerLimit.Kind.SLIDING_WINDOW)
          .toList();

  /** Also its retry domain. */
  String name() {
    return (situation + "-" + server).toLowerCase(Locale.ROOT).replace('_', '-');
  }

  /** Cells start apart, so that their bursts do not queue for the same cores. */
  long startOffsetMillis() {
    return 1_000L * ALL.indexOf(this) / ALL.size();
  }

  public String title() {
    return situation.title;
  }
}
