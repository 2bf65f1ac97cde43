package dev.agentresilience.tool;

import java.util.ArrayList;
import java.util.List;

/** Collects the mistakes of one method. */
public record MethodMistakes(String where, List<Mistake> mistakes) {
  public MethodMistakes(String where) {
    this(where, new ArrayList<>());
  }

  public void add(String cause, String fix) {
    mistakes.add(new Mistake(where, cause, fix));
  }
}
