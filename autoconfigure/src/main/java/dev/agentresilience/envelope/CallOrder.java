package dev.agentresilience.envelope;

import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Collections;
import java.util.Deque;
import java.util.HashMap;
import java.util.HashSet;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Function;

/**
 * The nodes of a graph with each one after those that it leads to, as far as cycles allow.
 *
 * @param cycles each begins at the node whose edge closes it; without those edges none is left
 */
public record CallOrder<N>(List<N> calleesFirst, List<List<N>> cycles) {

  /**
   * Searches depth first, on a stack of its own so that a long chain cannot overflow the thread's.
   */
  public static <N> CallOrder<N> of(Collection<N> roots, Function<N, List<N>> callees) {
    List<N> order = new ArrayList<>();
    List<List<N>> cycles = new ArrayList<>();
    Set<N> seen = new HashSet<>();
    List<N> path = new ArrayList<>();
    Map<N, Integer> depths = new HashMap<>();
    Deque<Iterator<N>> pending = new ArrayDeque<>();
    pending.push(roots.iterator());
    while (!pending.isEmpty()) {
      if (!pending.element().hasNext()) {
        pending.pop();
        if (!path.isEmpty()) {
          N done = path.remove(path.size() - 1);
          depths.remove(done);
          order.add(done);
        }
        continue;
      }
      N next = pending.element().next();
      Integer depth = depths.get(next);
      if (depth != null) {
        List<N> cycle = new ArrayList<>(path.subList(depth, path.size()));
        Collections.rotate(cycle, 1);
        cycles.add(cycle);
      } else if (seen.add(next)) {
        depths.put(next, path.size());
        path.add(next);
        pending.push(callees.apply(next).iterator());
      }
    }
    return new CallOrder<>(order, cycles);
  }
}
