package dev.agentresilience.sample.world;

import com.sun.net.httpserver.HttpExchange;
import java.io.IOException;
import java.util.EnumSet;
import java.util.Set;

/** What a service does with a request. */
@FunctionalInterface
interface Work {
  Reply answer(HttpExchange request) throws IOException;

  default Set<Fault> faults() {
    return EnumSet.of(Fault.DOWN, Fault.THROTTLE, Fault.LOSE_REPLY);
  }

  /** The reply under one of its faults. */
  default Reply answer(HttpExchange request, Fault fault) throws IOException {
    return switch (fault) {
      case DOWN -> Reply.DOWN;
      case THROTTLE -> Reply.TOO_MANY;
      default -> answer(request);
    };
  }
}
