package dev.agentresilience.model;

import dev.agentresilience.model.ChainMember.Load;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.concurrent.atomic.AtomicLong;
import org.jspecify.annotations.Nullable;

/** The equals at one place of a chain. An entry with no pool is one by itself. */
final class Pool {
  final List<ChainMember> members = new ArrayList<>();
  private final Duration maxWait;
  private final AtomicLong turns = new AtomicLong();

  Pool(Duration maxWait) {
    this.maxWait = maxWait;
  }

  /**
   * The member that last answered the conversation, since it has the prompt in its cache and can
   * read its own reasoning. If that is unwell, the one with most room.
   *
   * @param authors the domains that have answered, oldest first
   */
  ChainMember choose(List<ChainMember> candidates, List<String> authors) {
    if (candidates.size() == 1) {
      return candidates.get(0);
    }
    ChainMember last = lastAuthor(authors);
    if (last != null && candidates.contains(last) && !last.load(maxWait).isUnwell()) {
      return last;
    }
    List<Load> loads = candidates.stream().map(member -> member.load(maxWait)).toList();
    ChainMember chosen = Collections.min(loads, Load.LEAST_FIRST).member();
    chosen.takeTurn(turns.incrementAndGet());
    return chosen;
  }

  private @Nullable ChainMember lastAuthor(List<String> authors) {
    for (int i = authors.size() - 1; i >= 0; i--) {
      for (ChainMember member : members) {
        if (member.entry.domain().equals(authors.get(i))) {
          return member;
        }
      }
    }
    return null;
  }
}
