package dev.agentresilience.tool;

import java.util.List;
import java.util.stream.Collectors;

/** Fails start-up with everything that is wrong at once. */
public final class MistakesException extends RuntimeException {

  private static final long serialVersionUID = 1L;

  private final transient List<Mistake> mistakes;

  public MistakesException(List<Mistake> mistakes) {
    super(
        mistakes.stream()
            .map(mistake -> mistake.where() + ": " + mistake.cause() + " " + mistake.fix())
            .collect(Collectors.joining("\n")));
    this.mistakes = List.copyOf(mistakes);
  }

  public List<Mistake> mistakes() {
    return mistakes;
  }
}
