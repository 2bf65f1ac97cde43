package dev.agentresilience.journal.key;

import com.fasterxml.jackson.annotation.JsonInclude;
import org.jspecify.annotations.Nullable;

/**
 * One of the steps that something is nested in.
 *
 * @param conversation null unless the step is a model's tool call
 * @param round of the answer that has that call, from 0
 * @param parallel whether the conversation began on another thread than the run's own
 */
@JsonInclude(JsonInclude.Include.NON_NULL)
public record Link(String step, @Nullable String conversation, int round, boolean parallel) {

  public static Link to(String step) {
    return new Link(step, null, 0, false);
  }
}
