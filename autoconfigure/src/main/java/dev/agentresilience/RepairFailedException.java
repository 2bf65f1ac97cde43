package dev.agentresilience;

import java.util.List;

/**
 * A model's structured output was still wrong after its repairs, or was cut off by the token limit.
 * The message names the fields; only {@link #lastOutput()} and {@link #faults()} quote the model.
 */
public class RepairFailedException extends AgentToolException {
  private static final long serialVersionUID = 1L;

  private final String lastOutput;
  private final String[] faults;
  private final boolean cutOff;

  public RepairFailedException(
      String message, String lastOutput, List<String> faults, boolean cutOff) {
    super(message, null);
    this.lastOutput = lastOutput;
    this.faults = faults.toArray(String[]::new);
    this.cutOff = cutOff;
  }

  /** The model's last answer as it came; empty where it had no text. */
  public String lastOutput() {
    return lastOutput;
  }

  /** What is wrong with it, each as {@code $.items[0].quantity: must be greater than 0}. */
  public List<String> faults() {
    return List.of(faults);
  }

  /** Whether the answer ended at the token limit, so that only a higher limit would help. */
  public boolean isCutOff() {
    return cutOff;
  }
}
